"""Read an MCAP file in the order of time. It needs no index, so a cut file reads as well."""

import heapq
import io
import itertools
import math
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import IO

from mcap import records
from mcap.exceptions import McapError
from mcap.opcode import Opcode
from mcap.stream_reader import StreamReader, breakup_chunk

from evita_ros.logs.bags.entries import Channel, Entry, Outline, Wanted
from evita_ros.logs.bags.unpacking import TooLargeError, check_size, unpacked

MAGIC = b"\x89MCAP0\r\n"
_HEAD = struct.Struct("<BQ")  # of every record: its opcode and its length
_CHUNK_TIMES = struct.Struct("<QQ")
_MESSAGE_TIME = struct.Struct("<6xQ")
_BLOCK_SIZE = 1 << 20
_DISCOVERY = 10 * 10**9  # ns
_DAMAGE = (McapError, ValueError, struct.error, OverflowError)


@dataclass(slots=True)
class _Block:
    """The bytes of a chunk, or of a run of messages that are in no chunk, and their times."""

    start: int
    end: int
    first_time: int
    last_time: int
    is_chunk: bool


class McapFile:
    """`note` is told what was lost."""

    def __init__(self, stream: IO[bytes], note: Callable[[str], None]) -> None:
        self._stream, self._note = stream, note
        self._schemas: dict[int, records.Schema] = {}
        self._channels: dict[int, Channel] = {}
        self._blocks: list[_Block] = []
        self._num_written = 0
        self._counts: dict[int, int] = {}  # by channel, if the summary gives them
        self._size = stream.seek(0, io.SEEK_END)
        self._survey()

    def entries(self, wanted: Wanted) -> Iterator[Entry]:
        # A message waits until no later block can hold an earlier one.
        starts = [*(block.first_time for block in self._blocks[1:]), math.inf]
        bounds = list(itertools.accumulate(reversed(starts), min))[::-1]
        waiting: list[tuple[int, int, Entry]] = []
        order = itertools.count()
        for block, bound in zip(self._blocks, bounds, strict=False):
            for entry in self._entries_of(block):
                place = next(order)
                if wanted(entry.channel):
                    heapq.heappush(waiting, (entry.time, place, entry))
            while waiting and waiting[0][0] <= bound:
                yield heapq.heappop(waiting)[2]
        if (count := next(order)) < self._num_written:
            self._note(f"{count:,} of its {self._num_written:,} messages could be read")

    def first_entries(self, wanted: Wanted) -> Iterator[Entry]:
        """Without a summary, only the last chunk shows that no more channels come."""
        in_use = [self._channels.get(number) for number, count in self._counts.items() if count]
        awaited = {channel for channel in in_use if channel is None or wanted(channel)}
        seen: set[Channel] = set()
        for block in self._blocks:
            if in_use and awaited <= seen:
                return
            for entry in self._entries_of(block):
                if entry.channel not in seen and wanted(entry.channel):
                    seen.add(entry.channel)
                    yield entry

    def outline(self) -> Outline:
        """Without a summary, it has the topics that begin in the first seconds."""
        first = min((block.first_time for block in self._blocks), default=None)
        if first is None:
            return Outline({}, None)
        for block in self._blocks if not self._counts else ():
            if block.first_time < first + _DISCOVERY:
                self._entries_of(block)
        types = {channel.topic: channel.type_name for channel in self._channels.values()}
        return Outline(types, (first, max(block.last_time for block in self._blocks)))

    def _survey(self) -> None:
        """Goes from record to record. The summary's channels stand in for those of a bad chunk."""
        start, is_complete = len(MAGIC), False
        while head := self._head_at(start):
            opcode, end = head
            try:
                if opcode in (Opcode.CHUNK, Opcode.MESSAGE):
                    self._add_block(start, end, is_chunk=opcode == Opcode.CHUNK)
                elif opcode in (Opcode.SCHEMA, Opcode.CHANNEL, Opcode.STATISTICS):
                    self._take(self._records(start, end))
            except _DAMAGE:
                break
            is_complete |= opcode in (Opcode.DATA_END, Opcode.FOOTER)
            start = end
            if opcode == Opcode.FOOTER:
                break
        if not is_complete:
            last = max((block.last_time for block in self._blocks), default=None)
            read = "it has no whole chunk" if last is None else f"read up to {self._offset(last)}"
            rest = self._size - start
            lost = f"the last {rest:,} bytes, and " if rest > 0 else ""
            self._note(f"cut off, as by a crash; {read}; lost: {lost}whatever was not yet written")

    def _head_at(self, start: int) -> tuple[int, int] | None:
        self._stream.seek(start)
        head = self._stream.read(_HEAD.size)
        if len(head) < _HEAD.size:
            return None
        opcode, length = _HEAD.unpack(head)
        end = start + _HEAD.size + length
        # No opcode is 0, but a power cut can leave zeros at a file's end.
        return (opcode, end) if opcode and end <= self._size else None

    def _add_block(self, start: int, end: int, *, is_chunk: bool) -> None:
        layout = _CHUNK_TIMES if is_chunk else _MESSAGE_TIME
        times = layout.unpack(self._stream.read(layout.size))
        run = self._blocks[-1] if self._blocks and not is_chunk else None
        if run and not run.is_chunk and end - run.start < _BLOCK_SIZE:
            run.end = end
            run.first_time = min(run.first_time, *times)
            run.last_time = max(run.last_time, *times)
        else:
            self._blocks.append(_Block(start, end, times[0], times[-1], is_chunk))

    def _records(self, start: int, end: int) -> list[records.McapRecord]:
        check_size(end - start)
        self._stream.seek(start)
        footer = _HEAD.pack(Opcode.FOOTER, 20) + bytes(20) + MAGIC
        content = io.BytesIO(self._stream.read(end - start) + footer)
        found = StreamReader(content, skip_magic=True, emit_chunks=True).records
        return [record for each in found for record in _opened(each)]

    def _take(self, found: list[records.McapRecord]) -> list[records.Message]:
        for record in found:
            if isinstance(record, records.Schema):
                self._schemas[record.id] = record
            elif isinstance(record, records.Statistics):
                self._num_written = record.message_count
                self._counts = record.channel_message_counts
            elif isinstance(record, records.Channel):
                schema = self._schemas.get(record.schema_id)
                text = schema.data if schema and schema.encoding == "ros2msg" else b""
                self._channels[record.id] = Channel(
                    topic=record.topic,
                    type_name=schema.name if schema else "",
                    definition=text.decode(errors="replace"),
                    type_hash=record.metadata.get("topic_type_hash", ""),
                )
        return [record for record in found if isinstance(record, records.Message)]

    def _entries_of(self, block: _Block) -> list[Entry]:
        cause = "damaged"
        try:
            messages = self._take(self._records(block.start, block.end))
        except TooLargeError as error:
            messages, is_whole, cause = [], False, f"a chunk is damaged, or {error}"
        except _DAMAGE:
            messages, is_whole = [], False
        else:
            is_whole = all(message.channel_id in self._channels for message in messages)
        if not is_whole:
            span = f"{self._offset(block.first_time)} to {self._offset(block.last_time)}"
            self._note(f"{cause}; lost: messages from {span}")
        return [
            Entry(message.log_time, self._channels[message.channel_id], message.data)
            for message in messages
            if message.channel_id in self._channels
        ]

    def _offset(self, time: int) -> str:
        return f"{(time - self._blocks[0].first_time) / 1e9:,.1f} s"


def _opened(record: records.McapRecord) -> list[records.McapRecord]:
    """mcap's own decompression would allocate whatever size a chunk states."""
    if not isinstance(record, records.Chunk):
        return [record]
    if record.compression:
        check_size(record.uncompressed_size)
        record = replace(record, compression="", data=unpacked(record.data, record.compression))
        if len(record.data) < record.uncompressed_size and not record.uncompressed_crc:
            raise ValueError("the chunk is cut off")
    return breakup_chunk(record, validate_crc=True)
