"""What a launch starts, and the order in which it stops it."""

import math
import signal

import pytest

from evita_ros.errors import InputError, SetupError
from evita_ros.nodes.catalog import LAUNCHES
from evita_ros.nodes.launch_plan import LaunchPlan


def lineup_of(name, **given):
    launch = LAUNCHES[name]
    return LaunchPlan(launch, {key: each.default for key, each in launch.arguments.items()} | given)


@pytest.fixture
def started(monkeypatch):
    """A recorded campaign, and the names of the nodes that it has told to stop."""
    launch_plan, told = lineup_of("campaign", record="true"), []
    names = list(launch_plan.ros_arguments)
    monkeypatch.setattr("os.kill", lambda pid, _number: told.append(names[pid]))
    for pid, name in enumerate(names):
        launch_plan.note_start(name, pid)
    return launch_plan, told


@pytest.mark.parametrize(
    ("name", "given", "nodes"),
    [
        ("campaign", {}, "generator traffic_lights monitor visualiser"),
        ("campaign", {"record": "True"}, "generator traffic_lights monitor visualiser recorder"),
        ("monitor", {"record": "1"}, "monitor visualiser recorder"),
        ("monitor", {"apollo": "127.0.0.1:9090"}, "relay monitor visualiser"),
        ("replay", {}, "player monitor visualiser"),
    ],
)
def test_the_source_waits_for_exactly_the_nodes_that_are_started(name, given, nodes):
    arguments = lineup_of(name, **given).ros_arguments
    first, *others = nodes.split()
    assert list(arguments) == [first, *others]
    assert (f'listeners:="{",".join(others)}"' in arguments[first]) == (first != "monitor")


@pytest.mark.parametrize(
    ("has_rviz", "given", "factor"),
    [
        (True, {}, "0"),
        (True, {"rviz": "true"}, "1"),
        (True, {"record": "true", "record_view": "true"}, "1"),
        (True, {"rviz": "true", "realtime_factor": "0"}, "0"),
        (False, {"rviz": "true"}, "0"),
        (False, {"rviz": "true", "realtime_factor": "2"}, "2"),
    ],
)
def test_an_open_rviz_brings_real_time(monkeypatch, has_rviz, given, factor):
    monkeypatch.setattr("shutil.which", lambda name: name if has_rviz else None)
    launch_plan = lineup_of("campaign", map="town", **given)
    assert f'realtime_factor:="{factor}"' in launch_plan.ros_arguments["generator"]
    assert bool(launch_plan.warnings) == (not has_rviz)


@pytest.mark.parametrize(
    ("given", "display", "is_demonstration", "opens_rviz", "show"),
    [
        ({}, ":0", True, True, "failures"),
        ({}, "", True, False, "all"),
        ({"scenarios": "20"}, ":0", True, False, "all"),
        ({"rviz": "false"}, ":0", True, False, "all"),
        ({"rviz": "true", "show": "all"}, ":0", True, True, "all"),
        ({"rviz": "true", "map": "highway"}, ":0", False, True, "all"),
        ({"planner": "reference"}, ":0", False, False, "all"),
        ({"config": "night.yaml"}, ":0", False, False, "all"),
        ({"apollo_local": "/apollo", "show": "failures"}, ":0", False, False, "failures"),
    ],
)
def test_only_a_campaign_with_nothing_to_test_is_the_demonstration(
    monkeypatch, given, display, is_demonstration, opens_rviz, show
):
    monkeypatch.setattr("shutil.which", lambda name: name)
    monkeypatch.setenv("DISPLAY", display)
    launch_plan = lineup_of("campaign", **given)
    words = launch_plan.ros_arguments["generator"]
    assert any("IdmPlanner" in word for word in words) == is_demonstration
    assert bool(launch_plan.notes) == is_demonstration
    assert bool(launch_plan.rviz_command) == opens_rviz
    assert f'show:="{show}"' in words
    assert lineup_of("monitor").rviz_command is None


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"rviz": "maybe"}, "rviz is 'maybe'"),
        ({"bag": "night"}, "without record:=true"),
        ({"record_view": "true"}, "record_view is given, but nothing"),
        ({"resume": "yes"}, "resume is 'yes'"),
        ({"resume": "true"}, "resume needs a campaign's folder"),
    ],
)
def test_a_bad_switch_is_refused(given, message):
    with pytest.raises(InputError, match=message):
        lineup_of("campaign", **given)


@pytest.mark.parametrize(
    ("out", "bag", "message"),
    [
        ("used", "new", "out: used already exists"),
        ("new", "used", "bag: used already exists"),
        ("new", "used/file", "bag: used/file already exists"),
        ("new", "used/file/bag", "bag: used/file/bag cannot be written"),
        ("same", "same/bag", r"bag \(same/bag\) is within out \(same\)"),
        ("same", "./same/", "is within"),
        ("same/run", "same", "out .* is within bag"),
        ("bags", "", "bag .* is within out"),
    ],
)
def test_both_folders_are_checked_before_anything_starts(tmp_path, monkeypatch, out, bag, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "used").mkdir()
    (tmp_path / "used/file").touch()
    with pytest.raises(InputError, match=message):
        lineup_of("campaign", record="true", out=out, bag=bag)


def test_only_a_campaigns_folder_is_resumed_and_only_as_out(tmp_path):
    (tmp_path / "notes.txt").touch()
    out = str(tmp_path)
    with pytest.raises(InputError, match=r"choose a new folder$"):
        lineup_of("campaign", out=out, resume="true")
    (tmp_path / "campaign.sqlite").touch()
    with pytest.raises(InputError, match="resume:=true goes on with it"):
        lineup_of("campaign", out=out)
    with pytest.raises(InputError, match=r"bag: .* already exists"):
        lineup_of("campaign", out="new", resume="true", record="true", bag=out)
    arguments = lineup_of("campaign", out=out, resume="true").ros_arguments
    assert f'resumed:="{out}"' in arguments["monitor"]


@pytest.mark.parametrize("name", LAUNCHES)
def test_every_launch_tells_its_monitor_of_the_oracles(name):
    arguments = lineup_of(name, oracle="a.py:A", config="b.yaml").ros_arguments
    assert {'oracle:="a.py:A"', 'oracle_config:="b.yaml"'} <= set(arguments["monitor"])


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("scenario", "scenarios"), ("recrod", "record"), ("mpa", "map"), ("RVIZ", "rviz")],
)
def test_a_misspelt_argument_is_warned_of(typed, meant):
    (warning,) = lineup_of("campaign", **{typed: "1"}).warnings
    assert warning == f"campaign.launch.py ignores {typed}. Did you mean {meant}?"


@pytest.mark.parametrize("name", LAUNCHES)
def test_the_values_of_an_including_launch_file_are_passed_over(name):
    theirs = "use_rviz output map_yaml use_namespace robot_name ros_namespace ros_remaps"
    given = dict.fromkeys(theirs.split(), "1") | {
        "ros_namespace": "a",
        "my_config": "a.yaml",
        "config": "a.yaml",
    }
    assert lineup_of(name, **given).warnings == []


@pytest.mark.parametrize(
    ("name", "namespace", "is_warned_of"),
    [
        ("/av1/odometry", "", False),
        ("/av1/odom", "", True),
        ("/a/evita/pause", "a", False),
        ("/evita/findings", "a", True),
        ("/planning/trajectory", "", False),
    ],
)
def test_a_remapping_that_can_match_nothing_is_warned_of(name, namespace, is_warned_of):
    launch_plan = lineup_of("monitor", namespace=namespace, remappings=f"{name}:=/mine")
    assert bool(launch_plan.warnings) == is_warned_of


def test_only_a_node_that_was_asked_to_stop_long_ago_is_killed(started, monkeypatch):
    launch_plan, told = started
    launch_plan.stop()
    launch_plan.kill_overdue()
    assert told == ["generator"]
    monkeypatch.setattr("time.monotonic", lambda: math.inf)
    launch_plan.kill_overdue()
    assert told == ["generator", "generator"]


def test_a_stage_is_stopped_only_when_those_before_it_have_ended(started):
    launch_plan, told = started
    launch_plan.stop()
    launch_plan.stop()
    assert told == ["generator"]
    launch_plan.note_end("generator", 0)
    launch_plan.note_end("traffic_lights", 0)
    assert told == ["generator", "traffic_lights", "monitor"]
    launch_plan.note_end("monitor", 0)
    assert told[3:] == ["visualiser"]
    launch_plan.note_end("visualiser", 0)
    assert told[4:] == ["recorder"]
    assert launch_plan.failure is None


def test_a_listeners_death_stops_the_source_first_and_is_the_failure_reported(started):
    launch_plan, told = started
    launch_plan.note_end("monitor", -signal.SIGKILL)
    assert told == ["generator"]
    launch_plan.note_end("generator", 2)
    assert isinstance(launch_plan.failure, SetupError)
    assert "monitor node was killed by signal 9" in str(launch_plan.failure)


def test_a_node_stopped_before_it_had_begun_has_not_failed(started):
    launch_plan, _ = started
    launch_plan.stop()
    launch_plan.note_end("generator", -signal.SIGTERM)
    assert launch_plan.failure is None
