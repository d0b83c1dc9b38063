"""How every worker process begins. Its arguments are descriptors: its socket's, then `Files`."""

import contextlib
import copyreg
import os
import pickle
import sys
from collections.abc import Callable, Mapping
from multiprocessing.connection import Connection
from types import MappingProxyType
from typing import Any

from evita_ros.errors import DiskFullError, EvitaError, InputError, SetupError
from evita_ros.planners import fate
from evita_ros.planners.deadline import share_clock
from evita_ros.run.isolation import memory
from evita_ros.run.isolation.journal import Files


class Supervisor:
    """The other end of the socket, and what is shared with it."""

    def __init__(self, socket: int, files: Files) -> None:
        self._socket: Connection[Any, Any] = Connection(socket)
        self.files, self.standard_error = files, os.dup(2)
        self.clock = share_clock(files.clock_memory())

    def send(self, message: object) -> None:
        self._socket.send_bytes(pickle.dumps(message))

    def receive(self) -> Any:
        return self._socket.recv()


def plain(error: EvitaError, more: str = "") -> EvitaError:
    """The supervisor could not import a user's own subclass."""
    kinds = (kind for kind in (InputError, DiskFullError) if isinstance(error, kind))
    return next(kinds, SetupError)(f"{error}{more}")


def _as_dict(view: Mapping[Any, Any]) -> Any:
    return dict, (dict(view),)


def main(serve: Callable[[Supervisor], None]) -> None:
    socket, *descriptors = map(int, sys.argv[1:])
    del sys.argv[1:]  # a planner may parse them
    fate.end_with_parent()  # should the reaper itself be killed
    memory.go_first()
    files = Files(*descriptors)
    supervisor = Supervisor(socket, files)
    for descriptor in (socket, *files):
        os.set_inheritable(descriptor, False)
    for stream in (1, 2):
        os.dup2(files.output, stream)
    fate.trace_deaths(files.traceback)
    copyreg.pickle(MappingProxyType, _as_dict)
    with contextlib.suppress(EOFError, ConnectionError):
        serve(supervisor)
