"""The bytes of a record file.

A file is a row of sections, each a 16-byte head and a protobuf: the header, then channels and
pairs of chunk header and chunk body, then the index. A chunk body is a row of message entries.
An entry starts with the byte 0x0A and a section never does, so a reader can walk from one to the
next without holding a chunk and without trusting the length that the chunk claims.
"""

import struct
from typing import NamedTuple

SECTION_HEAD = struct.Struct("<i4xq")  # type, size
HEADER_SIZE = 2048  # The header is padded to this, so that it can be rewritten in place.
FIRST_SECTION = SECTION_HEAD.size + HEADER_SIZE

MAX_NAME_SIZE = 255
# Enough for the longest fields that come before a message's content or a channel's descriptor.
HEAD_SIZE = 2 * MAX_NAME_SIZE + 50

_ENTRY_TAG, _NAME_TAG, _TIME_TAG, _TYPE_TAG, _PAYLOAD_TAG = 0x0A, 0x0A, 0x10, 0x12, 0x1A


class Envelope(NamedTuple):
    """A `SingleMessage` or a `Channel` without its payload. Offsets count from the head's start."""

    name: bytes
    time_ns: int
    message_type: bytes
    payload_start: int
    end: int


def parse_entry(head: bytes) -> Envelope | None:
    """The message entry at the start of `head`, or None where its lengths disagree."""
    try:
        if head[0] != _ENTRY_TAG:
            return None
        size, start = _varint(head, 1)
        return _envelope(head, start, start + size)
    except IndexError:
        return None


def parse_channel(head: bytes, size: int) -> Envelope | None:
    """The channel section at the start of `head`, or None where its lengths disagree."""
    try:
        return _envelope(head, SECTION_HEAD.size, SECTION_HEAD.size + size)
    except IndexError:
        return None


def _envelope(head: bytes, at: int, end: int) -> Envelope | None:
    # Protobuf libraries copy the payload; this only finds it, which lets a reader skip it.
    if head[at] != _NAME_TAG:
        return None
    size, at = _varint(head, at + 1)
    name, at = head[at : at + size], at + size
    time_ns, message_type, payload_size = 0, b"", 0
    if at < end and head[at] == _TIME_TAG:
        time_ns, at = _varint(head, at + 1)
    elif at < end and head[at] == _TYPE_TAG:
        size, at = _varint(head, at + 1)
        message_type, at = head[at : at + size], at + size
    if at < end and head[at] == _PAYLOAD_TAG:
        payload_size, at = _varint(head, at + 1)
    if at + payload_size != end or at > len(head):
        return None
    return Envelope(name, time_ns, message_type, at, end)


def _varint(head: bytes, at: int) -> tuple[int, int]:
    value = 0
    for shift in range(0, 70, 7):
        byte = head[at]
        at += 1
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            return value, at
    raise IndexError("a varint has at most ten bytes")
