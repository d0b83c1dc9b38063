import json
import os
import shutil
import signal
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

from comparison.made_up import comparison
from evita_ros.campaign import loop
from evita_ros.comparison.intake import run_of
from evita_ros.comparison.record import read_comparison, write_comparison
from evita_ros.config.settings import Settings
from evita_ros.core.agents.pedestrian import Pedestrian
from evita_ros.maps.reading import find_map
from evita_ros.results.record import Beginning
from evita_ros.results.store import open_store
from evita_ros.results.summary import Tally
from evita_ros.results.writing import create_store
from report.folders import HIGHWAY, crash, record_of
from run.running import FILE
from run.test_cluster import cluster, worker  # noqa: F401 - a fixture

WALK = Pedestrian(crosswalk=1, start_step=0, speed=1.0)
SMALL = "--planner cruiser --scenarios 3 --set max_steps=10 --set max_vehicles=3 --workers 1"


def line(maps="merge", algorithms="evita random", repetitions=1, more=""):
    chosen = f"{maps} --algorithm '{algorithms}' --repetitions {repetitions}"
    return f"compare {chosen} {SMALL} --out study --json {more}"


def recorded(folder="study"):
    series = read_comparison(Path(folder)).series
    return {(one.map, one.algorithm, run.seed): run.digest for one in series for run in one.runs}


@pytest.fixture
def begun(monkeypatch):
    """The folder of each campaign that is run. With `stop_in`, Ctrl-C comes in that one."""

    class Begun(list):
        stop_in = None

    def run(road, settings, folder, **options):
        begun.append("/".join(Path(folder).parts[-3:]))
        if begun[-1] == begun.stop_in:
            options["on_progress"] = lambda _: os.kill(os.getpid(), signal.SIGINT)
        return loop.run_search(road, settings, folder, **options)

    begun = Begun()
    monkeypatch.setattr("evita_ros.comparison.running.run_search", run)
    return begun


def test_each_run_is_an_ordinary_campaign_and_is_counted_as_one(evita, tmp_path):
    study = "compare merge --algorithm random --repetitions 1 --seed 7 --config blind.yaml"
    metrics = evita(f"{study} --workers 1 --out study --json").json["metrics"]
    alone = "campaign merge --algorithm random --seed 7 --config blind.yaml --workers 1 --out alone"
    summary = evita(f"{alone} --json").json
    assert evita("show study/runs/merge/random/7 --json").json["digest"] == summary["digest"]

    values = {name: its["maps"]["merge"]["medians"].get("random") for name, its in metrics.items()}
    shared = values.keys() & summary.keys() - {"elapsed_seconds"}
    assert len(shared) == 16
    assert {name: values[name] for name in shared} == {name: summary[name] for name in shared}
    assert values["groups_per_scenario"] == len(evita("groups alone --json").json) / 4 > 0
    assert values["vehicles_per_scenario"] == 8
    (run,) = read_comparison(Path("study")).runs("merge", "random")
    assert (run.vehicle_counts, len(run.groups_found_at)) == ({8: 4}, run.total_groups)
    assert len(run.collision_classes) == run.unique_collisions > 0
    assert Counter(run.collision_classes).total() == run.total_collisions
    assert len(run.classes_after) == run.unique_collisions
    assert 0 < run.classes_after[0] <= run.classes_after[-1] <= summary["planned_steps"]


def test_causes_can_be_added_to_finished_runs_and_are_those_of_the_command(evita):
    study = "compare merge --algorithm random --repetitions 1 --config blind.yaml --workers 1"
    assert not evita(f"{study} --out study --json").json["metrics"]["total_causes"]["maps"][
        "merge"
    ]["values"]
    evita(f"{study} --out study --causes --json")
    (run,) = read_comparison(Path("study")).runs("merge", "random")
    causes = evita("causes study/runs/merge/random/0 --workers 1 --json").json
    assert run.causes_after.keys() == {cause["id"] for cause in causes} != set()
    assert min(run.causes_after.values()) == run.groups_after[0]


def test_collisions_with_pedestrians_and_wrecks_are_told_apart(tmp_path):
    def collision(number, point, walks=None, **changes):
        outcome, _ = crash(**changes)
        (finding,) = outcome.findings
        finding = replace(finding, impact=replace(finding.impact, point=point))
        record = record_of(number, replace(outcome, findings=(finding,)))
        return replace(record, scenario=record.scenario.with_behaviours(walks or {}))

    records = [
        collision(1, "FL"),
        collision(2, "FL"),
        collision(3, "FR", manoeuvres=("straight", "wreck")),
        collision(4, "BC", {101: WALK}, vehicles=(1, 101), manoeuvres=("wreck", "pedestrian")),
    ]
    tally = Tally(folder="", map_name="highway", planner="reference")
    with create_store(tmp_path / "run", HIGHWAY, Settings(), Beginning()) as store:
        for record in records:
            tally.add(record)
            store.add(record, None, tally.summary("finished", 1.0))
        run = run_of(store)
    assert (run.total_collisions, run.pedestrian_collisions, run.wreck_collisions) == (4, 1, 1)
    assert (run.unique_collisions, run.unique_vehicle_collisions) == (3, 1)
    assert run.groups_found_at == [1, 3]


def test_ctrl_c_reports_what_is_finished_and_the_same_command_goes_on(evita, begun):
    begun.stop_in = "merge/random/1"
    stopped = evita(line(repetitions=2)).json
    assert (stopped["finished_runs"], stopped["planned_runs"]) == (3, 4)
    assert begun == ["merge/evita/0", "merge/random/0", "merge/evita/1", "merge/random/1"]
    assert "not finished" in Path(stopped["report"]).read_text()

    begun.stop_in = None
    assert evita(line(repetitions=2)).json["finished_runs"] == 4
    assert begun[4:] == ["merge/random/1"]
    evita(line(repetitions=2, more="--out whole"))
    assert recorded() == recorded("whole")


def test_the_record_is_enough_and_can_be_extended(evita, begun, tmp_path):
    first = evita(line()).json
    shutil.rmtree("study/runs")
    begun.clear()
    assert evita(line()).json == evita("compare --out study --json").json == first
    assert begun == []
    assert str(tmp_path) not in Path("study/comparison.json").read_text()

    evita(line(algorithms="random doppeltest"))
    evita(line("weave", "evita", repetitions=2, more="--set weave:max_vehicles=2"))
    assert begun == ["merge/doppeltest/0", "weave/evita/0", "weave/evita/1"]
    assert len(recorded()) == 5
    with open_store(Path("study/runs/weave/evita/1")) as store:
        assert (store.settings.max_vehicles, store.settings.explain_time) == (2, 0)
    table = evita("compare --out study").out
    assert table.startswith("5 of 5 runs of 3 scenarios, with the cruiser planner")


def test_campaigns_that_are_there_are_taken_in_or_finished(evita, begun):
    evita(f"campaign merge {SMALL} --algorithm evita --out study/runs/merge/evita/0")
    evita(f"campaign merge {SMALL} --algorithm random --out study/runs/merge/random/0")
    with open_store(Path("study/runs/merge/random/0")) as store:
        store.mark("running")
    assert evita(line()).json["finished_runs"] == 2
    assert begun == ["merge/random/0"]


@pytest.mark.parametrize(
    ("other", "words"),
    [
        ("merge --set max_speed=20", "max_speed was 20.0 and is now 25.0"),
        ("merge --seed 5", "seed was 5 and is now 0"),
        ("merge --algorithm evita", "algorithm was evita and is now random"),
        ("weave", "another map"),
    ],
)
def test_a_campaign_that_does_not_belong_is_refused_before_any_run(evita, begun, other, words):
    evita(f"campaign --algorithm random {other} {SMALL} --out study/runs/merge/random/0")
    evita(line()).assert_refused("merge/random/0", words)
    assert begun == []


def test_changed_settings_are_refused_and_change_nothing(evita):
    evita(line(algorithms="doppeltest"))
    shutil.rmtree("study/runs")
    before = Path("study/comparison.json").read_bytes()
    shutil.copy(find_map("weave"), "merge.other.xml")
    for changed, words in {
        line(more="--scenarios 4"): "scenarios was 3 and is now 4",
        line(more="--seed 1"): "seed was 0 and is now 1",
        line("weave", more="--set max_steps=11"): "max_steps was 10 and is now 11",
        line(more="--set merge:max_vehicles=2"): "doppeltest on merge has other settings",
        line(more="--set max_pedestrians=0"): "max_pedestrians was 5 and is now 0",
        line("merge.other.xml"): "another map called merge",
    }.items():
        evita(changed).assert_refused(words)
    assert Path("study/comparison.json").read_bytes() == before


@pytest.mark.slow
def test_a_planners_file_may_move_but_not_change(evita, tmp_path):
    shutil.copy(FILE, "mine.py")
    study = "compare merge --algorithm evita --repetitions 1 --scenarios 1 --set max_steps=5"
    study += " --set planner_options.says=/home/someone/words --out study --json --planner"
    # What never ran binds nothing.
    assert evita(f"{study} mine.py:Misspelt").status == 2
    assert evita(f"{study} mine.py:Straight").json["planner"] == "Straight"
    text = Path("study/comparison.json").read_text()
    assert [path for path in (str(tmp_path), "/home") if path in text] == []

    Path("elsewhere").mkdir()
    moved = Path("mine.py").rename("elsewhere/mine.py")
    assert evita(f"{study} {moved}:Straight").status == 0
    moved.write_text(FILE.read_text() + "\nEDITED = True\n")
    evita(f"{study} {moved}:Straight").assert_refused("planner was mine.py@")


def test_settings_need_not_suit_a_search_that_is_left_out(evita):
    slow = "--set max_walk_speed=1"
    evita(line(algorithms="doppeltest", more=slow)).assert_refused("max_walk_speed")
    assert evita(line(algorithms="evita", more=slow)).json["finished_runs"] == 1


def test_a_time_budget_is_not_spent_on_compiling(evita, begun):
    study = "compare merge --algorithm evita --repetitions 1 --budget 0.01 --planner cruiser"
    answer = evita(f"{study} --workers 1 --out study --json").json
    assert (answer["scenarios"], answer["budget"], answer["finished_runs"]) == (None, 0.01, 1)
    assert (len(begun), begun[-1]) == (2, "merge/evita/0")


def test_bad_input_is_refused_and_makes_no_folder(evita):
    for bad, words in {
        line(algorithms="evita best"): "--algorithm best: the choices are evita, random",
        line(more="--set merge:min_vehicles=4"): "evita on merge: settings: min_vehicles (4)",
        line("merge town", more="--set town:region=junction:x"): "on town: region is around",
        line("merge merge"): "both called merge",
        line("nowhere"): "no such map",
        line(repetitions=0): "at least 1",
        line(more="--set town:max_steps=5"): "the maps are called merge",
        line(more="--set merge:scenarios=5"): "the same on all maps",
        line(more="--set algorithm=evita"): "--algorithm",
        line(more="--scheduler none.json"): "workers is for this machine",
        "compare --algorithm evita --out study": "name the maps",
        "compare --out study": "has no comparison.json",
        "compare --out crash.yaml": "is a file",
    }.items():
        evita(bad).assert_refused(words)
    assert not Path("study").exists()
    evita(line(more="--out .")).assert_refused("something other than a comparison")


@pytest.mark.parametrize(
    ("content", "words"),
    [("{", "damaged"), ("[]", "damaged"), (json.dumps({"format": 2}), "needs a newer")],
)
def test_a_record_that_cannot_be_read_is_left_alone(evita, content, words):
    Path("study").mkdir()
    Path("study/comparison.json").write_text(content)
    evita(line()).assert_refused("comparison.json", words)
    assert Path("study/comparison.json").read_text() == content


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"executed_scenarios":10', '"executed_scenarios":0', "must exceed errors"),
        ('"total_scenarios":10', '"total_scenarios":0', "total_scenarios is 0"),
        ('"total_groups":1', '"total_groups":-1', "total_groups is -1"),
        ('"elapsed_seconds":0.0', '"elapsed_seconds":NaN', "elapsed_seconds is nan"),
        ('"interaction_map":[[0,', '"interaction_map":[[', "11 by 11"),
        ('"scenarios":10', '"scenarios":"ten"', "a number for scenarios"),
        ('{"seed":1', '{"seed":0', "a on x, seed 0, is listed twice"),
        ('"algorithm":"b"', '"algorithm":"a"', "a on x is listed twice"),
    ],
)
def test_an_edit_that_no_run_could_give_is_refused(evita, old, new, words):
    write_comparison(Path(), comparison("total_groups", {"x": {"a": [1, 2], "b": [3]}}))
    record = Path("comparison.json")
    record.write_text(record.read_text().replace(old, new))
    evita("compare --out .").assert_refused("comparison.json is damaged", words)


@pytest.mark.parametrize(
    "names", ["--algorithm random,evita", "--algorithm random --algorithm evita"]
)
def test_the_searches_may_be_named_in_other_ways(evita, names):
    answer = evita(f"compare merge {names} --repetitions 1 {SMALL} --out study --json")
    assert answer.json["algorithms"] == ["random", "evita"]


def test_a_run_of_nothing_but_errors_is_no_result(evita):
    study = "compare merge --scenarios 2 --planner broken --workers 1 --out study"
    answer = evita(study)
    assert (answer.status, recorded()) == (3, {})
    assert "no scenario ran without an error" in answer.err


@pytest.mark.slow
def test_workers_and_dask_give_the_same_runs(evita, cluster):  # noqa: F811
    folder, _, _ = cluster
    study = f"compare merge --algorithm evita,random --repetitions 1 --planner {FILE}:Straight"
    study += " --scenarios 3 --set max_steps=5"
    assert evita(f"{study} --workers 2 --out here").status == 0
    with worker(folder):
        assert evita(f"{study} --scheduler {folder}/scheduler.json --out there").status == 0
    assert len(recorded("here")) == 2
    assert recorded("there") == recorded("here")
