"""What stored campaigns and exported scenarios rely on."""

import json
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from campaign.drivers import CRASHING
from evita_ros import Settings, SetupError, run_campaign
from evita_ros.config.settings import RunSettings
from evita_ros.core.signals import LightTiming, signal_plan
from evita_ros.export.formats import export
from evita_ros.maps.reading import find_map, read_map
from evita_ros.results.store import open_store
from evita_ros.run.replay import Replayer

# Scenario files leave out what is a default. To change one, give them a new format version.
FORMAT_1_DEFAULTS = {
    "replan_measure": "cumulative",
    "cumulative_threshold": 10.0,
    "largest_threshold": 1.0,
    "cause_source": "ground_truth",
    "vehicle_cause_range": 10.0,
    "light_cause_range": 100.0,
    "sign_cause_range": 75.0,
    "interaction_forward_range": 4.5,
    "interaction_sideways_range": 3.7,
    "position_tolerance": 0.0,
    "right_on_red": "forbidden",
    "stop_sign_zone": 8.0,
    "speeding_factor": 1.05,
    "speeding_time": 0.5,
    "harsh_acceleration": 4.0,
    "harsh_braking": 4.0,
    "straddling_time": 5.0,
    "standstill_time": 10.0,
    "no_route_time": 3.0,
    "vehicle_length": 4.508,
    "vehicle_width": 1.61,
    "default_speed_limit": 25.0,
    "lane_change_room": 25.0,
    "max_steps": 200,
    "sensing_range": 100.0,
    "planner": "reference",
    "planner_options": {},
    "planner_timeout": 10.0,
    "oracle": None,
}


@pytest.fixture
def folder(tmp_path):
    run_campaign("merge", Settings(**CRASHING | {"scenarios": 6}), tmp_path / "run", workers=1)
    return tmp_path / "run"


def change_settings(folder, **changes):
    with closing(sqlite3.connect(folder / "campaign.sqlite")) as database, database:
        (stored,) = database.execute("SELECT value FROM campaign WHERE key = 'settings'").fetchone()
        changed = json.dumps(json.loads(stored) | changes)
        database.execute("UPDATE campaign SET value = ? WHERE key = 'settings'", [changed])


def test_the_defaults_of_scenario_files_stay():
    assert FORMAT_1_DEFAULTS.items() <= RunSettings().model_dump().items()


def test_a_replay_that_drives_alike_but_is_judged_differently_is_not_reproduced(tmp_path):
    folder = tmp_path / "run"
    run_campaign("merge", Settings(scenarios=1, max_steps=30), folder, workers=1)
    change_settings(folder, harsh_acceleration=0.5)
    with open_store(folder) as store:
        run, step = Replayer(store).replay(store.record(1))
        assert run.outcome.checksums == store.record(1).outcome.checksums
    assert step == run.outcome.findings[0].step


@pytest.mark.slow
def test_a_campaign_exports_where_its_planner_is_not_installed(folder, tmp_path):
    change_settings(folder, planner="theirs")
    with open_store(folder) as store:
        (written,) = export(store, "yaml", tmp_path / "out", [1], everything=False)
        assert "planner: theirs" in written.read_text()
        with pytest.raises(SetupError, match="theirs is not installed"):
            Replayer(store).replay(store.record(1))


def test_the_digest_follows_the_findings_but_not_their_wording(folder):
    with open_store(folder) as store:
        outcome = next(store.records(only_findings=True)).outcome
    first, *rest = outcome.findings
    reworded, moved = (
        replace(outcome, findings=(replace(first, **change), *rest))
        for change in ({"detail": "Other words."}, {"step": first.step + 1})
    )
    assert reworded.digest() == outcome.digest() != moved.digest()


def test_a_planner_cannot_change_the_lights_of_later_scenarios():
    colours = signal_plan(read_map(find_map("town"))).colours(LightTiming(), 0)
    with pytest.raises(TypeError):
        colours[next(iter(colours))] = "green"
