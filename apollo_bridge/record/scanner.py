"""One pass over one record file, whole or damaged."""

import os
import re
from collections import Counter
from collections.abc import Container, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, NamedTuple

from apollo_bridge.errors import ApolloDataError
from apollo_bridge.record import layout
from apollo_bridge.record.layout import SECTION_HEAD, Envelope
from apollo_bridge.schema.decoding import decode, free_text
from apollo_bridge.schema.record_pb import Header, SectionType

MAX_MESSAGE_SIZE = 512 * 2**20
MAX_DESCRIPTOR_SIZE = 64 * 2**20

_MAX_CHUNK_HEADER_SIZE = 64
_SEARCH_WINDOW = 2**20
# What the start of a message entry or of a channel section looks like.
_LANDMARK = re.compile(
    rb"\x0a[\x80-\xff]{0,4}[\x00-\x7f]\x0a[\x01-\x7f][/\w]|\x04\0\0\0.{8}\0\0\0\0\x0a", re.DOTALL
)


class RecordMessage(NamedTuple):
    """A message as recorded: `content` is a serialized protobuf."""

    channel: str
    time_ns: int
    content: bytes


@dataclass(frozen=True)
class Channel:
    """A channel's declaration. `descriptor` is a serialized `ProtoDesc`, and may be empty."""

    name: str
    message_type: str
    descriptor: bytes


def read_header(path: Path) -> Header | None:
    """None if the file cannot be read or does not start as a record does."""
    try:
        with path.open("rb") as file:
            return _parse_header(file.read(layout.FIRST_SECTION))
    except OSError:
        return None


def _parse_header(start: bytes) -> Header | None:
    kind, size = SECTION_HEAD.unpack_from(start.ljust(SECTION_HEAD.size, b"\xff"))
    if kind != SectionType.SECTION_HEADER or not 0 < size <= layout.HEADER_SIZE:
        return None
    try:
        return decode(Header, start[SECTION_HEAD.size : SECTION_HEAD.size + size])
    except ValueError:
        return None


class FileScanner:
    """Walks a file in order, without its index. After damage it looks for the next whole thing."""

    def __init__(self, path: Path, file: BinaryIO, channels: dict[str, Channel]) -> None:
        self._path = path
        self._file = file
        self._size = os.fstat(file.fileno()).st_size
        self._channels = channels
        header = self._read_header()
        self._header = header or Header()
        self._has_header = header is not None
        self._damage: list[range] = []
        self._cut_at: int | None = None
        self._has_index = False
        self._chunk_start: int | None = None
        self.counts: Counter[str] = Counter()

    def messages(self, wanted: Container[str] | None) -> Iterator[RecordMessage]:
        position = layout.FIRST_SECTION
        while position < self._size:
            head = self._read(position, layout.HEAD_SIZE)
            entry = layout.parse_entry(head)
            if entry is None:
                position = self._pass_section(position, head) or self._pass_damage(position)
                continue
            if position + entry.end > self._size:
                self._cut_at = position
                return
            channel = free_text(entry.name)
            self.counts[channel] += 1
            if wanted is None or channel in wanted:
                content = self._payload(position, entry, MAX_MESSAGE_SIZE)
                yield RecordMessage(channel, entry.time_ns, content)
            position += entry.end

    @property
    def has_lost_messages(self) -> bool:
        """For certain, once `messages` has ended."""
        is_short = self.counts.total() < self._header.message_number
        return bool(self._damage) or self._cut_at is not None or is_short

    def losses(self) -> list[str]:
        """What was wrong with the file, once `messages` has ended."""
        losses = [] if self._has_header else ["its header is damaged"]
        if self._damage:
            losses.append(
                f"skipped {sum(map(len, self._damage))} damaged bytes in {len(self._damage)} "
                f"place(s), the first at byte {self._damage[0].start}"
            )
        if self._cut_at is not None:
            losses.append(
                f"is cut off; the last {self._size - self._cut_at} bytes hold no whole message"
            )
        elif not self._has_index:
            losses.append("has no index: it was not closed, and its last messages may be missing")
        if self.counts.total() < self._header.message_number:
            losses.append(
                f"holds {self.counts.total()} of the {self._header.message_number} messages "
                "that its header counts"
            )
        return losses

    def _read(self, position: int, size: int) -> bytes:
        self._file.seek(position)
        return self._file.read(size)

    def _payload(self, position: int, envelope: Envelope, limit: int) -> bytes:
        size = envelope.end - envelope.payload_start
        if size > limit:
            raise ApolloDataError(
                self._path, f"has an item of {size} bytes at byte {position}; the limit is {limit}"
            )
        return self._read(position + envelope.payload_start, size)

    def _read_header(self) -> Header | None:
        if self._size == 0:
            raise ApolloDataError(self._path, "is empty")
        if header := _parse_header(self._read(0, layout.FIRST_SECTION)):
            return header
        # Nothing in the header is needed, if what follows it is a record.
        if any(self._landmarks(layout.FIRST_SECTION, layout.FIRST_SECTION + _SEARCH_WINDOW)):
            return None
        raise ApolloDataError(self._path, "is not a Cyber record: it has no record header")

    def _pass_section(self, position: int, head: bytes) -> int | None:
        """Where to go on after the section at `position`, or None if there is no section."""
        if len(head) < SECTION_HEAD.size:
            return None
        kind, size = SECTION_HEAD.unpack_from(head)
        body = position + SECTION_HEAD.size
        if kind == SectionType.SECTION_CHUNK_BODY:
            self._chunk_start = body
            return body
        if kind == SectionType.SECTION_CHUNK_HEADER and 0 <= size <= _MAX_CHUNK_HEADER_SIZE:
            following = head[SECTION_HEAD.size + size :][:4]
            is_whole = int.from_bytes(following, "little") == SectionType.SECTION_CHUNK_BODY
            return body + size if is_whole else None
        if kind == SectionType.SECTION_CHANNEL:
            return self._pass_channel(position, layout.parse_channel(head, size))
        if kind == SectionType.SECTION_INDEX and (
            position == self._header.index_position or body + size == self._size
        ):
            # Apollo does not truncate a file that it overwrites, so old bytes may follow.
            self._has_index = True
            if body + size > self._size:
                self._cut_at = position
            return self._size
        return None

    def _pass_channel(self, position: int, channel: Envelope | None) -> int | None:
        if channel is None or position + channel.end > self._size:
            return None
        name = free_text(channel.name)
        if name not in self._channels:  # Each part of a split record declares them again.
            descriptor = self._payload(position, channel, MAX_DESCRIPTOR_SIZE)
            self._channels[name] = Channel(name, free_text(channel.message_type), descriptor)
        return position + channel.end

    def _pass_damage(self, position: int) -> int:
        if self._header.compress and position == self._chunk_start and not self.counts:
            raise ApolloDataError(
                self._path, f"is compressed ({self._header.compress.name}), which is not supported"
            )
        index = self._header.index_position
        end = index if position < index < self._size else self._size
        resume = next(self._landmarks(position + 1, end), end)
        if resume == self._size and not self._is_closed():
            self._cut_at = position
        else:
            self._damage.append(range(position, resume))
        return resume

    def _is_closed(self) -> bool:
        return self._header.is_complete and self._header.index_position < self._size

    def _landmarks(self, start: int, end: int) -> Iterator[int]:
        for offset in range(start, end, _SEARCH_WINDOW):
            window = self._read(offset, _SEARCH_WINDOW + SECTION_HEAD.size + 1)
            at = 0
            while (match := _LANDMARK.search(window, at)) and offset + match.start() < end:
                if self._is_landmark(offset + match.start()):
                    yield offset + match.start()
                at = match.start() + 1

    def _is_landmark(self, position: int) -> bool:
        head = self._read(position, layout.HEAD_SIZE).ljust(SECTION_HEAD.size, b"\xff")
        kind, size = SECTION_HEAD.unpack_from(head)
        if kind == SectionType.SECTION_CHANNEL:
            return layout.parse_channel(head, size) is not None
        entry = layout.parse_entry(head)
        # A planning decision has the same shape as an entry, so the name must be a channel's.
        return entry is not None and (
            entry.name.startswith(b"/") or free_text(entry.name) in self._channels
        )
