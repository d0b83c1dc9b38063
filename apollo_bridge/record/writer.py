"""Writing a record that Apollo's tools can read."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any, Self

from protobuf import DescFile, Message

from apollo_bridge.errors import ApolloDataError
from apollo_bridge.record import layout
from apollo_bridge.schema import record_pb
from apollo_bridge.schema.channels import MESSAGE_TYPES
from apollo_bridge.schema.decoding import decode
from apollo_bridge.schema.record_pb import SectionType, SingleIndex

_CHUNK_INTERVAL_NS = 20 * 10**9
_SCHEMA_FILES = {type_.desc().type_name: type_.desc().file for type_ in MESSAGE_TYPES.values()}


class RecordWriter:
    """Writes one uncompressed record file. Use it in a `with` block.

    It replaces a record of its own, and any other file only with `overwrite`.
    A chunk goes to disk after `chunk_size` bytes or 20 s of messages. A process that is killed
    loses no more than the open chunk.
    """

    def __init__(
        self, path: str | PathLike[str], *, chunk_size: int = 16 * 2**20, overwrite: bool = False
    ) -> None:
        self._path = Path(path)
        self._header = record_pb.Header(
            major_version=1,
            minor_version=0,
            compress=record_pb.CompressType.COMPRESS_NONE,
            chunk_interval=_CHUNK_INTERVAL_NS,
            chunk_raw_size=chunk_size,
        )
        self._index: list[SingleIndex] = []
        self._channels: dict[str, record_pb.ChannelCache] = {}
        self._chunk: list[record_pb.SingleMessage] = []
        self._chunk_size = 0
        with self._naming_the_file():
            if not (overwrite or _is_free(self._path)):
                raise ApolloDataError(path, "exists and is not ours; overwrite=True replaces it")
            self._file = self._path.open("wb")
        self._write_header()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def declare(self, channel: str, message_type: str, descriptor: bytes | None = None) -> None:
        """Declare a channel, before its first message.

        `descriptor` is a serialized `ProtoDesc`, as in `Channel`. By default it is this library's
        trimmed schema for the types that it knows, and empty for others.
        """
        if channel in self._channels:
            raise ValueError(f"channel {channel} is already declared")
        name, type_name = channel.encode(), message_type.encode()
        if max(len(name), len(type_name)) > layout.MAX_NAME_SIZE:
            raise ValueError(f"a channel's name and type are at most {layout.MAX_NAME_SIZE} bytes")
        if descriptor is None:
            file = _SCHEMA_FILES.get(message_type)
            descriptor = _descriptor_tree(file).to_binary() if file else b""
        entry = self._write_section(
            SectionType.SECTION_CHANNEL,
            record_pb.Channel(name=name, message_type=type_name, proto_desc=descriptor),
        )
        entry.channel_cache = self._channels[channel] = record_pb.ChannelCache(
            message_number=0, name=name, message_type=type_name, proto_desc=descriptor
        )

    def write(self, channel: str, time_ns: int, content: bytes) -> None:
        """Add a serialized message to a declared channel."""
        if self._file.closed:
            raise ValueError("the record is closed")
        if channel not in self._channels:
            raise ValueError(f"channel {channel} is not declared")
        if not 0 <= time_ns < 2**64:
            raise ValueError(f"{time_ns} is not a time in nanoseconds since 1970")
        self._channels[channel].message_number += 1
        self._chunk.append(
            record_pb.SingleMessage(channel_name=channel, time=time_ns, content=content)
        )
        self._chunk_size += len(content)
        if (
            self._chunk_size >= self._header.chunk_raw_size
            or time_ns - self._chunk[0].time > _CHUNK_INTERVAL_NS
        ):
            self._write_chunk()

    def close(self) -> None:
        """Write the open chunk and the index, and mark the record complete."""
        if self._file.closed:
            return
        with self._naming_the_file(), self._file:
            self._write_chunk()
            index = record_pb.Index(indexes=list(self._index))
            self._header.index_position = self._write_section(
                SectionType.SECTION_INDEX, index
            ).position
            self._header.size = self._file.tell()
            self._header.channel_number = len(self._channels)
            self._header.is_complete = True
            self._write_header()

    def _write_chunk(self) -> None:
        if not self._chunk:
            return
        count = len(self._chunk)
        times = [message.time for message in self._chunk]
        summary = {
            "begin_time": min(times),
            "end_time": max(times),
            "message_number": count,
            "raw_size": self._chunk_size,
        }
        head = self._write_section(
            SectionType.SECTION_CHUNK_HEADER, record_pb.ChunkHeader(**summary)
        )
        head.chunk_header_cache = record_pb.ChunkHeaderCache(**summary)
        body = self._write_section(
            SectionType.SECTION_CHUNK_BODY, record_pb.ChunkBody(messages=self._chunk)
        )
        body.chunk_body_cache = record_pb.ChunkBodyCache(message_number=count)

        header = self._header
        header.begin_time = min(*times, header.begin_time if header.chunk_number else times[0])
        header.end_time = max(*times, header.end_time)
        header.message_number += count
        header.chunk_number += 1
        self._chunk, self._chunk_size = [], 0

    def _write_section(self, kind: SectionType, message: Message[Any]) -> SingleIndex:
        content = message.to_binary()
        with self._naming_the_file():
            entry = SingleIndex(type=kind, position=self._file.tell())
            self._file.write(layout.SECTION_HEAD.pack(kind, len(content)))
            self._file.write(content)
            self._file.flush()
        self._index.append(entry)
        return entry

    def _write_header(self) -> None:
        content = self._header.to_binary()
        self._file.seek(0)
        self._file.write(layout.SECTION_HEAD.pack(SectionType.SECTION_HEADER, len(content)))
        self._file.write(content.ljust(layout.HEADER_SIZE, b"\0"))

    @contextmanager
    def _naming_the_file(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise ApolloDataError(self._path, f"cannot be written: {error.strerror}") from error


def _is_free(path: Path) -> bool:
    """Apollo's recorder states how it splits its files, even if it does not. This writer never."""
    if not path.is_file() or not path.stat().st_size:
        return True
    with path.open("rb") as file:
        start = file.read(layout.FIRST_SECTION)
    try:
        kind, size = layout.SECTION_HEAD.unpack_from(start)
        header = decode(record_pb.Header, start[layout.SECTION_HEAD.size :][:size])
    except (ValueError, struct.error):
        return False
    is_record = kind == SectionType.SECTION_HEADER and header.major_version == 1
    return is_record and not header.has_field("segment_interval")


def _descriptor_tree(file: DescFile) -> record_pb.ProtoDesc:
    return record_pb.ProtoDesc(
        desc_=file.proto.to_binary(),
        dependencies=[_descriptor_tree(dependency) for dependency in file.dependencies],
    )
