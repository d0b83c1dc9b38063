import json
import shutil
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest
import yaml

from evita_ros import Settings
from evita_ros.search.region import EVERYWHERE, Region
from evita_ros.share import share_folder
from evita_ros.triage.coverage.items import Inventory
from towns import town

STORED = share_folder() / "test/stored/0.1.0"
BLIND = "campaign merge --config blind.yaml --workers 1"


def test_a_crossroads_has_the_textbooks_twelve_movements_and_sixteen_crossings():
    """Three movements merge into each exit, which makes three pairs."""
    inventory = Inventory(town(), Settings(), Region(0, 120, 40))
    assert Counter(one.kind for one in inventory.manoeuvres()) == dict.fromkeys(
        ("left_turn", "straight", "right_turn"), 4
    )
    conflicts = inventory.conflicts()
    assert Counter(one.kind for one in conflicts) == {"crossing": 16, "merge": 12, "crosswalk": 24}
    assert {one.place for one in conflicts} == {"junction-stops"}
    named = {one.name: (one.x, one.y) for one in conflicts}
    name = "straight from the east (lanes 3, 34) crosses straight from the north (lanes 29, 38)"
    assert named[name] == pytest.approx((-1.75, 121.75), abs=0.5)


def test_it_says_what_hinders_a_conflict():
    def hindrances(**settings):
        conflicts = Inventory(town(), Settings(**settings), EVERYWHERE).conflicts()
        return {(one.place, one.kind, one.hindrance) for one in conflicts if one.hindrance}

    by_lights = {("junction-lights", k, "lights keep them apart") for k in ("crossing", "merge")}
    assert hindrances(max_pedestrians=1) == by_lights
    assert {kind for _, kind, _ in hindrances() - by_lights} == {"crosswalk"}


@pytest.mark.parametrize(
    ("settings", "turn"),
    [({"permissive_turns": True}, "left turn"), ({"right_on_red": "by_map"}, "right turn")],
)
def test_lights_do_not_hinder_a_turn_that_has_to_give_way(settings, turn):
    def hindered(**settings):
        conflicts = Inventory(
            town(), Settings(max_pedestrians=1, **settings), EVERYWHERE
        ).conflicts()
        return {one.name for one in conflicts if one.hindrance}

    freed = hindered() - hindered(**settings)
    assert freed
    assert all(turn in name for name in freed)
    assert hindered(**settings)


def test_what_the_odd_excludes_is_not_missed():
    settings = Settings(odd="odd { infrastructure { include traffic_lights absent } }")
    places = {one.place for one in Inventory(town(), settings, EVERYWHERE).manoeuvres()}
    assert "junction-stops" in places
    assert "junction-lights" not in places


def test_it_needs_no_traces_and_agrees_with_the_summary_and_the_report(evita):
    summary = evita(f"{BLIND} --set max_stored_traces=0 --out lean --json").json
    printed = evita("coverage lean --json").json
    assert (printed["counts"], printed["odd"]) == (summary["coverage"], None)
    assert printed["residual_risk"] == summary["residual_risk"]
    assert printed["counts"]["untold_scenarios"] == 0
    met = [one for one in printed["conflicts"] if one["scenario_count"]]
    assert {one["kind"] for one in met} == {"merge"}  # these cars change no lanes
    missed = [one["name"] for one in printed["manoeuvres"] if not one["scenario_count"]]
    assert len(missed) == 4
    for shown in (evita("coverage lean").out, Path("lean/report.html").read_text("utf-8")):
        assert [one for one in (*missed, *printed["assumptions"]) if one not in shown] == []
    keys = yaml.safe_load((share_folder() / "scripts/json_keys.yaml").read_bytes())
    for title, one in {"A coverage": printed, "A conflict or manoeuvre": met[0]}.items():
        assert {key for some in keys[title]["keys"] for key in some.split(", ")} == set(one)


def test_the_parts_of_an_odd(evita):
    Path("own.suite").write_text(
        """odd {
            infrastructure { include junction none, roundabout; include surface_type asphalt }
            environment { include visibility 100 m to 500 m; include snowfall none, light }
            constraints { include speed 20 km/h to 100 km/h; include vehicles 2 to 4 }
        }
        source { snowfall none }"""
    )
    given = "--set max_vehicles=2 --set max_start_speed=10 --set min_start_speed=6 --scenarios 2"
    line = f"campaign merge --planner cruiser --set max_steps=5 --odd own.suite {given} --out o"
    assert evita(f"{line} --algorithm evita --workers 1").status == 0
    printed = evita("coverage o --json").json
    parts = {(one["attribute"], one["name"]): one for one in printed["odd"]}
    assert {key: one["scenario_count"] for key, one in parts.items() if one["scenario_count"]} == {
        ("junction", "none"): 2,
        ("visibility", "100 m to 200 m"): 2,
        ("snowfall", "none"): 2,
        ("speed", "20 km/h to 40 km/h"): 2,
        ("vehicles", "2"): 2,
    }
    assert printed["counts"]["odd"] == {"reached": 5, "total": 2 + 4 + 2 + 4 + 3}
    assert parts["junction", "roundabout"]["hindrance"] == "the region has none"
    assert [parts["vehicles", count]["hindrance"] is None for count in "234"] == [
        True,
        False,
        False,
    ]
    assert parts["speed", "80 km/h to 100 km/h"]["hindrance"] == "max_start_speed is 10"
    assert printed["unknown_attributes"] == ["surface_type"]
    assert "80 km/h to 100 km/h" in evita("coverage o").out


def test_of_an_earlier_release_only_scenarios_with_traces_are_told(evita):
    def without_traces(condition):
        with closing(sqlite3.connect("old/campaign.sqlite")) as database, database:
            database.execute(f"DELETE FROM traces WHERE {condition}")
        return evita("coverage old")

    shutil.copytree(STORED / "campaign", "old")
    whole = json.loads(evita("coverage old --json").out)["counts"]
    assert (whole["told_scenarios"], whole["untold_scenarios"]) == (4, 0)
    assert whole["conflicts"]["reached"]
    some = without_traces("id > 1")
    assert "3 of the 4 scenarios" in some.err
    assert "Never reached" in some.out
    none = without_traces("1")
    assert "cannot be told of any scenario" in none.out
    assert "Never reached" not in none.out


def test_logs_are_refused(evita):
    assert evita(f"analyze {STORED / 'bag'} --workers 1 --out logs").status == 0
    evita("coverage logs").assert_refused("holds logs")


def test_the_papers_cause_is_called_nearness(evita):
    shutil.copytree(STORED / "campaign", "old")
    assert "\nBy nearness " in evita("show old").out
    shutil.copytree(STORED.with_name("0.1.0-apollo") / "campaign", "apollo")
    assert evita("show apollo --json").json["cause_source"] == "decisions"
