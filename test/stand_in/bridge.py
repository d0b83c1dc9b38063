"""The server's side of cyber_bridge's wire, with a thread for each client."""

import contextlib
import socket
import struct
import threading

SUBSCRIBE, ANNOUNCE, PUBLISH = 2, 3, 4
SEAL = b"\xfa\xff\x07\x05whole"

CLOCK = "/clock"
POSE = "/apollo/localization/pose"
CHASSIS = "/apollo/canbus/chassis"
OBSTACLES = "/apollo/perception/obstacles"
LIGHTS = "/apollo/perception/traffic_light"
REQUEST = "/apollo/routing_request"
RESPONSE = "/apollo/routing_response"
PREDICTION = "/apollo/prediction"
PLAN = "/apollo/planning"


def frame(channel, content):
    blobs = (struct.pack("<I", len(blob)) + blob for blob in (channel.encode(), content))
    return bytes([PUBLISH]) + b"".join(blobs)


def read_frames(stream):
    """The op code, channel and content of each, up to the last that is whole."""

    def blob():
        (size,) = struct.unpack("<I", stream.read(4))
        return struct.unpack(f"{size}s", stream.read(size))[0]

    with contextlib.suppress(OSError, struct.error):
        while op_code := stream.read(1):
            yield op_code[0], blob().decode(), blob()


class Client:
    """`frames` has all that it has sent."""

    def __init__(self, link, seal):
        self.link, self.frames, self.reads = link, [], set()
        self._seal, self._lock = seal, threading.Lock()

    def send(self, channel, content):
        if channel in self.reads:
            with self._lock, contextlib.suppress(OSError):
                self.link.sendall(frame(channel, content + self._seal))

    def hang_up(self):
        with contextlib.suppress(OSError):
            self.link.shutdown(socket.SHUT_RDWR)


class Bridge(contextlib.AbstractContextManager):
    """Listens on loopback, or on the Unix socket at `path`. Each client meets fresh modules."""

    is_sealed = True

    def __init__(self, path=None):
        self.clients, self.errors = [], []
        family, place = (socket.AF_UNIX, str(path)) if path else (socket.AF_INET, ("127.0.0.1", 0))
        self._listener = socket.create_server(place, family=family)
        self.address = place if path else "{}:{}".format(*self._listener.getsockname())
        threading.Thread(target=self._accept, daemon=True).start()

    def new_modules(self, client):
        """A function that takes the channel and content of each message that it publishes."""
        return lambda _channel, _content: None

    def publish(self, channel, message):
        for client in self.clients:
            client.send(channel, message.SerializeToString())

    def close(self):
        with contextlib.suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        for client in self.clients:
            client.hang_up()

    def __exit__(self, *_):
        self.close()
        if self.errors:
            raise self.errors[0]

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                link, _ = self._listener.accept()
                if link.family == socket.AF_INET:
                    link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self.clients.append(client := Client(link, SEAL * self.is_sealed))
                threading.Thread(target=self._serve, args=[client], daemon=True).start()

    def _serve(self, client):
        deliver, writes = self.new_modules(client), set()
        with client.link, client.link.makefile("rb") as stream:
            try:
                for op_code, channel, content in read_frames(stream):
                    client.frames.append((op_code, channel, content))
                    if op_code != PUBLISH:
                        (client.reads if op_code == SUBSCRIBE else writes).add(channel)
                    elif channel in writes:
                        client.send(channel, content)  # a client hears itself too
                        deliver(channel, content)
            except Exception as error:  # noqa: BLE001 (the test's own thread raises it)
                self.errors.append(error)
