"""What a driver needs of one Apollo instance, however it is run."""

import ipaddress
import re
from typing import NamedTuple, Protocol

BRIDGE_PORT = 9090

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


class StartPose(NamedTuple):
    """The middle of the rear axle in map metres, and radians anticlockwise from east."""

    x: float
    y: float
    heading: float


class InstanceError(Exception):
    """An instance cannot be started or reset. The message names it and the cause."""

    def __init__(self, name: str, cause: str) -> None:
        super().__init__(name, cause)
        self.name = name
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.name}: {self.cause}"


class Instance(Protocol):
    """One Apollo. `close` may come from any thread, the other methods from one at a time."""

    name: str
    can_reset: bool  # false for a bare address, whose modules keep their state between scenarios

    def start(self) -> None:
        """Bring it up, or up again after a fault. Raises `InstanceError`."""

    def reset(self, pose: StartPose) -> Address:
        """Give it fresh modules, whose bridge will soon listen. Raises `InstanceError`."""

    def fault(self) -> str | None:
        """Why it is known to be dead; None if it may be alive."""

    def logs(self) -> str:
        """The end of planning's log, or "" if there is none to be had. Never raises."""

    def close(self) -> None:
        """End it for good, with any command that is running. Idempotent, and never raises."""
