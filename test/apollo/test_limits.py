"""The limits on Apollo's files and frames that the tests of each reader leave out."""

import contextlib
import random
import struct

import pytest

from apollo.builders import obstacles, pose, walker, write_record
from apollo_bridge import ApolloDataError, RecordReader, read_drive
from apollo_bridge.drive import reading, samples
from apollo_bridge.instances import presets, vehicle_param
from apollo_bridge.live import wire
from apollo_bridge.record import scanner
from apollo_bridge.record.parts import find_records
from apollo_bridge.schema.channels import PLANNING, POSE
from damaging import allocating_less_than, damaged

MIB = 2**20
VAN = "vehicle_param { length: 6 width: 2.2 back_edge_to_center: 1.25 }\n"


def test_the_records_of_a_run_have_a_limit(tmp_path):
    content = write_record(tmp_path / "r", [pose(0, (0, 0))]).read_bytes()
    paths = [tmp_path / f"car{number}" for number in range(reading.MAX_RECORDS + 1)]
    for path in paths:
        path.write_bytes(content)
    with pytest.raises(ApolloDataError, match=r"257 records.*limit.* 256"):
        read_drive(paths)


def test_the_obstacles_of_a_message_have_a_limit(tmp_path):
    crowd = [walker(number, (number, 0)) for number in range(samples.MAX_OBSTACLES + 1)]
    with pytest.raises(ApolloDataError, match="5,001 obstacles; the limit is 5,000"):
        read_drive(write_record(tmp_path / "r", [obstacles(0, *crowd)]))


def test_a_run_has_a_limit_in_time(tmp_path):
    poses = [pose(time, (0, 0)) for time in range(0, 25 * 3600 + 1, 300)]
    with pytest.raises(ApolloDataError, match=r"25\.0 h.*limit.* 24"):
        read_drive(write_record(tmp_path / "r", poses))


def test_a_channels_descriptor_has_a_limit(tmp_path, monkeypatch):
    record = write_record(tmp_path / "r", [pose(0, (0, 0))])
    monkeypatch.setattr(scanner, "MAX_DESCRIPTOR_SIZE", 10)
    with pytest.raises(ApolloDataError, match=r"the limit is 10$"):
        list(RecordReader(record).messages())


def test_a_record_with_a_damaged_header_is_known_by_its_ending_in_any_case(tmp_path):
    (path := tmp_path / "DRIVE.RECORD").write_bytes(bytes(100))
    assert find_records([path]) == [(path,)]


@pytest.mark.parametrize(
    ("read", "limit"),
    [(presets.load_preset, "100 kB"), (vehicle_param.read_vehicle_param, "1 MiB")],
)
def test_a_file_past_the_limit_is_refused_unread(tmp_path, read, limit):
    with (tmp_path / "large").open("wb") as file:
        file.truncate(100 * MIB)
    with allocating_less_than(2 * MIB), pytest.raises(ApolloDataError, match=f"limit of {limit}"):
        read(tmp_path / "large")


def test_a_vehicle_in_utf_16_is_told_how_to_be_saved(tmp_path):
    (tmp_path / "van").write_text(VAN, "utf-16")
    with pytest.raises(ApolloDataError, match="UTF-8; save it as that"):
        vehicle_param.read_vehicle_param(tmp_path / "van")


def test_a_deeply_nested_preset_is_refused(tmp_path):
    (tmp_path / "p.yaml").write_text("needs: " + "[" * 2000)
    with pytest.raises(ApolloDataError, match="nested deeper than"):
        presets.load_preset(tmp_path / "p.yaml")


def test_a_presets_aliases_of_aliases_are_not_written_out(tmp_path):
    levels = "".join(f"  - &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(7))
    text = f"modules: {{bridge: run}}\nimage:\n  - &a0 x\n{levels}"
    (tmp_path / "p.yaml").write_text(text)
    with (
        allocating_less_than(4 * MIB),
        pytest.raises(ApolloDataError, match="aliases repeat more than"),
    ):
        presets.load_preset(tmp_path / "p.yaml")


@pytest.mark.parametrize(
    ("read", "sound"),
    [
        (presets.load_preset, presets.preset_path("9").read_bytes()),
        (vehicle_param.read_vehicle_param, VAN.encode()),
    ],
    ids=["preset", "vehicle"],
)
def test_a_damaged_file_is_read_or_refused(tmp_path, read, sound):
    path, rng, results = tmp_path / "damaged", random.Random(0), []
    for _ in range(300):
        path.write_bytes(damaged(sound, rng))
        with contextlib.suppress(ApolloDataError):
            results.append(read(path))
    assert 0 < len(results) < 300


def test_a_frames_false_length_allocates_nothing():
    head = wire.frame(wire.PUBLISH, PLANNING, b"")[:-4]
    within, past = (head + struct.pack("<I", wire.MAX_MESSAGE_SIZE + n) + b"plan" for n in (0, 1))
    with allocating_less_than(MIB):
        assert list(wire.FrameReader([PLANNING]).feed(within)) == []
        with pytest.raises(wire.DamagedFrameError, match="above the limit of 16,777,216"):
            list(wire.FrameReader([PLANNING]).feed(past))


def test_damaged_frames_give_just_what_was_sent_up_to_the_damage():
    rng, refusals = random.Random(0), 0
    for _ in range(1000):
        sent = [(rng.choice([POSE, PLANNING]), rng.randbytes(rng.randrange(40))) for _ in range(5)]
        frames = [wire.frame(wire.PUBLISH, *message) for message in sent]
        data, reader, heard = damaged(b"".join(frames), rng), wire.FrameReader([POSE, PLANNING]), []
        try:
            for start in range(0, len(data), size := rng.randint(1, 99)):
                heard.extend(reader.feed(data[start : start + size]))
        except wire.DamagedFrameError:
            refusals += 1
        whole = sum(data.startswith(b"".join(frames[: n + 1])) for n in range(len(frames)))
        assert heard[:whole] == sent[:whole]
        assert data.startswith(b"".join(wire.frame(wire.PUBLISH, *message) for message in heard))
    assert 100 < refusals < 900
