"""Each planted fault can be exposed on its map, and the benchmark counts the scenarios rightly."""

import functools
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

from evita_ros import Settings, run_campaign
from evita_ros.analysis.monitor import analyse
from evita_ros.core.agents.pedestrian import Pedestrian
from evita_ros.core.scenario import FIRST_PEDESTRIAN
from evita_ros.maps.reading import find_map, read_map
from evita_ros.results.store import open_store
from evita_ros.search.validity import Validator
from evita_ros.simulation.loop import drive
from support import make_scenario, make_task
from triage.planted import FAULTS, Fault, Planted

BENCHMARK = Path(__file__).parents[2] / "benchmarks" / "exposing_faults.py"
# Each car's lane, place on it, speed and goal.
CARS = {
    # Side by side, each wants the other's lane.
    "blind_spot": [(136, 10, 10, (137151, 20)), (137143, 10, 10, (137152, 20))],
    # The first waits at a red light.
    "blind_to_standing": [(30, 30, 0, (5, 33)), (30, 5, 6, (5, 33))],
    "ignores_lights": [(30, 5, 6, (5, 33))],
    "blind_to_pedestrians": [(2, 5, 8, (9, 26))],
    "misreads_limits": [(19, 10, 14, (22, 15))],
    # The first leaves a stop sign as the second comes down the main road.
    "blind_to_crossing": [(24, 12, 2, (25, 190)), (29, 5, 0, (22, 15))],
    "follows_through_stops": [(26, 190, 4, (23, 6)), (26, 172, 6, (23, 6))],
    # Both move into the lane between them.
    "late_cut_ins": [(20, 10, 10, (25, 67)), (26, 7, 10, (19, 67))],
    "drops_fast_approaches": [(35, 70, 0, (26, 30)), (35, 5, 24, (26, 30))],
    # The second has a car on either side, and a slow one ahead.
    "tracks_two": [
        (23, 50, 0, (22, 67)),
        (23, 5, 20, (22, 67)),
        (20, 5, 20, (19, 67)),
        (26, 5, 20, (25, 67)),
    ],
    # They reach the merge together.
    "stale_tracks": [(59, 40, 10, (61, 78)), (58, 50, 10, (61, 78))],
    "weak_brakes": [(59, 50, 0, (61, 78)), (59, 5, 20, (61, 78))],
}
WALK = Pedestrian(crosswalk=62, start_step=0, speed=1.2, is_reversed=True)
road_at = functools.cache(read_map)


class SmallFault(Fault):
    """Its runs are short, and any pulling away counts as harsh."""

    @property
    def settings(self):
        return {"max_vehicles": 2, "max_steps": 100, "harsh_acceleration": 0.1}


@pytest.fixture(scope="module")
def benchmark():
    return SimpleNamespace(**runpy.run_path(str(BENCHMARK)))


@pytest.mark.parametrize("name", FAULTS)
def test_a_fair_scenario_has_the_symptom_only_with_the_fault(real_data, name):
    fault, settings = FAULTS[name], Settings(max_steps=120)
    road, tasks = road_at(real_data / fault.map), [make_task(*car) for car in CARS[name]]
    assert not list(Validator(road, settings).faults(tasks))
    walks = {FIRST_PEDESTRIAN: WALK} if fault.pedestrians else {}
    scenario = make_scenario(*tasks).with_behaviours(walks)

    def symptoms(is_on):
        trace = drive(road, scenario, lambda: Planted(**{name: is_on}), settings)
        return fault.symptoms_in(analyse(road, trace, settings))

    assert symptoms(True)
    assert not symptoms(False)


def test_a_mistyped_fault_is_refused():
    with pytest.raises(ValueError, match="no fault blindspot"):
        Planted(blindspot=True)


@pytest.mark.slow
def test_a_run_is_a_campaign_up_to_its_first_exposure(benchmark, tmp_path, monkeypatch):
    fault = SmallFault("town", ("red_light",))
    monkeypatch.setitem(benchmark.FAULTS, "ignores_lights", fault)
    run = benchmark.Run("ignores_lights", "random", seed=0, scenarios=3)
    run_campaign("town", run.settings, tmp_path / "night", workers=1)
    with open_store(tmp_path / "night") as store:
        stored, settings = list(store.records(only_findings=False)), store.settings
    assert [
        (record.scenario, record.outcome.digest())
        for record in benchmark.campaign(find_map("town"), settings)
    ] == [(record.scenario, record.outcome.digest()) for record in stored]
    first = next(record.id for record in stored if fault.symptoms_in(record.outcome))
    assert benchmark.scenarios_needed(run, Path()) == first


def test_what_the_sound_planner_does_too_exposes_nothing(benchmark, monkeypatch):
    fault = SmallFault("highway", ("harsh_acceleration",))  # which has no lights
    monkeypatch.setitem(benchmark.FAULTS, "ignores_lights", fault)
    run = benchmark.Run("ignores_lights", "random", seed=0, scenarios=2)
    records = list(benchmark.campaign(find_map("highway"), run.settings))
    assert any(fault.symptoms_in(record.outcome) for record in records)
    assert benchmark.scenarios_needed(run, Path()) is None


@pytest.mark.parametrize(
    ("needed", "cell"),
    [
        ([3, 8], "5.5 (2 of 2)"),
        ([10, None, 30], "30 (2 of 3)"),
        ([10, None], "> 105 (1 of 2)"),
        ([10, None, None], "> 200 (1 of 3)"),
        ([200], "200 (1 of 1)"),
    ],
)
def test_a_run_with_no_exposure_counts_as_above_the_budget(benchmark, needed, cell):
    assert benchmark.median_cell(needed, 200) == cell


def test_only_the_missing_runs_are_made_and_added(benchmark, tmp_path, monkeypatch, capsys):
    made = []

    def needed(run, _data):
        made.append((run.seed, run.algorithm))
        return None if (run.seed, run.algorithm) == (1, "evita") else 2 * 4**run.seed

    monkeypatch.setitem(benchmark.measure.__globals__, "scenarios_needed", needed)
    words = [".", "--faults", "tracks_two", "--results", str(tmp_path / "results.jsonl")]
    benchmark.main([*words, "--repetitions", "1", "--algorithms", "evita"])
    benchmark.main([*words, "--repetitions", "2", "--algorithms", "random", "evita"])
    assert made == [(0, "evita"), (0, "random"), (1, "random"), (1, "evita")]
    assert capsys.readouterr().out.splitlines()[-2:] == [
        "| `tracks_two` | 5 (2 of 2) | > 101 (1 of 2) |",
        "| all, geometric mean | 4.0 (2 of 2) | > 20.0 (1 of 2) |",
    ]


def test_another_file_is_refused_as_results_and_left_alone(benchmark, tmp_path, capsys):
    (file := tmp_path / "notes.txt").write_text("mine\n")
    with pytest.raises(SystemExit, match="2"):
        benchmark.main([".", "--algorithms", "random", "--results", str(file)])
    assert "line 1: not a result" in capsys.readouterr().err
    assert file.read_text() == "mine\n"
