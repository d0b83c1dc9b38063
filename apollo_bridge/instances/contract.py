"""What a driver needs of one Apollo instance, however it is run."""

import contextlib
import ipaddress
import os
import re
import signal
import socket
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, Protocol

BRIDGE_PORT = 9090
START_LOG = "start.log"  # what was printed before any module ran, or outside one
UPGRADE_STEP = (
    "Apollo now runs in lock-step, with no sim control: let evita start it (apollo_local or "
    "apollo_checkout), or start its modules through lockstep/run.sh; see CHANGELOG.md"
)

_LOG_TAIL = 4000  # bytes of each file
_FROM_OUTSIDE = (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP)

# No leading dash: the host can become an argument of the user's reset command.
_ADDRESS = re.compile(r"(?P<host>\w[\w.-]*)(:(?P<port>\d{1,5}))?", re.ASCII)


class Address(NamedTuple):
    """Where a cyber_bridge listens. It speaks IPv4 only."""

    host: str
    port: int

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"

    @classmethod
    def parse(cls, text: str) -> "Address":
        """Read `HOST` or `HOST:PORT`, or raise `ValueError`."""
        match = _ADDRESS.fullmatch(text.strip())
        if not match:
            raise ValueError(
                f"{text!r} is not HOST or HOST:PORT, such as 172.17.0.2:{BRIDGE_PORT}; "
                "HOST is a name or an IPv4 address"
            )
        host, port = match["host"], int(match["port"] or BRIDGE_PORT)
        if not 0 < port < 2**16:
            raise ValueError(f"{text!r} has the port {port}, but a port is from 1 to 65535")
        if re.fullmatch(r"[\d.]+", host):  # else a lone "9090" would resolve, to 0.0.35.130
            try:
                ipaddress.IPv4Address(host)
            except ValueError:
                raise ValueError(
                    f"{text!r} is not HOST or HOST:PORT: {host} is not an IPv4 address"
                ) from None
        return cls(host, port)


class Ending(NamedTuple):
    """The first module that ended, and its status as a shell gives it."""

    module: str
    status: int

    @property
    def is_crash(self) -> bool:
        """Unlike a kill, as for lack of memory, that is the doing of Apollo's driving modules."""
        is_asked = self.status == 0 or self.status - 128 in _FROM_OUTSIDE  # SIGINT gives 0
        return self.module not in ("bridge", "setup") and not is_asked

    @property
    def cause(self) -> str:
        if self.status - 128 in signal.valid_signals():
            return str(signal.strsignal(self.status - 128)).lower()
        return f"exit status {self.status}"


class Endpoint(NamedTuple):
    """How any process of this machine reaches one life of an instance's modules.

    Attributes:
        folder: Where lockstep/run.sh keeps their logs, if it was we who started it.
        broker: The Unix socket of namespace.py, if `address` holds only in their own network.
        is_fresh: They have just been started, and may need a while to come up.
    """

    name: str
    address: Address
    folder: Path | None = None
    broker: Path | None = None
    is_fresh: bool = True

    @property
    def is_attached(self) -> bool:
        """Someone else has started its modules, so neither they nor their logs can be seen."""
        return self.folder is None

    def new_socket(self) -> socket.socket:
        """One from which `address` can be reached. Raises OSError."""
        if not self.broker:
            return socket.socket()
        with socket.socket(socket.AF_UNIX) as broker, short_name(self.broker) as name:
            broker.connect(name)
            _, descriptors, _, _ = socket.recv_fds(broker, 1, 1, socket.MSG_CMSG_CLOEXEC)
        if not descriptors:
            raise ConnectionResetError("its processes have ended")
        return socket.socket(fileno=descriptors[0])

    def has_gone(self) -> bool:
        """Whether it is known that nothing will ever listen."""
        try:
            self.new_socket().close()
        except OSError:
            return True
        return False

    def ending(self) -> Ending | None:
        match self.tail("ended").split():
            case [module, status, *_] if status.isdigit():
                return Ending(module, int(status))
        return None

    def log(self) -> str:
        """The end of each module's. That of one which has ended comes last, or else planning's."""
        last = ending.module if (ending := self.ending()) else "planning"
        files = sorted(self.folder.glob("*.log")) if self.folder else []
        files.sort(key=lambda file: file.stem == last)
        tails = ((file.name, self.tail(file.name)) for file in files)
        return "".join(f"==> {name} <==\n{text}\n" for name, text in tails if text)

    def tail(self, name: str) -> str:
        """Of a file in `folder`; empty if there is none."""
        if not self.folder:
            return ""
        try:
            with (self.folder / name).open("rb") as file:
                file.seek(max(file.seek(0, os.SEEK_END) - _LOG_TAIL, 0))
                return file.read().decode(errors="replace").strip()
        except OSError:
            return ""


class InstanceError(Exception):
    """An instance cannot be started, or has failed. The message names it and the cause."""

    def __init__(self, name: str, cause: str) -> None:
        super().__init__(name, cause)
        self.name = name
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.name}: {self.cause}"


class Instance(Protocol):
    """One Apollo. `close` may come from any thread, `restart` from one at a time."""

    name: str

    def restart(self) -> Endpoint:
        """Give it fresh modules, whose bridge will soon listen. Raises `InstanceError`."""

    def close(self) -> None:
        """End it for good, with any command that is running. Idempotent, and never raises."""


@contextlib.contextmanager
def short_name(path: Path) -> Iterator[str]:
    """A Unix socket's path may have only 107 bytes, which a deep TMPDIR leaves no room for."""
    folder = os.open(path.parent, os.O_PATH)
    try:
        yield f"/proc/self/fd/{folder}/{path.name}"
    finally:
        os.close(folder)
