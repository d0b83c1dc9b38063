"""A cyber_bridge client that never blocks, so that one thread can watch several bridges.

It registers no descriptors, as those of two Apollo versions clash. The bridge learns the types
from the running modules.
"""

import math
import select
import socket
import time
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

from protobuf import Message

from apollo_bridge.instances.contract import Endpoint
from apollo_bridge.live import wire
from apollo_bridge.schema.channels import BRIDGED_TYPES
from apollo_bridge.schema.decoding import decode

_RETRY_PERIOD = 0.05  # s
_SEND_DEADLINE = 2.0  # s, which also bounds connecting
_READ_SIZE = 2**20
_QUICK_ACK = getattr(socket, "TCP_QUICKACK", None)  # only Linux has it


class Connection:
    """Connects again by itself after any fault. What is published meanwhile is lost.

    Nothing happens except in `exchange` and the methods here.

    Attributes:
        is_up: The bridge has accepted the present connection.
        fault: Why the last connection ended.
        breaks: How many connections ended after they were up.
        is_sealed: The bridge marks its messages, and so carries any size.
        dropped: How many messages were too large for this bridge to be trusted with.
    """

    def __init__(
        self,
        endpoint: Endpoint,
        hear: Callable[[Message[Any], float], None],
        *,
        reads: Collection[str],
        writes: Collection[str] = (),
    ) -> None:
        """`hear` gets each message, and the monotonic time at which it was read."""
        self.address, self._endpoint = endpoint.address, endpoint
        self.is_sealed, self.dropped = False, 0
        self.is_up, self.fault, self.breaks = False, "", 0
        self._hear, self._reads, self._writes = hear, [*reads], writes
        self._socket: socket.socket | None = None
        self._frames = wire.FrameReader(reads)
        self._inbox, self._outbox = memoryview(bytearray(_READ_SIZE)), bytearray()
        self._tried_at = self._waiting_since = -math.inf

    def announce(self) -> None:
        """A bridge silently refuses a writer until some module has made its type known."""
        self._send(_requests(wire.ANNOUNCE_WRITER, self._writes))

    def subscribe(self, channel: str) -> None:
        self._reads.append(channel)
        self._frames.expect(channel)
        self._send(_requests(wire.SUBSCRIBE, [channel]))

    def publish(self, contents: Mapping[str, bytes]) -> None:
        """By channel. The bridge passes them on in this order."""
        self._send(b"".join(wire.frame(wire.PUBLISH, *each) for each in contents.items()))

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
        self._frames, self.is_sealed = wire.FrameReader(self._reads), False
        try:
            self._socket = self._endpoint.new_socket()
            self._socket.setblocking(False)
            self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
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
        if not self._socket:
            return
        try:
            size = self._socket.recv_into(self._inbox)
            if _QUICK_ACK:  # or the bridge holds its next frame back for 40 ms
                self._socket.setsockopt(socket.IPPROTO_TCP, _QUICK_ACK, 1)
        except BlockingIOError:
            return
        except OSError as error:
            self.close(_cause(error))
            return
        if not size:
            self.close("it closed the connection")
        now = time.monotonic()
        try:
            for channel, content in self._frames.feed(self._inbox[:size]):
                if self.is_sealed and not content.endswith(wire.SEAL):
                    raise wire.DamagedFrameError(f"one on {channel} was cut short")
                self.is_sealed = content.endswith(wire.SEAL)
                if wire.is_intact(content):
                    self._hear(_decoded(channel, content), now)
                else:
                    self.dropped += 1
        except wire.DamagedFrameError as error:
            self.close(f"it sent a damaged frame: {error}")


def exchange(
    connections: Iterable[Connection], until: float, is_done: Callable[[], object] = lambda: False
) -> None:
    """Read and write up to the monotonic time `until`, or until it `is_done`; at least once."""
    connections = list(connections)
    while True:
        now, sockets, poll = time.monotonic(), {}, select.poll()
        for each in connections:
            each._tend(now)
            if each._socket:
                sockets[each._socket.fileno()] = each
                poll.register(each._socket, select.POLLIN | (select.POLLOUT if each._outbox else 0))
        for descriptor, _ in poll.poll(1000 * min(max(until - now, 0), _RETRY_PERIOD)):
            sockets[descriptor]._flush()
            sockets[descriptor]._receive()
        if is_done() or time.monotonic() >= until:
            return


def _requests(op_code: int, channels: Iterable[str]) -> bytes:
    names = ((channel, BRIDGED_TYPES[channel].desc().type_name) for channel in channels)
    return b"".join(wire.frame(op_code, channel, name.encode()) for channel, name in names)


def _decoded(channel: str, content: bytes) -> Message[Any]:
    try:
        return decode(BRIDGED_TYPES[channel], content)
    except ValueError as error:
        raise wire.DamagedFrameError(f"one on {channel} held no message of its type") from error


def _cause(error: OSError) -> str:
    return (error.strerror or str(error)).lower()
