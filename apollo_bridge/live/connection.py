"""A cyber_bridge client that never blocks, so that one thread keeps time for a whole fleet."""

import math
import selectors
import socket
import time
from collections.abc import Callable, Collection, Iterable
from typing import Any

from protobuf import Message

from apollo_bridge.instances.contract import Address
from apollo_bridge.live import wire
from apollo_bridge.schema.channels import MESSAGE_TYPES
from apollo_bridge.schema.decoding import decode

_RETRY_PERIOD = 0.25  # s
_SEND_DEADLINE = 2.0  # s, which also bounds connecting
_READ_SIZE = 2**20


class Connection:
    """Connects again by itself after any fault. What is published meanwhile is lost.

    Nothing happens except in `exchange` and the methods here.

    Attributes:
        is_up: The bridge has accepted the present connection.
        fault: Why the last connection ended.
        breaks: How many connections ended after they were up.
    """

    def __init__(
        self,
        address: Address,
        hear: Callable[[Message[Any], float], None],
        *,
        reads: Collection[str],
        writes: Collection[str] = (),
    ) -> None:
        """`hear` gets each message, and the monotonic time at which it was read."""
        self.address = address
        self.is_up, self.fault, self.breaks = False, "", 0
        self._hear, self._reads, self._writes = hear, reads, writes
        self._socket: socket.socket | None = None
        self._frames = wire.FrameReader(reads)
        self._outbox = bytearray()
        self._tried_at = self._waiting_since = -math.inf

    def announce(self) -> None:
        """A bridge silently refuses a writer until some module has made its type known."""
        self._send(_requests(wire.ANNOUNCE_WRITER, self._writes))

    def publish(self, channel: str, content: bytes) -> None:
        self._send(wire.frame(wire.PUBLISH, channel, content))

    def close(self, fault: str = "") -> None:
        """With a fault, it is for the connection to be made anew."""
        if self._socket:
            self._socket.close()
        self.breaks += bool(fault) and self.is_up
        self._socket, self.is_up, self.fault = None, False, fault or self.fault
        self._outbox.clear()
        if not fault:
            self._tried_at = math.inf

    def _tend(self, now: float) -> None:
        if self._outbox and now - self._waiting_since > _SEND_DEADLINE:
            self.close("it stopped reading" if self.is_up else "it did not answer")
        if self._socket is None and now - self._tried_at >= _RETRY_PERIOD:
            self._tried_at = now
            self._connect()

    def _connect(self) -> None:
        self._socket, self._frames = socket.socket(), wire.FrameReader(self._reads)
        self._socket.setblocking(False)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        try:
            self._socket.connect(self.address)
        except BlockingIOError:
            pass
        except OSError as error:
            self.close(_cause(error))
        self._send(_requests(wire.SUBSCRIBE, self._reads))
        self.announce()

    def _send(self, data: bytes) -> None:
        if self._socket:
            if not self._outbox:
                self._waiting_since = time.monotonic()
            self._outbox += data
            self._flush()

    def _flush(self) -> None:
        try:
            if self._socket and self._outbox:
                del self._outbox[: self._socket.send(self._outbox)]
                self.is_up = True
        except BlockingIOError:
            pass
        except OSError as error:
            self.close(_cause(error))

    def _receive(self) -> None:
        try:
            data = self._socket.recv(_READ_SIZE) if self._socket else None
        except BlockingIOError:
            return
        except OSError as error:
            self.close(_cause(error))
            return
        if data == b"":
            self.close("it closed the connection")
        now = time.monotonic()
        try:
            for channel, content in self._frames.feed(data or b""):
                self._hear(_decoded(channel, content), now)
        except wire.DamagedFrameError as error:
            self.close(f"it sent a damaged frame: {error}")


def exchange(connections: Iterable[Connection], until: float) -> None:
    """Read and write up to the monotonic time `until`; at least once, if that is past."""
    connections = list(connections)
    while True:
        now = time.monotonic()
        with selectors.PollSelector() as selector:
            for each in connections:
                each._tend(now)
                if each._socket:
                    writing = selectors.EVENT_WRITE if each._outbox else 0
                    selector.register(each._socket, selectors.EVENT_READ | writing, each)
            ready = selector.select(min(until - now, _RETRY_PERIOD))
        for key, _ in ready:
            key.data._flush()
            key.data._receive()
        if time.monotonic() >= until:
            return


def _requests(op_code: int, channels: Iterable[str]) -> bytes:
    names = ((channel, MESSAGE_TYPES[channel].desc().type_name) for channel in channels)
    return b"".join(wire.frame(op_code, channel, name.encode()) for channel, name in names)


def _decoded(channel: str, content: bytes) -> Message[Any]:
    try:
        return decode(MESSAGE_TYPES[channel], content)
    except ValueError as error:
        raise wire.DamagedFrameError(f"one on {channel} held no message of its type") from error


def _cause(error: OSError) -> str:
    return (error.strerror or str(error)).lower()
