"""What `evita live` does beyond the launch file."""

import json
import signal
import sys

import pytest

from evita_ros.cli.live import live
from evita_ros.errors import InputError, SetupError


@pytest.mark.slow
def test_json_is_the_summary_and_nothing_else(ros, short, evita, tmp_path):
    job = evita("live", short, "scenarios:=2", "map:=merge", "--json")
    assert job.finish() == 0
    summary = json.loads(job.stdout)
    assert (summary["map"], summary["executed_scenarios"]) == ("merge.xml", 2)
    assert (tmp_path / summary["folder"]).is_dir()


@pytest.mark.slow
def test_sigterm_is_passed_on_to_the_nodes(listen, short, evita):
    status = listen()
    job = evita("live", short, "scenarios:=1000000", "--json")
    status.wait_for_a_stored_scenario()

    job.process.send_signal(signal.SIGTERM)

    assert job.finish() == 0
    assert json.loads(job.stdout)["state"] == "stopped"


def test_a_used_folder_is_bad_input_and_stays_as_it_was(ros, evita, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    job = evita("live", f"out:={tmp_path}", "--json")
    assert job.finish() == 2
    assert job.stdout == ""
    assert [each.name for each in tmp_path.iterdir()] == ["notes.txt"]


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("seed=1", "seed=1: expected NAME:=VALUE"),
        ("reply", "reply: expected NAME:=VALUE.*campaign, monitor, replay"),
        ("seed:=", "seed:=: expected NAME:=VALUE"),
        (":=1", ":=1: expected NAME:=VALUE"),
        ("sead:=1", "sead is not an argument of campaign; the choices are .*seed"),
    ],
)
def test_a_malformed_or_unknown_argument_is_refused(argument, message):
    with pytest.raises(InputError, match=message):
        live([argument])


@pytest.mark.parametrize(
    ("missing", "advice"),
    [("rclpy", "need rclpy.*make install"), ("evita_ros.msg", "colcon build")],
)
def test_a_missing_part_of_ros_is_named_with_its_remedy(ros, monkeypatch, missing, advice):
    monkeypatch.setitem(sys.modules, missing, None)
    with pytest.raises(SetupError, match=advice):
        live([])
