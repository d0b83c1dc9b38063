"""Sizes that a bag states are not believed, and damage ends in a note or in our own error."""

import io
import random
import struct

import lz4.frame
import pytest
import zstandard
from mcap.reader import make_reader
from mcap.writer import CompressionType, Writer
from rosbags.rosbag2 import CompressionMode, StoragePlugin

from bags import rewriting
from damaging import allocating_less_than, damaged
from evita_ros.errors import InputError
from evita_ros.logs.bags import unpacking
from evita_ros.logs.bags.messages import read_messages
from evita_ros.logs.bags.parts import bag_at
from evita_ros.logs.bags.reader import first_entries, read_entries
from evita_ros.metamorphic.inputs.sources import find_sources
from evita_ros.topics.typestore import typestore

MIB = 2**20
SMALL = [b"first", b"second", b"third"]
ODOMETRY = ("/av1/odometry", "nav_msgs/msg/Odometry")


@pytest.fixture
def low_limit(monkeypatch):
    monkeypatch.setattr(unpacking, "LARGEST_ITEM", MIB)


def mcap(messages, **options):
    """Each message has a chunk of its own."""
    stream = io.BytesIO()
    writer = Writer(stream, chunk_size=1, **options)
    writer.start("ros2")
    channel = writer.register_channel("/a", "cdr", writer.register_schema("a/msg/A", "", b""))
    for time, message in enumerate(messages):
        writer.add_message(channel, time * 10**9, message, 0)
    writer.finish()
    return stream.getvalue()


def last_chunk(content):
    return make_reader(io.BytesIO(content)).get_summary().chunk_indexes[-1].chunk_start_offset


def bag_of(folder, topic, messages, *how):
    rewriting.write(folder, [(*topic, message, typestore()) for message in messages], *how)
    return folder


def read(path, content=None):
    if content is not None:
        path.write_bytes(content)
    notes = []
    entries = read_entries(bag_at(path), lambda _, text: notes.append(text))
    return [entry.data for _, entry in entries], "; ".join(notes)


@pytest.mark.parametrize("compression", list(CompressionType))
def test_a_chunk_past_the_limit_is_lost_unread(tmp_path, low_limit, compression):
    path = tmp_path / "a.mcap"
    path.write_bytes(mcap([b"first", bytes(2 * MIB), b"third"], compression=compression))
    with allocating_less_than(MIB):
        messages, notes = read(path)
    assert messages == [b"first", b"third"]
    assert "larger than the limit of 1 MiB; lost: messages from 1.0 s to 1.0 s" in notes


@pytest.mark.parametrize("compression", [CompressionType.ZSTD, CompressionType.LZ4])
def test_a_chunk_that_understates_its_size_is_stopped_at_the_limit(
    tmp_path, low_limit, compression
):
    content = bytearray(mcap([b"first", bytes(16 * MIB)], compression=compression))
    struct.pack_into("<Q", content, last_chunk(content) + 25, 100)
    with allocating_less_than(4 * MIB):
        messages, notes = read(tmp_path / "a.mcap", content)
    assert messages == [b"first"]
    assert "limit of 1 MiB" in notes


@pytest.mark.parametrize("compression", list(CompressionType))
@pytest.mark.parametrize("size", [400 * MIB, 2**63 + 1])
def test_a_false_length_anywhere_in_a_chunk_allocates_nothing(tmp_path, compression, size):
    sound = mcap(SMALL, compression=compression)
    start = last_chunk(sound)
    with allocating_less_than(4 * MIB):
        for place in range(start + 1, start + 90):
            content = sound[:place] + struct.pack("<Q", size) + sound[place + 8 :]
            messages, notes = read(tmp_path / "a.mcap", content)
            assert set(SMALL[:2]) <= set(messages), place
            assert sorted(messages) == SMALL or notes, place


def test_a_message_that_overstates_its_size_allocates_nothing():
    # One empty block, after a header that promises 400 MiB.
    frame = b"\x28\xb5\x2f\xfd\x80\x00" + struct.pack("<I", 400 * MIB) + b"\x01\x00\x00"
    assert zstandard.frame_content_size(frame) == 400 * MIB
    with allocating_less_than(MIB), pytest.raises(ValueError, match="corrupt"):
        unpacking.unpacked(frame, "zstd")


@pytest.mark.parametrize(("name", "pack"), [("zstd", zstandard), ("lz4", lz4.frame)])
def test_the_limit_itself_is_allowed(low_limit, name, pack):
    assert unpacking.unpacked(pack.compress(bytes(MIB)), name) == bytes(MIB)
    with pytest.raises(unpacking.TooLargeError):
        unpacking.unpacked(pack.compress(bytes(MIB + 1)), name)


def test_a_packed_message_past_the_limit_is_counted(tmp_path, low_limit):
    how = StoragePlugin.MCAP, CompressionMode.MESSAGE
    bag, notes = bag_of(tmp_path / "bag", ODOMETRY, [bytes(2 * MIB)] * 2, *how), []
    assert list(read_messages(bag_at(bag), {}, lambda _, text: notes.append(text))) == []
    assert f"2 of the messages on {ODOMETRY[0]} are larger than the limit of 1 MiB" in notes


def test_so_is_a_picture(tmp_path, low_limit):
    how = StoragePlugin.MCAP, CompressionMode.MESSAGE
    bag = bag_of(tmp_path / "bag", ("/camera", "sensor_msgs/msg/Image"), [bytes(2 * MIB)], *how)
    with pytest.raises(InputError, match="limit of 1 MiB"):
        [list(source.frames()) for source in find_sources(bag)]


def test_sqlite_is_read_up_to_a_message_past_the_limit(tmp_path, low_limit):
    bag = bag_of(tmp_path / "bag", ODOMETRY, [*SMALL, bytes(2 * MIB)], StoragePlugin.SQLITE3)
    messages, notes = read(bag)
    assert SMALL[:2] <= messages <= SMALL  # Python's sqlite3 may have fetched a row ahead
    assert "a message is larger than the limit of 1 MiB" in notes


def test_a_packed_file_may_be_large_or_very_compact_but_not_both(tmp_path, low_limit):
    path, zeros = tmp_path / "a.mcap.zstd", [bytes(MIB // 2)] * 8
    with pytest.raises(InputError, match=r"limit of 1 MiB for a file of its size; .*zstd -d"):
        read(path, zstandard.compress(mcap(zeros, use_chunking=False)))
    for messages in (zeros[:1], [*zeros, random.Random(0).randbytes(10_000)]):
        assert read(path, zstandard.compress(mcap(messages, use_chunking=False))) == (messages, "")


@pytest.mark.parametrize(
    "text",
    ["a: " + "[" * 5000, "relative_file_paths:", 'relative_file_paths: ["a\\0"]', "\xff: *a"],
    ids=range(4),
)
def test_useless_metadata_is_passed_over(tmp_path, text):
    (tmp_path / "metadata.yaml").write_text(text, "latin-1")
    (tmp_path / "a.mcap").write_bytes(mcap(SMALL))
    assert read(tmp_path) == (SMALL, "")


def test_endings_may_be_in_upper_case(tmp_path):
    assert read(tmp_path / "RUN.MCAP", mcap(SMALL)) == (SMALL, "")


@pytest.mark.parametrize(
    "make",
    [
        lambda _: mcap(SMALL, compression=CompressionType.LZ4),
        lambda _: mcap(SMALL, compression=CompressionType.ZSTD, enable_crcs=False),
        lambda _: mcap(SMALL, compression=CompressionType.NONE, enable_crcs=False),
        lambda _: mcap(SMALL, use_chunking=False),
        lambda _: zstandard.compress(mcap(SMALL)),
        lambda at: bag_at(bag_of(at, ODOMETRY, SMALL, StoragePlugin.SQLITE3))[0].read_bytes(),
    ],
    ids=["lz4", "zstd", "plain chunks", "no chunks", "packed file", "sqlite"],
)
def test_a_damaged_file_is_read_or_refused(tmp_path, make):
    sound, path, rng, counts = make(tmp_path / "bag"), tmp_path / "a.mcap", random.Random(0), set()
    for _ in range(400):
        try:
            counts.add(len(read(path, damaged(sound, rng))[0]))
            list(first_entries((path,), lambda *_: None, lambda _: True))
        except InputError:
            counts.add(0)
    assert {0, 3} <= counts
