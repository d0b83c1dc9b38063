"""A bare client for the stand-in's own tests."""

import select
import socket
import time

from stand_in import wire

_DEADLINE = 60  # s


class RawClient:
    def __init__(self, port):
        self.link = socket.create_connection(("127.0.0.1", port))
        self.link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.heard, self._buffer = {}, bytearray()

    def subscribe(self, *channels):
        for channel in channels:
            self.heard[channel] = []
            self.link.sendall(wire.frame(wire.SUBSCRIBE, channel, b"ignored"))

    def announce(self, *channels):
        for channel in channels:
            self.link.sendall(wire.frame(wire.ANNOUNCE, channel, wire.TYPES[channel].encode()))

    def publish(self, channel, message):
        self.link.sendall(wire.frame(wire.PUBLISH, channel, message.SerializeToString()))

    def listen(self, seconds):
        end = time.monotonic() + seconds
        while (rest := end - time.monotonic()) > 0 and select.select([self.link], [], [], rest)[0]:
            data = self.link.recv(1 << 16)
            if not data:
                raise ConnectionResetError
            self._buffer += data
            while taken := wire.take_frame(self._buffer):
                channel, content = taken[1]
                self.heard[channel.decode()].append(content)

    def until(self, condition, meanwhile=lambda: None):
        deadline = time.monotonic() + _DEADLINE
        while not (result := condition()):
            assert time.monotonic() < deadline, "the stand-in never got there"
            meanwhile()
            self.listen(0.04)
        return result
