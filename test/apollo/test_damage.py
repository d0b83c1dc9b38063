"""Cut and flipped bytes give a result or our own error, and cost no more than they touch."""

import contextlib

import pytest
from google.protobuf import text_format
from hypothesis import given
from hypothesis import strategies as st

from apollo import builders
from apollo_bridge import ApolloDataError, RecordReader, read_drive, read_map, to_commonroad

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

randoms = st.randoms(use_true_random=True)  # Seeded, and spread evenly over the file.


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("damage")


@pytest.fixture(scope="module")
def record(folder):
    """A record's bytes and its messages."""
    messages = [
        message
        for time in (step / 10 for step in range(12))
        for message in (
            builders.pose(time, (10 * time - 50, 0), speed=10),
            builders.obstacles(time, builders.car(7, (0, time - 40)), builders.walker(8, (5, 5))),
            builders.lights(time, ahead="GREEN"),
            builders.chassis(time, "COMPLETE_AUTO_DRIVE"),
        )
    ]
    messages.insert(9, builders.plan(0.2, decision="main_decision { stop { reason: 'TL_a' } }"))
    path = builders.write_record(folder / "sound", messages, chunk_size=1000)
    return path.read_bytes(), list(RecordReader(path).messages())


@pytest.fixture(scope="module")
def town(folder):
    return builders.crossroads().read(folder)


def flip(content, random, count):
    damaged = bytearray(content)
    for _ in range(count):
        damaged[random.randrange(len(damaged))] ^= random.randrange(1, 256)
    return damaged


@given(random=randoms)
def test_a_cut_record_gives_exactly_its_whole_messages(folder, record, random):
    content, messages = record
    rest = content[: random.randrange(len(content))]
    (folder / "cut").write_bytes(rest)
    whole = [message for message in messages if message.content in rest]
    reader = RecordReader(folder / "cut")
    if whole:
        assert list(reader.messages()) == whole
        assert any("cut off" in note or "no index" in note for note in reader.notes)
    else:
        with pytest.raises(ApolloDataError, match="cut: "):
            list(reader.messages())


@given(random=randoms, count=st.integers(1, 30))
def test_each_flipped_byte_costs_at_most_one_message(folder, record, random, count):
    content, messages = record
    (folder / "flipped").write_bytes(flip(content, random, count))
    reader = RecordReader(folder / "flipped")
    survivors = list(reader.messages())
    assert len(set(messages) - set(survivors)) <= count
    assert len(survivors) == len(messages) or reader.notes


@given(random=randoms, count=st.integers(1, 60))
def test_a_damaged_record_still_converts(folder, record, town, random, count):
    (folder / "flipped").write_bytes(flip(record[0], random, count))
    drive = read_drive(folder / "flipped")
    assert drive.tracks
    to_commonroad(town, drive).write_xml(folder / "drive.xml")


@given(random=randoms, count=st.integers(0, 4), suffix=st.sampled_from([".bin", ".bin", ".txt"]))
def test_a_damaged_map_converts_or_is_refused(folder, random, count, suffix):
    town = builders.crossroads().message
    town.crosswalk.add(polygon=builders.as_polygon([(7, -4), (9, -4), (9, 4), (7, 4)]))
    content = town.SerializeToString() if suffix == ".bin" else text_format.MessageToBytes(town)
    path = folder / f"damaged{suffix}"
    path.write_bytes(flip(content, random, count) if count else content[: random.randrange(999)])
    hd_map = None
    with contextlib.suppress(ApolloDataError):
        hd_map = read_map(path)
    if hd_map:
        scene = to_commonroad(hd_map)
        scene.write_xml(folder / "map.xml")
        assert len(scene.scenario.lanelet_network.lanelets) >= len(hd_map.centre_lines) > 0
