"""One process at a time writes to a folder of results."""

import contextlib
import fcntl
import os
import re
import socket
from collections.abc import Iterator
from pathlib import Path

from evita_ros.errors import InputError
from evita_ros.files.whole_file import check_replaceable, writing_to

LOCK_FILE = ".lock"
_HOLDER = re.compile(r"(process \d+ on \S*)?")


def claim(descriptor: int) -> bool:
    """False if another process has it. The system lets go when a holder dies."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:  # any other means a cluster's file system that has no locks
        return not isinstance(error, BlockingIOError)
    return True


def is_locked(folder: Path) -> bool:
    try:
        with (folder / LOCK_FILE).open("rb") as file:
            return not claim(file.fileno())
    except OSError:
        return False


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    path = folder / LOCK_FILE
    check_replaceable(path, lambda _: bool(_HOLDER.fullmatch(_holder(path))))
    with writing_to(path):
        file = path.open("a+b", buffering=0)
    with file:
        if not claim(file.fileno()):
            holder = _holder(path) or "another process"
            raise InputError(f"{folder} is in use by a running campaign: {holder}")
        with contextlib.suppress(OSError):  # on a full disk, it is locked all the same
            file.truncate(0)
            file.write(f"process {os.getpid()} on {socket.gethostname()}".encode())
        try:
            yield
        finally:
            with contextlib.suppress(OSError):  # the folder may be sent
                file.truncate(0)


def _holder(path: Path) -> str:
    return path.read_text(errors="replace")
