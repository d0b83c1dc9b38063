"""Bags as files: what we write against rosbags' reader, and what rosbags writes against ours."""

import shutil
import sqlite3

import pytest
import yaml
import zstandard
from mcap.reader import make_reader
from mcap.writer import CompressionType
from mcap.writer import Writer as McapWriter
from rosbags.interfaces import QosDurability, QosReliability
from rosbags.rosbag2 import CompressionFormat, CompressionMode, Reader, StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from evita_ros.errors import InputError
from evita_ros.logs.bags.entries import Channel
from evita_ros.logs.bags.parts import bag_at, find_bags
from evita_ros.logs.bags.reader import payload, read_entries
from evita_ros.logs.bags.writer import new_bag

TYPES = get_typestore(Stores.ROS2_JAZZY)
NUMBER = "std_msgs/msg/Int32"
SECOND = 10**9


def number(value):
    return bytes(TYPES.serialize_cdr(TYPES.types[NUMBER](value), NUMBER))


def write_chunks(folder, *chunks):
    """Each message is its own time in seconds. Returns the file's size after each chunk."""
    sizes = []
    with new_bag(folder) as bag:
        for topic in ("/latched", "/plain"):
            channel = Channel(
                topic=topic,
                type_name=NUMBER,
                definition="int32 data\n",
                type_hash=TYPES.hash_rihs01(NUMBER),
            )
            bag.add_channel(channel, is_latched=topic == "/latched")
        for chunk in chunks:
            for time in chunk:
                bag.write("/plain", number(time), time * SECOND)
            bag.flush()
            sizes.append(bag_at(folder)[0].stat().st_size)
    return sizes


def read(path):
    notes = []
    entries = read_entries(bag_at(path), lambda part, text: notes.append(f"{part.name}: {text}"))
    return [TYPES.deserialize_cdr(payload(entry), NUMBER).data for _, entry in entries], notes


def write_with_rosbags(folder, values, storage, mode=None):
    writer = Writer(folder, version=9, storage_plugin=storage)
    if mode:
        writer.set_compression(mode, CompressionFormat.ZSTD)
    with writer:
        connection = writer.add_connection("/plain", NUMBER, typestore=TYPES)
        for value in values:
            writer.write(connection, value * SECOND, number(value))


@pytest.mark.parametrize("name", ["bag", "bag/bag_0.mcap"])
def test_rosbags_reads_the_folder_and_the_file_alone(tmp_path, name):
    write_chunks(tmp_path / "bag", [1, 2], [3])
    with Reader(tmp_path / name) as reader:
        assert [(t, bytes(data)) for _, t, data in reader.messages()] == [
            (value * SECOND, number(value)) for value in (1, 2, 3)
        ]
        offers = {one.topic: one.ext.offered_qos_profiles[0] for one in reader.connections}
        assert {one.msgdef.data for one in reader.connections} == {"int32 data\n"}
    assert offers["/latched"].durability == QosDurability.TRANSIENT_LOCAL
    assert offers["/plain"].durability == QosDurability.VOLATILE
    assert offers["/plain"].reliability == QosReliability.RELIABLE


def test_the_metadata_has_every_key_that_rosbag2_asks_for(tmp_path):
    """The keys are those that `decode` reads in rosbag2_storage's yaml.hpp and qos.cpp."""
    write_chunks(tmp_path / "bag", [5, 2], [9])
    text = (tmp_path / "bag/metadata.yaml").read_text()
    metadata = yaml.safe_load(text)["rosbag2_bagfile_information"]
    extent = {
        "starting_time": {"nanoseconds_since_epoch": 2 * SECOND},
        "duration": {"nanoseconds": 7 * SECOND},
        "message_count": 3,
    }
    latched, plain = metadata["topics_with_message_count"]
    assert metadata == {
        "version": 9,
        "storage_identifier": "mcap",
        "topics_with_message_count": [latched, plain],
        "compression_format": "",
        "compression_mode": "",
        "relative_file_paths": ["bag_0.mcap"],
        "files": [{"path": "bag_0.mcap", **extent}],
        "custom_data": {},
        "ros_distro": "",
        **extent,
    }
    assert (latched["message_count"], plain["message_count"]) == (0, 3)
    (qos,) = latched["topic_metadata"]["offered_qos_profiles"]
    assert " ".join(qos) == (
        "history depth reliability durability deadline lifespan liveliness "
        "liveliness_lease_duration avoid_ros_namespace_conventions"
    )
    with (tmp_path / "bag/bag_0.mcap").open("rb") as stream:
        reader = make_reader(stream)
        *_, embedded = reader.iter_metadata()
        channel = reader.get_summary().channels[1]
    assert embedded.name == "rosbag2"
    assert yaml.safe_load(embedded.metadata["serialized_metadata"]) == metadata
    assert yaml.safe_load(channel.metadata["offered_qos_profiles"]) == [qos]


def test_messages_come_in_the_order_of_time_across_chunks(tmp_path):
    write_chunks(tmp_path / "bag", [3, 1, 7], [4, 8], [2, 9], [10])
    assert read(tmp_path / "bag") == ([1, 2, 3, 4, 7, 8, 9, 10], [])


@pytest.mark.parametrize("storage", list(StoragePlugin))
@pytest.mark.parametrize("mode", [None, CompressionMode.FILE, CompressionMode.MESSAGE])
def test_every_storage_and_compression_is_read(tmp_path, storage, mode):
    write_with_rosbags(tmp_path / "bag", [1, 2, 3], storage, mode)
    (tmp_path / "bag").rename(tmp_path / "a ?#bag")
    for path in (tmp_path / "a ?#bag", *(tmp_path / "a ?#bag").iterdir()):
        assert read(path) == ([1, 2, 3], [])


@pytest.mark.parametrize(
    "options", [{"use_chunking": False}, {"compression": CompressionType.LZ4, "chunk_size": 50}]
)
def test_mcap_with_no_chunks_or_with_lz4_is_read(tmp_path, options):
    writer = McapWriter(str(tmp_path / "a.mcap"), **options)
    writer.start("ros2")
    channel = writer.register_channel("/a", "cdr", writer.register_schema(NUMBER, "ros2msg", b""))
    for value in (2, 1, 3):
        writer.add_message(channel, value, number(value), value)
    writer.finish()
    assert read(tmp_path / "a.mcap") == ([1, 2, 3], [])


def test_a_file_cut_anywhere_gives_its_whole_chunks_and_says_so(tmp_path):
    sizes = write_chunks(tmp_path / "bag", [1, 2], [3, 4], [5, 6])
    content = (tmp_path / "bag/bag_0.mcap").read_bytes()
    with (tmp_path / "bag/bag_0.mcap").open("rb") as stream:
        chunks = make_reader(stream).get_summary().chunk_indexes
    ends = [chunk.chunk_start_offset + chunk.chunk_length for chunk in chunks]
    for size in [*range(8, sizes[-1], 7), *ends]:
        (tmp_path / "cut.mcap").write_bytes(content[:size])
        values, (note,) = read(tmp_path / "cut.mcap")
        assert values == [1, 2, 3, 4, 5, 6][: 2 * sum(end <= size for end in ends)]
        assert "cut off" in note
    (tmp_path / "cut.mcap").write_bytes(content[: sizes[1]] + bytes(4096))
    values, (note,) = read(tmp_path / "cut.mcap")
    assert values == [1, 2, 3, 4]
    assert "read up to 3.0 s; lost: the last 4,096 bytes" in note


@pytest.mark.parametrize(
    ("chunk", "kept", "span"), [(0, [3, 4, 5], "0.0 s to 1.0 s"), (1, [1, 2, 5], "2.0 s to 3.0 s")]
)
def test_a_damaged_chunk_costs_only_itself(tmp_path, chunk, kept, span):
    write_chunks(tmp_path / "bag", [1, 2], [3, 4], [5])
    path = tmp_path / "bag/bag_0.mcap"
    with path.open("rb") as stream:
        index = make_reader(stream).get_summary().chunk_indexes[chunk]
    content = bytearray(path.read_bytes())
    content[index.chunk_start_offset + index.chunk_length - 9] ^= 0xFF
    path.write_bytes(content)
    assert read(path) == (
        kept,
        [
            f"bag_0.mcap: damaged; lost: messages from {span}",
            "bag_0.mcap: 3 of its 5 messages could be read",
        ],
    )


def test_no_damaged_byte_loses_a_message_unsaid(tmp_path):
    sizes = write_chunks(tmp_path / "bag", [1, 2], [3, 4])
    content = (tmp_path / "bag/bag_0.mcap").read_bytes()
    for place in range(8, sizes[-1]):
        changed = bytes([content[place] ^ 0x55])
        (tmp_path / "bad.mcap").write_bytes(content[:place] + changed + content[place + 1 :])
        values, notes = read(tmp_path / "bad.mcap")
        assert sorted(values) == [1, 2, 3, 4] or notes, place


def test_a_split_bag_is_one_with_or_without_its_metadata(tmp_path):
    bag = tmp_path / "renamed"
    bag.mkdir()
    for part in range(12):
        write_chunks(tmp_path / str(part), [part])
        shutil.move(tmp_path / f"{part}/{part}_0.mcap", bag / f"run_{part}.mcap")
    (bag / "run_3.mcap.zstd").write_bytes(zstandard.compress(b"half")[:5])
    for path in (bag, bag / "run_10.mcap"):
        assert read(path) == (list(range(12)), [])

    (bag / "run_3.mcap.zstd").unlink()
    listed = {"relative_file_paths": [f"old/run_{part}.mcap" for part in range(12)]}
    (bag / "metadata.yaml").write_text(yaml.safe_dump({"rosbag2_bagfile_information": listed}))
    (bag / "run_1.mcap").unlink()
    values, (note,) = read(bag)
    assert values == [0, *range(2, 12)]
    assert note == "run_1.mcap: No such file or directory; lost: this part of the bag"


def test_files_that_a_person_numbered_are_bags_of_their_own(tmp_path):
    files = [tmp_path / name for name in ("day_1.mcap", "day_2.mcap", "notes.txt", "x.db3")]
    assert find_bags(files) == [(files[0],), (files[1],), (files[3],)]


@pytest.mark.parametrize(
    "bags",
    [
        [["0_run_2026_01_31-23_59_58", "2_run_2026_02_01-00_00_01", "10_run_2026_02_01-00_01_00"]],
        [["7_run_2026_10_25-02_59_58", "8_run_2026_10_25-02_00_01"]],  # summer time ends
        [["0_a_2026_01_31-10_00_00", "1_a_2026_01_31-10_01_00"], ["0_b_2026_01_31-10_00_00"]],
        [["0_a_2026_01_31-10_00_00", "1_a_2026_01_31-10_01_00"], ["0_a_2026_01_31-11_00_00"]],
    ],
)
def test_parts_that_have_their_number_first_and_their_time_last_are_one_bag(tmp_path, bags):
    files = [tuple(tmp_path / f"{name}.mcap" for name in names) for names in bags]
    for parts in files:
        for part in parts:
            part.touch()
    assert find_bags(tmp_path.iterdir()) == files
    assert bag_at(files[0][-1]) == files[0]


def test_a_killed_sqlite_recorder_keeps_what_is_in_its_log(tmp_path):
    write_with_rosbags(tmp_path / "bag", [1], StoragePlugin.SQLITE3)
    (path,) = bag_at(tmp_path / "bag")
    database = sqlite3.connect(path, isolation_level=None)
    database.execute("PRAGMA journal_mode = WAL")
    database.execute("INSERT INTO messages VALUES (9, 1, ?, ?)", [2 * SECOND, number(2)])
    shutil.copytree(tmp_path / "bag", tmp_path / "killed")
    database.close()
    assert read(tmp_path / "killed") == ([1, 2], [])


def test_a_cut_sqlite_file_is_read_up_to_the_cut(tmp_path):
    write_with_rosbags(tmp_path / "bag", range(5000), StoragePlugin.SQLITE3)
    (path,) = bag_at(tmp_path / "bag")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 8192 * 4096])
    values, (note,) = read(path)
    assert 1000 < len(values) < 5000
    assert values == list(range(len(values)))
    assert f"lost: all after its first {len(values):,} messages" in note


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "is empty"), (b"hello", "neither MCAP nor"), (b"SQLite format 3\0", "cannot be read")],
)
def test_what_is_no_bag_is_refused(tmp_path, content, cause):
    (tmp_path / "a.db3").write_bytes(content)
    with pytest.raises(InputError, match=f"a.db3: .*{cause}"):
        read(tmp_path / "a.db3")


def test_a_bag_is_never_overwritten(tmp_path):
    write_chunks(tmp_path / "bag", [1])
    with pytest.raises(InputError, match="never overwritten"):
        write_chunks(tmp_path / "bag", [2])
    assert read(tmp_path / "bag") == ([1], [])
