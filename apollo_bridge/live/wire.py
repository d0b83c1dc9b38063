"""cyber_bridge's frames: an op code and two blobs, each after its 32-bit length."""

import struct
from collections.abc import Collection, Iterator

SUBSCRIBE, ANNOUNCE_WRITER, PUBLISH = 2, 3, 4
MAX_MESSAGE_SIZE = 16 * 2**20  # a plan with its debug data has some 20 to 200 kB
SEAL = b"\xfa\xff\x07\x05whole"
"""Ends each message of a bridge that was started through lockstep/run.sh."""
MAX_UNSEALED_SIZE = 2**16 - 64
"""Any other bridge sends the rest of a message from freed memory, and it may still parse."""

_LENGTH = struct.Struct("<I")
_HEAD = struct.Struct("<BI")


class DamagedFrameError(Exception):
    """Frames have no marker, so nothing after a damaged one can be read."""


def frame(op_code: int, channel: str, content: bytes) -> bytes:
    """`content` is a message, or else the name of its type."""
    name = channel.encode()
    return b"".join([_HEAD.pack(op_code, len(name)), name, _LENGTH.pack(len(content)), content])


class FrameReader:
    """Takes a bridge's bytes, cut anywhere. A frame on any but `channels` is damage."""

    def __init__(self, channels: Collection[str]) -> None:
        self._channels: dict[bytes, str] = {}
        self._name_sizes: set[int] = set()
        self._buffer = bytearray()
        for channel in channels:
            self.expect(channel)

    def expect(self, channel: str) -> None:
        self._channels[channel.encode()] = channel
        self._name_sizes.add(len(channel.encode()))

    def feed(self, data: bytes | memoryview) -> Iterator[tuple[str, bytes]]:
        """The channel and content of each message that is now whole."""
        buffer = self._buffer
        buffer += data
        while len(buffer) >= _HEAD.size:
            op_code, name_size = _HEAD.unpack_from(buffer)
            if op_code != PUBLISH or name_size not in self._name_sizes:
                raise DamagedFrameError(f"one began with {bytes(buffer[: _HEAD.size])!r}")
            name_end = _HEAD.size + name_size
            start = name_end + _LENGTH.size
            if len(buffer) < start:
                return
            name, (size,) = (
                bytes(buffer[_HEAD.size : name_end]),
                _LENGTH.unpack_from(buffer, name_end),
            )
            if name not in self._channels:
                raise DamagedFrameError(f"one was on the channel {name!r}")
            if size > MAX_MESSAGE_SIZE:
                raise DamagedFrameError(
                    f"one had {size:,} bytes, above the limit of {MAX_MESSAGE_SIZE:,}"
                )
            if len(buffer) < start + size:
                return
            content = bytes(buffer[start : start + size])
            del buffer[: start + size]
            yield self._channels[name], content


def is_intact(content: bytes) -> bool:
    return content.endswith(SEAL) or len(content) <= MAX_UNSEALED_SIZE
