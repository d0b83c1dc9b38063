import json
import os
import struct
import subprocess
import tracemalloc

import pytest

from apollo import builders
from apollo.builders import START, pose, write_record
from apollo_bridge import ApolloDataError, RecordReader, RecordWriter, find_records
from apollo_bridge.record import scanner
from apollo_bridge.schema import record_pb

MESSAGES = [(f"/{'ab'[n % 2]}", 1000 + n, f"message {n:02d}".encode() * 9) for n in range(20)]


def write(path, messages=MESSAGES, descriptor=b""):
    with RecordWriter(path, chunk_size=400) as writer:
        for channel in ("/a", "/b"):
            writer.declare(channel, "some.Type", descriptor)
        for message in messages:
            writer.write(*message)
    return path


def read(path, channels=None):
    reader = RecordReader(path)
    return list(reader.messages(channels)), "\n".join(reader.notes)


def rewrite(path, change):
    path.write_bytes(change(path.read_bytes()))
    return path


def test_what_is_written_is_read(tmp_path):
    assert read(write(tmp_path / "r")) == (MESSAGES, "")
    assert read(tmp_path / "r", "/b")[0] == MESSAGES[1::2]


def test_real_records_are_read_whole(apollo_data):
    reader = RecordReader(apollo_data / "records/doppeltest_borregas_160.record")
    assert len(list(reader.messages())) == 1059
    assert reader.message_counts["/apollo/perception/obstacles"] == 639
    assert reader.channels["/apollo/planning"].message_type == "apollo.planning.ADCTrajectory"
    assert len(reader.channels) - len(reader.message_counts) == 12
    assert ["empty channels" in note for note in reader.notes] == [True]
    assert len(read(apollo_data / "records/cyber_record_example.record.00000")[0]) == 34


@pytest.mark.parametrize("suffix", ["", ".2024010112000{}"])
@pytest.mark.parametrize("given", [0, 1, None])
def test_parts_read_as_one(tmp_path, given, suffix):
    names = [f"r[1].record.0000{n}{suffix.format(n)}" for n in range(2)]
    write(tmp_path / names[0], MESSAGES[:7])
    write(tmp_path / names[1], MESSAGES[7:])
    write(tmp_path / "r[1].record2.00002")
    assert read(tmp_path / ("r[1].record" if given is None else names[given])) == (MESSAGES, "")


def test_two_recordings_under_one_name_stay_apart(tmp_path):
    write(tmp_path / "r.00000.20240101120000", MESSAGES[:7])
    later = write(tmp_path / "r.00000.20240101130000", MESSAGES[7:])
    assert read(later)[0] == MESSAGES[7:]
    with pytest.raises(ApolloDataError, match="several records"):
        RecordReader(tmp_path / "r")


def test_missing_and_empty_parts_are_reported(tmp_path):
    write(tmp_path / "r.00000")
    (tmp_path / "r.00002").touch()
    messages, notes = read(tmp_path / "r")
    assert messages == MESSAGES
    assert "missing parts: .00001" in notes
    assert "r.00002: is empty" in notes


def test_a_writer_that_never_closed_loses_its_open_chunk_only(tmp_path):
    with RecordWriter(tmp_path / "r", chunk_size=400) as writer:
        writer.declare("/a", "some.Type")
        for message in MESSAGES[:14:2]:
            writer.write(*message)
        messages, notes = read(tmp_path / "r")
    assert messages == MESSAGES[:10:2]
    assert "has no index" in notes


def test_a_cut_chunk_gives_its_whole_messages(tmp_path):
    cut = rewrite(write(tmp_path / "r"), lambda data: data[: data.index(b"message 13") + 5])
    messages, notes = read(cut)
    assert messages == MESSAGES[:13]
    assert "is cut off" in notes
    assert "13 of the 20 messages" in notes


def test_reading_goes_on_after_damage(tmp_path):
    def wipe(data):
        start, end = data.index(b"message 03") - 9, data.index(b"message 06")
        return data[:start] + bytes(end - start) + data[end:]

    messages, notes = read(rewrite(write(tmp_path / "r"), wipe))
    assert messages == MESSAGES[:3] + MESSAGES[7:]
    assert "damaged bytes in 1 place" in notes


def test_a_damaged_header_loses_nothing(tmp_path):
    messages, notes = read(rewrite(write(tmp_path / "r"), lambda data: b"\xff" * 64 + data[64:]))
    assert messages == MESSAGES
    assert "header is damaged" in notes


def test_old_bytes_after_the_index_are_not_messages(tmp_path):
    assert read(rewrite(write(tmp_path / "r"), lambda data: data + data[2064:])) == (MESSAGES, "")


@pytest.mark.parametrize("descriptor", [b"", b"\x0a\x00", b"\x0a\x03\x12\x01x", b"\xff not one"])
def test_an_empty_nameless_or_broken_descriptor_does_no_harm(tmp_path, descriptor):
    reader = RecordReader(write(tmp_path / "r", descriptor=descriptor))
    assert list(reader.messages()) == MESSAGES
    assert reader.channels["/a"].descriptor == descriptor


def test_an_empty_result_is_explained(tmp_path):
    messages, notes = read(write(tmp_path / "r", MESSAGES[::2]), ["/b", "/c"])
    assert messages == []
    assert "empty channels: /b" in notes
    assert "absent channels: /c" in notes
    with pytest.raises(ApolloDataError, match="none: holds no whole message"):
        read(write(tmp_path / "none", []))


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "no such file"), (b"", "is empty"), (b"#ROSBAG", "not a Cyber")]
)
def test_what_is_no_record_is_refused_by_name(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "log").write_bytes(content)
    with pytest.raises(ApolloDataError, match=f"log: .*{cause}"):
        read(tmp_path / "log")


def test_a_compressed_record_is_refused(tmp_path):
    header = record_pb.Header(compress=record_pb.CompressType.COMPRESS_BZ2).to_binary()
    start = struct.pack("<i4xq", 0, len(header)) + header.ljust(2048, b"\0")
    (tmp_path / "r").write_bytes(start + struct.pack("<i4xq", 2, 40) + b"BZh9" * 10)
    with pytest.raises(ApolloDataError, match="is compressed"):
        read(tmp_path / "r")


def test_a_message_past_the_limit_is_refused_only_if_wanted(tmp_path, monkeypatch):
    monkeypatch.setattr(scanner, "MAX_MESSAGE_SIZE", 1000)
    write(tmp_path / "r", [MESSAGES[0], ("/b", 5, bytes(1001))])
    assert read(tmp_path / "r", "/a")[0] == MESSAGES[:1]
    with pytest.raises(ApolloDataError, match="the limit is 1000"):
        read(tmp_path / "r")


def read_with_peak_memory(path, channels):
    tracemalloc.start()
    try:
        return read(path, channels)[0], tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_unwanted_sensor_data_is_not_loaded(tmp_path):
    write(tmp_path / "r", [MESSAGES[0], ("/b", 5, bytes(30_000_000)), MESSAGES[2]])
    messages, peak = read_with_peak_memory(tmp_path / "r", "/a")
    assert messages == [MESSAGES[0], MESSAGES[2]]
    assert peak < 1_000_000


@pytest.mark.parametrize("size", [20_000_000, 2**40, -16])
@pytest.mark.parametrize("kind", range(5))
def test_a_false_section_length_allocates_nothing_and_loses_no_message(tmp_path, kind, size):
    data = bytearray(write(tmp_path / "r", [*MESSAGES, ("/b", 5, bytes(25_000_000))]).read_bytes())
    position = 0
    while struct.unpack_from("<i", data, position)[0] != kind:
        position += 16 + (struct.unpack_from("<q", data, position + 8)[0] if position else 2048)
    struct.pack_into("<q", data, position + 8, size)
    (tmp_path / "r").write_bytes(data)
    messages, peak = read_with_peak_memory(tmp_path / "r", "/a")
    assert messages == MESSAGES[::2]
    assert peak < 3_000_000


def test_a_false_message_length_allocates_nothing(tmp_path):
    sound = record_pb.SingleMessage(channel_name="/a", time=1, content=b"\x01" * 300)
    entry = record_pb.ChunkBody(messages=[sound]).to_binary()
    false = entry.replace(b"\x1a\xac\x02\x01\x01", b"\x1a\xff\xff\xff\x7f")
    write(tmp_path / "r", [("/a", 1, sound.content), *MESSAGES])
    rewrite(tmp_path / "r", lambda data: data.replace(entry, false))
    messages, peak = read_with_peak_memory(tmp_path / "r", None)
    assert messages == MESSAGES
    assert peak < 3_000_000


def test_the_writer_refuses_misuse(tmp_path):
    with pytest.raises(ApolloDataError, match="absent/r: cannot be written"):
        RecordWriter(tmp_path / "absent" / "r")
    with RecordWriter(tmp_path / "r") as writer:
        writer.declare("/a", "some.Type")
        with pytest.raises(ValueError, match="not declared"):
            writer.write("/b", 1, b"")
        with pytest.raises(ValueError, match="already declared"):
            writer.declare("/a", "other.Type")
        with pytest.raises(ValueError, match="not a time"):
            writer.write("/a", -1, b"")
    with pytest.raises(ValueError, match="closed"):
        writer.write("/a", 1, b"")


READ_WITH_CYBER_RECORD = """
import json, sys
from cyber_record.record import Record
messages = Record(sys.argv[1]).read_messages()
print(json.dumps([[name, ns, m.SerializeToString().hex()] for name, m, ns in messages]))
"""
WRITE_WITH_CYBER_RECORD = """
import sys
from cyber_record.record import Record
with Record(sys.argv[2], mode="w") as copy:
    for name, message, ns in Record(sys.argv[1]).read_messages():
        copy.write(name, message, ns)
"""


@pytest.fixture
def cyber_record():
    """Runs a script on cyber-record, whose protobuf cannot be installed beside commonroad-io's."""
    python = os.environ.get("CYBER_RECORD_PYTHON")
    if not python:
        pytest.skip("CYBER_RECORD_PYTHON is not set to a Python that has cyber-record")
    return lambda *arguments: subprocess.check_output([python, "-c", *arguments], timeout=60)


def test_cyber_record_and_we_read_each_others_files(tmp_path, cyber_record):
    seen = builders.car(7, (9, 9))
    messages = [
        message
        for time in range(30)
        for message in (
            builders.pose(time, (time, 0)),
            builders.obstacles(time, seen),
            builders.lights(time, north="RED"),
            builders.chassis(time, "COMPLETE_MANUAL"),
            builders.plan(time, decision="main_decision { cruise {} }"),
        )
    ]
    ours = builders.write_record(tmp_path / "ours.record", messages, chunk_size=20_000)
    expected = read(ours)[0]
    assert [content for *_, content in expected] == [m.SerializeToString() for m in messages]
    theirs = json.loads(cyber_record(READ_WITH_CYBER_RECORD, ours))
    assert theirs == [[name, ns, content.hex()] for name, ns, content in expected]

    cyber_record(WRITE_WITH_CYBER_RECORD, ours, tmp_path / "theirs.record")
    assert read(tmp_path / "theirs.record") == (expected, "")


def test_cyber_record_reads_our_copy_of_a_real_record(tmp_path, apollo_data, cyber_record):
    original = apollo_data / "records/doppeltest_borregas_160.record.00000"
    reader = RecordReader(original)
    messages = list(reader.messages())
    with RecordWriter(tmp_path / "copy") as writer:
        for channel in reader.channels.values():
            writer.declare(channel.name, channel.message_type, channel.descriptor)
        for message in messages:
            writer.write(*message)
    copied = json.loads(cyber_record(READ_WITH_CYBER_RECORD, tmp_path / "copy"))
    assert len(copied) == 1059
    assert copied == json.loads(cyber_record(READ_WITH_CYBER_RECORD, original))


def test_records_are_found_by_name_or_header_with_their_parts_in_order(tmp_path):
    for name in ("a.00001", "a.00000", "b.00000.20240102030405", "b.00000.20240102030505", "bare"):
        write_record(tmp_path / name, [pose(1, (0, 0)), pose(3, (0, 0))])
    for name in ("empty.record", "notes.txt"):
        (tmp_path / name).touch()
    assert [[part.name for part in parts] for parts in find_records(tmp_path.iterdir())] == [
        ["a.00000", "a.00001"],
        ["b.00000.20240102030405"],
        ["b.00000.20240102030505"],
        ["bare"],
        ["empty.record"],
    ]


def test_a_record_that_was_not_closed_has_the_same_time_span(tmp_path):
    path = write_record(tmp_path / "r", [pose(1, (0, 0)), pose(3, (0, 0))])
    assert RecordReader(path).time_span() == (START + 1, START + 3)
    path.write_bytes(bytes(2064) + path.read_bytes()[2064:])
    assert RecordReader(path).time_span() == (START + 1, START + 3)
