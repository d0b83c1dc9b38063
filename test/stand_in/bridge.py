"""The server side of cyber_bridge: connections, readers and writers."""

import random
import selectors
import socket
import struct
import time
from collections import deque
from dataclasses import dataclass, field

from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.message import DecodeError

from stand_in import wire

_SPLIT_SHARE, _JOINED_SHARE = 0.1, 0.05
_MOST_UNSENT = 8 << 20  # bytes; a client that reads nothing then misses frames
_MOST_LOGGED = 200_000  # frames
_SO_TIMESTAMPNS = 35  # Linux's number, for which Python has no name
_TIMESPEC = struct.Struct("@ll")


@dataclass(eq=False)
class _Client:
    number: int
    link: socket.socket
    received: bytearray = field(default_factory=bytearray)
    unsent: bytearray = field(default_factory=bytearray)


@dataclass
class _Endpoint:
    """A reader or writer. As in cyber_bridge, all clients of a channel share one."""

    found_at: float
    type_name: str
    clients: set = field(default_factory=set)


class Bridge:
    """Listens at once. `deliver(channel, content)` is given what reaches the modules."""

    def __init__(self, selector, port, options, deliver):
        self.port, self.log = port, deque(maxlen=_MOST_LOGGED)
        self.clients, self.connections = [], 0
        self._selector, self._options, self._deliver = selector, options, deliver
        self._listener = None
        self._random = random.Random(0)
        self.restart()

    def restart(self):
        self.shut()
        self._listener = socket.create_server(("127.0.0.1", self.port))
        self._listener.setblocking(False)
        self._listener.setsockopt(socket.SOL_SOCKET, _SO_TIMESTAMPNS, 1)
        self.port = self._listener.getsockname()[1]
        self.resume()

    def shut(self):
        self.stall()
        if self._listener:
            self._listener.close()
        for client in self.clients:
            client.link.close()
        self._listener, self.clients, self._readers, self._writers = None, [], {}, {}
        self.known_types = set()

    def stall(self):
        self._is_stalled = True
        for link in filter(None, [self._listener, *(client.link for client in self.clients)]):
            if link in self._selector.get_map():
                self._selector.unregister(link)

    def resume(self):
        if self._is_stalled and self._listener:
            self._is_stalled = False
            self._selector.register(self._listener, selectors.EVENT_READ, self._accept)
            for client in self.clients:
                self._watch(client)

    def is_read(self, channel):
        reader = self._readers.get(channel)
        return bool(reader) and not self._is_stalled and time.monotonic() >= reader.found_at

    def publish(self, channel, content):
        if self.is_read(channel):
            frame = wire.frame(wire.PUBLISH, channel, content)
            for client in self._readers[channel].clients:
                if len(client.unsent) < _MOST_UNSENT:
                    client.unsent += frame

    def send_to_all(self, data):
        for client in self.clients:
            client.unsent += data

    def flush(self):
        """Send what waits, now and then only a part or nothing. True if some is left."""
        if self._is_stalled:
            return False
        for client in [client for client in self.clients if client.unsent]:
            luck, size = self._random.random(), len(client.unsent)
            if luck < _JOINED_SHARE:
                continue
            if luck < _JOINED_SHARE + _SPLIT_SHARE:
                size = self._random.randint(1, self._random.choice([min(size, 40), size]))
            try:
                del client.unsent[: client.link.send(client.unsent[:size])]
            except BlockingIOError:
                pass
            except OSError:
                self._drop(client)
        return any(client.unsent for client in self.clients)

    def _accept(self):
        try:
            link, _ = self._listener.accept()
        except OSError:
            return
        link.setblocking(False)
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.connections += 1
        self.clients.append(_Client(self.connections, link))
        self._watch(self.clients[-1])

    def _watch(self, client):
        self._selector.register(client.link, selectors.EVENT_READ, lambda: self._read(client))

    def _drop(self, client):
        self._selector.unregister(client.link)
        client.link.close()
        self.clients.remove(client)
        for endpoints in (self._readers, self._writers):
            for channel, endpoint in list(endpoints.items()):
                endpoint.clients.discard(client)
                if not endpoint.clients:
                    del endpoints[channel]

    def _read(self, client):
        try:
            data, notes, _, _ = client.link.recvmsg(1 << 16, socket.CMSG_SPACE(_TIMESPEC.size))
        except BlockingIOError:
            return
        except OSError:
            data = b""
        if not data:
            self._drop(client)
            return
        arrival = _arrival(notes)
        client.received += data
        while True:
            try:
                taken = wire.take_frame(client.received)
            except ValueError:
                op, rest = client.received[0], bytes(client.received[1:])
                self.log.append((op, "", arrival, rest, client.number, "closed"))
                self._drop(client)
                return
            if not taken:
                return
            op, blobs = taken
            if op == wire.REGISTER:
                channel, content, fate = "", b"".join(blobs), self._register(blobs)
            else:
                channel, content = blobs[0].decode(errors="replace"), blobs[1]
                fate = self._handle(client, op, channel, content)
            self.log.append((op, channel, arrival, content, client.number, fate))

    def _register(self, blobs):
        try:
            files = [FileDescriptorProto.FromString(blob) for blob in blobs]
        except DecodeError:
            return "refused"
        for file in files:
            self.known_types |= {f"{file.package}.{kind.name}" for kind in file.message_type}
        return "ok"

    def _handle(self, client, op, channel, content):
        if op == wire.PUBLISH:
            return self._pass_on(channel, content)
        endpoints = self._readers if op == wire.SUBSCRIBE else self._writers
        if channel not in endpoints:
            type_name = content.decode(errors="replace")
            if op == wire.ANNOUNCE and type_name not in self.known_types:
                return "refused"
            endpoints[channel] = _Endpoint(time.monotonic() + self._options.discovery, type_name)
        endpoints[channel].clients.add(client)
        return "ok"

    def _pass_on(self, channel, content):
        writer = self._writers.get(channel)
        if not writer:
            return "no_writer"
        if time.monotonic() < writer.found_at:
            return "lost"
        self.publish(channel, content)
        if writer.type_name != wire.TYPES.get(channel, writer.type_name):
            return "wrong_type"
        self._deliver(channel, content)
        return "ok"


def _arrival(notes):
    """When the kernel got the bytes, on the monotonic clock: this process may have been busy."""
    now = time.monotonic()
    for level, kind, value in notes:
        if (level, kind) == (socket.SOL_SOCKET, _SO_TIMESTAMPNS):
            seconds, nanoseconds = _TIMESPEC.unpack(value)
            return now - max(time.time() - seconds - nanoseconds * 1e-9, 0.0)
    return now
