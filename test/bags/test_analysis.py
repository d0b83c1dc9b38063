"""`evita export --format bag` and `evita analyze`, as users run them."""

import json
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from mcap.reader import make_reader
from rosbags.rosbag2 import CompressionMode, StoragePlugin
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from bags.rewriting import as_in_a_bag, messages_in, shared, write
from evita_ros.logs.bags.messages import channel_for, remapped
from evita_ros.planners import PLANNERS
from evita_ros.share import share_folder
from evita_ros.topics import table
from evita_ros.topics.typestore import typestore
from support import make_trace
from telling import pile_up, told

METRICS = (
    "map",
    "executed_scenarios",
    "total_vehicles",
    "vehicle_steps",
    "total_interactions",
    "interaction_map",
    "findings_by_kind",
    "unique_collisions",
    "not_judged",
)


def analysed(evita, arguments):
    return evita(f"analyze {arguments} --workers 1 --interactions --json").json


def notes(summary):
    return "\n".join(note for drive in summary["drives"] for note in drive["notes"])


def assert_as_campaign(evita, summary, folder):
    findings = as_in_a_bag(evita(f"findings {folder} --json").json)
    assert findings
    assert shared(summary["findings"], findings) == findings
    campaign = evita(f"show {folder} --json").json
    assert {key: summary[key] for key in METRICS} == {key: campaign[key] for key in METRICS}


@pytest.fixture
def town(evita):
    """The reference planner among lights and pedestrians, with thresholds of its own."""
    changes = "--set max_steps=50 --set cumulative_threshold=3 --set harsh_acceleration=0.5"
    evita(f"campaign town --scenarios 2 --seed 1 {changes} --workers 1 --out town --json").json  # noqa: B018
    evita("export town --format bag --to bags --all")


@pytest.mark.slow
def test_exported_bags_give_the_campaigns_interactions_one_for_one(evita, town):
    summary = analysed(evita, "bags --out results")
    interactions = evita("interactions town --json").json
    assert {row["scenario"] for row in interactions} == {1, 2}
    assert shared(summary["interactions"], interactions) == interactions
    assert_as_campaign(evita, summary, "town")
    assert (notes(summary), summary["warnings"]) == ("", [])
    assert evita("interactions results --json").json == summary["interactions"]
    assert len(evita("interactions results").out.splitlines()) == len(interactions) + 1
    told = [each for each in messages_in("bags/1", "bags/2") if each[0] == "/evita/interactions"]
    assert [(m.scenario, m.step, m.change) for _, _, m, _ in told] == [
        (row["scenario"], row["step"], row["change"]) for row in interactions
    ]


def test_a_given_threshold_replaces_only_that_recorded_one(evita, town):
    recorded = analysed(evita, "bags")
    changed = analysed(evita, "bags --set cumulative_threshold=10")
    assert changed["total_interactions"] < recorded["total_interactions"]
    assert changed["findings"] == recorded["findings"]
    # This is the default for Apollo's records, and must still count as given.
    assert analysed(evita, "bags --set cause_source=decisions")["digest"] != recorded["digest"]


@pytest.mark.slow
def test_collisions_come_out_the_same_and_are_not_read_twice(evita, bags):
    summary = analysed(evita, "bags --out results")
    assert_as_campaign(evita, summary, "night")
    assert {Path(row["file"]).name for row in summary["findings"]} <= {Path(b).name for b in bags}
    assert [row["left_out"] for row in summary["drives"]] == [[]] * 4
    again = analysed(evita, "bags --out results --config results/settings.yaml")
    assert (again["skipped_scenarios"], again["digest"]) == (4, summary["digest"])
    assert evita("export night --format bag --to bags --all --json").json == bags
    named = analysed(evita, "bags/1 bags/2/2_0.mcap bags/3/metadata.yaml bags/4/4_0.mcap")
    assert named["digest"] == summary["digest"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("storage", "compression"),
    [(StoragePlugin.SQLITE3, CompressionMode.MESSAGE), (StoragePlugin.MCAP, CompressionMode.FILE)],
)
def test_the_scenarios_of_one_bag_are_kept_apart(evita, bags, storage, compression):
    write("all", messages_in(*(f"bags/{n}" for n in (1, 2, 3, 4))), storage, compression)
    summary = analysed(evita, "all --out results")
    assert_as_campaign(evita, summary, "night")
    assert [row["scenario"] for row in summary["drives"]] == [1, 2, 3, 4]
    assert (summary["total_scenarios"], summary["warnings"], notes(summary)) == (4, [], "")
    assert all(row["utc"].startswith("2023-11-14T22:13") for row in summary["findings"])
    assert analysed(evita, "all --out results")["skipped_scenarios"] == 4


def test_topics_can_be_remapped(evita, bags):
    renamed = (
        (re.sub("^/av", "/fleet/car", topic).replace("/evita", "/sim"), *rest)
        for topic, *rest in messages_in("bags/1")
    )
    write("renamed", renamed)
    evita("analyze renamed").assert_refused("renamed", "/fleet/car1/", "remapping")
    rules = " ".join(f"--remap /fleet/car{k}:=/av{k}" for k in range(1, 9))
    summary = analysed(evita, f"renamed {rules} --remap /sim:=/evita --remap /typo:=/av9")
    assert summary["digest"] == analysed(evita, "bags/1")["digest"]
    assert summary["warnings"][0].endswith("has no topic /typo to remap")
    evita("analyze renamed --remap /a=/b").assert_refused("FROM:=TO")
    evita("analyze renamed --remap a:=/b").assert_refused("'a'", "start with /")


def test_a_rule_fits_whole_names_and_the_longest_wins():
    rules = {"/car1": "/av1", "/car1/odom": "/av1/odometry", "/robot/": "/"}
    assert remapped("/car1/planning", rules) == "/av1/planning"
    assert remapped("/car1/odom", rules) == "/av1/odometry"
    assert remapped("/car10/odom", rules) == "/car10/odom"
    assert remapped("/robot/av2/planning", rules) == "/av2/planning"


def test_a_cut_bag_is_judged_as_far_as_it_goes_and_says_what_was_lost(evita, bags):
    whole = analysed(evita, "bags/1")
    path = Path("bags/1/1_0.mcap")
    content = path.read_bytes()
    with path.open("rb") as stream:
        second = make_reader(stream).get_summary().chunk_indexes[1]
    path.write_bytes(content[: second.chunk_start_offset + 100])
    summary = analysed(evita, "bags/1")
    assert 0 < summary["vehicle_steps"] < whole["vehicle_steps"]
    last = int(re.search(r"scenario 1 breaks off after step (\d+)", notes(summary))[1])
    assert [row for row in summary["findings"] if row["step"] < last] == [
        row for row in whole["findings"] if row["step"] < last
    ]
    assert re.search(r"cut off.* lost: the last [\d,]+ bytes", evita("analyze bags/1").err)
    path.write_bytes(content[:2000])
    evita("analyze bags/1").assert_refused("no step of driving", "no whole chunk")


def test_missing_and_undecodable_messages_are_told(evita, bags):
    def spoiled():
        for topic, type_name, message, types in messages_in("bags/1"):
            is_hit = topic == "/av2/planning" and message.step == 5
            if topic != "/evita/map":
                yield topic, type_name, b"\0\1\0\0junk" if is_hit else message, types

    write("spoiled", spoiled())
    summary = analysed(evita, "spoiled")
    assert "scenario 1, step 5: nothing came on /av2/planning" in notes(summary)
    assert "1 of the messages on /av2/planning could not be decoded" in summary["warnings"][0]
    assert "its map is not in the bag" in notes(summary)
    assert summary["not_judged"]["off_road"] == "no map"
    assert "off_road" not in analysed(evita, "spoiled --map merge")["not_judged"]


def test_a_type_with_a_new_field_is_read_by_the_bags_own_definition(evita, bags):
    later, name = get_typestore(Stores.ROS2_JAZZY), "evita_ros/msg/Plan"
    for file in (share_folder() / "msg").glob("*.msg"):
        text = file.read_text() + "float64 cost\n" * (file.stem == "Plan")
        later.register(get_types_from_msg(text, f"evita_ros/msg/{file.stem}"))

    def extended():
        for topic, type_name, message, _ in messages_in("bags/1"):
            if type_name == name:
                message.cost = 1.0
            yield topic, type_name, message, later

    write("later", extended())
    assert analysed(evita, "later")["digest"] == analysed(evita, "bags/1")["digest"]


def test_the_embedded_definitions_are_whole_and_keep_their_units():
    for topic in table.ALL_TOPICS:
        channel, store = channel_for(topic.name(1), topic.type), get_typestore(Stores.EMPTY)
        store.register(get_types_from_msg(channel.definition, topic.type))
        assert store.hash_rihs01(topic.type) == channel.type_hash
    assert "# m/s^2" in channel_for("/evita/world", table.WORLD.type).definition


def test_kinds_and_endings_that_are_new_to_us_do_no_harm(evita, town):
    def novel():
        for topic, type_name, message, types in messages_in("bags/1"):
            for decision in getattr(message, "decisions", ()):
                decision.kind, decision.action = "tram", "honk"
            for vehicle in message.vehicles if topic == "/evita/scenario" else ():
                vehicle.ending = "towed"
            yield topic, type_name, message, types

    write("novel", novel())
    assert analysed(evita, "novel --set cause_source=decisions --out o")["total_interactions"] > 0
    assert evita("explain o --json").json


def test_a_scenario_that_ended_in_an_error_is_not_judged(evita, bags):
    def failed():
        for topic, type_name, message, types in messages_in("bags/1", "bags/2"):
            is_hit = topic == "/evita/scenario" and message.has_ended and message.scenario == 1
            yield topic, type_name, replace(message, error="no fuel") if is_hit else message, types

    write("failed", failed())
    summary = analysed(evita, "failed")
    assert (summary["errors"], summary["valid_scenarios"]) == (1, 1)
    assert summary["drives"][0]["error"].endswith("scenario 1: no fuel")


@pytest.mark.slow
def test_neither_command_needs_ros(evita, town):
    """A module that is None in sys.modules cannot be imported."""
    program = (
        "import sys; sys.modules.update(dict.fromkeys(['rclpy', 'evita_ros.msg', 'std_msgs']));"
        "from evita_ros.cli.main import main; main()"
    )

    def run(line):
        command = [sys.executable, "-c", program, *line.split(), "--json"]
        return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)

    run("export town --format bag --to again --scenario 2")
    assert run("analyze again")["digest"] == analysed(evita, "bags/2")["digest"]


def test_a_planner_that_now_drives_differently_is_exported_as_stored(evita, night, monkeypatch):
    monkeypatch.setitem(PLANNERS, "cruiser", PLANNERS["parker"])
    evita("export night --format bag --to bags")
    findings = as_in_a_bag(evita("findings night --json").json)
    assert shared(analysed(evita, "bags")["findings"], findings) == findings


def test_the_scenario_with_nothing_to_judge_is_named_and_not_its_whole_bag(evita):
    empty = make_trace(*(replace(frame, vehicles={}, plans={}) for frame in pile_up().frames))
    posts = told(pile_up(), empty)
    write("bag", ((post.name, post.topic.type, post.message, typestore()) for post in posts))
    (warning,) = evita("analyze bag --json").json["warnings"]
    assert re.fullmatch("NOTHING WAS JUDGED in scenario 2 of .*: no vehicle to judge.", warning)


def test_a_bag_whose_speeds_contradict_its_poses_is_not_judged(evita, bags):
    def halved():
        for topic, type_name, message, types in messages_in("bags/1"):
            if ego := getattr(message, "ego", None):
                ego.speed /= 2
            yield topic, type_name, message, types

    write("halved", halved())
    answer = evita("analyze halved --workers 1 --json")
    summary = answer._replace(status=0).json
    assert (answer.status, summary["total_findings"]) == (3, None)
    assert "while its reported speed is" in summary["warnings"][-1]
    assert (summary["total_collisions"], summary["findings"]) == (None, [])
