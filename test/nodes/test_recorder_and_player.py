"""The player and the recorder as processes of their own, over real DDS."""

import json
import signal
import time

import pytest
from rosbags.interfaces import QosDurability
from rosbags.rosbag2 import Reader

from apollo.builders import write_record
from bags.rewriting import as_in_a_bag, messages_in, shared
from evita_ros.logs.bags.parts import bag_at
from evita_ros.logs.bags.reader import read_entries
from evita_ros.topics import table
from evita_ros.topics.decoding import finding_of, nanoseconds
from evita_ros.topics.typestore import typestore
from logs.recording import cruising

pytestmark = pytest.mark.slow

SHORT = "--set max_steps=40 --set cumulative_threshold=2 --set harsh_acceleration=0.5"
SHORT += " --set explain_time=1"


@pytest.fixture
def result_of(evita):
    def run(line):
        job = evita(*line.split(), "--json")
        assert job.finish() == 0
        return json.loads(job.stdout)

    return run


@pytest.fixture
def town(result_of):
    return result_of(f"campaign town --scenarios 3 --seed 1 --workers 1 {SHORT} --out town")


def end(*jobs):
    for job in jobs:
        job.press_ctrl_c()
        assert job.finish() == 0


def test_played_bags_are_recorded_and_judged_as_the_campaign_was(town, result_of, node, tmp_path):
    result_of("export town --format bag --to bags --all")
    monitor, recorder = node("monitor"), node("recorder", "bag:=again")
    assert (
        node("player", "source:=bags", "realtime_factor:=0", "listeners:=monitor,recorder").finish()
        == 0
    )
    end(monitor, recorder)

    summary = result_of("analyze again --interactions")
    interactions, findings = result_of("interactions town"), as_in_a_bag(result_of("findings town"))
    assert shared(summary["interactions"], interactions) == interactions
    assert shared(summary["findings"], findings) == findings
    assert [(row["scenario"], row["notes"]) for row in summary["drives"]] == [
        (number, []) for number in (1, 2, 3)
    ]
    # rosbags decodes the middleware's bytes by the definitions in the bag.
    live = [(topic, message) for topic, _, message, _ in messages_in(tmp_path / "again")]
    assert [(m.scenario, m.step, m.change) for t, m in live if t == "/evita/interactions"] == [
        (row["scenario"], row["step"], row["change"]) for row in interactions
    ]
    assert [finding_of(m).detail for t, m in live if t == "/evita/findings"] == [
        row["detail"] for row in findings
    ]
    with Reader(tmp_path / "again") as reader:
        latched = {
            one.topic
            for one in reader.connections
            if one.ext.offered_qos_profiles[0].durability == QosDurability.TRANSIENT_LOCAL
        }
    assert latched == {"/evita/map", "/evita/scenario"}


def test_a_bag_with_no_driving_is_not_kept(node, listen, tmp_path):
    (tmp_path / "mine").mkdir()
    recorder = node("recorder", "bag:=mine/new/bag", "map:=town")
    listen().spin_until((tmp_path / "mine/new/bag/metadata.yaml").exists)
    end(recorder)
    assert list((tmp_path / "mine").iterdir()) == []
    assert "Nothing drove" in recorder.output


def test_a_bag_has_the_monitors_map_if_the_source_has_none(node, result_of, tmp_path):
    write_record(tmp_path / "car.record", cruising(1))
    recorder = node("recorder", "bag:=bag", "map:=town")
    assert (
        node("player", "source:=car.record", "realtime_factor:=0", "listeners:=recorder").finish()
        == 0
    )
    end(recorder)
    summary = result_of("analyze bag")
    assert summary["map"].startswith("town")
    assert "off_road" not in summary["not_judged"]


def test_a_killed_recorder_has_kept_all_that_it_heard_a_second_before(
    node, listen, result_of, tmp_path
):
    write_record(tmp_path / "car.record", cruising(300))
    listener = listen()
    receipts = listener.hear(table.RECEIPTS)
    recorder = node("recorder", "bag:=killed")
    player = node("player", "source:=car.record", "start:=2", "listeners:=recorder")
    listener.spin_until(lambda: receipts and nanoseconds(receipts[-1].stamp) >= 4 * 10**9)
    heard = nanoseconds(receipts[-1].stamp)
    time.sleep(1)  # the promise itself
    recorder.process.send_signal(signal.SIGKILL)
    assert recorder.finish() == -signal.SIGKILL
    end(player)

    entries = [entry for _, entry in read_entries(bag_at(tmp_path / "killed"), lambda *_: None)]
    clock = [entry.data for entry in entries if entry.channel.topic == "/clock"][-1]
    assert nanoseconds(typestore().deserialize_cdr(clock, table.CLOCK.type).clock) >= heard
    summary = result_of("analyze killed")
    assert summary["vehicle_steps"] >= 10
    assert "cut off, as by a crash" in summary["warnings"][0]
    world = next(entry.data for entry in entries if entry.channel.topic == "/evita/world")
    assert typestore().deserialize_cdr(world, table.WORLD.type).step == 20


@pytest.mark.parametrize(
    ("name", "parameters", "words"),
    [
        ("player", "realtime_factor:=1", "source is empty"),
        ("player", "source:=nothing", "nothing: no such file"),
        ("player", "source:=mine.txt realtime_factor:=-1", "realtime_factor is '-1'"),
        ("recorder", "bag:=./", "never overwritten"),
    ],
)
def test_bad_input_is_refused(node, tmp_path, name, parameters, words):
    (tmp_path / "mine.txt").touch()
    job = node(name, *parameters.split())
    assert job.finish() == 2
    assert words in job.output
    assert "Traceback" not in job.output
