"""A vehicle with a `start_step`, through the commands that take a scenario."""

import json
from pathlib import Path

import pytest
from lxml import etree

from cli.conftest import evita  # noqa: F401 - a fixture
from evita_ros.results.store import open_store
from evita_ros.run.single import read_scenario, simulate

pytestmark = pytest.mark.usefixtures("evita")
THRESHOLDS = {"standstill_time": 1.5, "no_route_time": 1, "harsh_acceleration": 0.5}


def car(lane, s, speed=0, **rest):
    return {"start": {"lane": lane, "s": s}, "speed": speed, "goal": {"lane": 2, "s": 30}} | rest


def written(*vehicles, **settings):
    path = Path("late.yaml")
    content = {"map": "town", "settings": {"max_steps": 50, **settings}, "vehicles": vehicles}
    path.write_text(json.dumps(content))
    return path


@pytest.fixture
def run():
    """Vehicle 2 comes up behind 1, which sets off after 2.5 s. Vehicle 3 never does."""
    never = car(46, 10, start_step=999, goal={"lane": 46, "s": 70})
    path = written(car(13, 50, start_step=25), car(13, 15, 8), never, **THRESHOLDS)
    return simulate(path, {}, Path("run"))[0]


def test_it_stands_in_the_way_until_its_step_and_is_not_blamed_for_that(run):
    statuses = [frame.plans[1].status for frame in run.trace.frames[:-1]]
    assert statuses == ["idle"] * 25 + ["driving"] * 25
    states = run.trace.states_of(1)
    assert len({state.box for state in states[:26]}) == 1
    assert states[-1].speed > 1
    assert [drive.clamped_steps for drive in run.outcome.drives] == [0, 0, 0]
    assert {finding.kind for finding in run.outcome.findings} == {"harsh_acceleration"}
    early = [decision for f in run.trace.frames[:25] for decision in f.plans[2].decisions]
    assert ("vehicle", 1) in {(decision.kind, decision.id) for decision in early}


@pytest.mark.parametrize(("file_format", "name"), [("yaml", "1.yaml"), ("commonroad", "1.xml")])
def test_an_export_repeats_the_run(evita, run, file_format, name):  # noqa: F811
    evita(f"export run --all --format {file_format} --to out")
    again, _ = simulate(Path("out", name), {}, None)
    assert (again.scenario, again.outcome.digest()) == (run.scenario, run.outcome.digest())


def test_a_sidecar_cannot_delay_a_moving_vehicle(evita, run):  # noqa: F811
    evita("export run --all --to out")
    sidecar = json.loads(Path("out/1.evita.json").read_text())
    sidecar["vehicles"][1]["start_step"] = 5
    Path("out/1.evita.json").write_text(json.dumps(sidecar))
    evita("simulate out/1.xml").assert_refused("1.evita.json: vehicle 2 stands until", "not 8")


def test_openscenario_tells_a_users_stack_when_to_set_off(evita, run):  # noqa: F811
    evita("export run --all --format openscenario --to out")
    times = etree.parse("out/1.xosc").xpath("//Property[@name='start_time']/@value")
    assert times == ["2.5", "99.9"]


@pytest.mark.parametrize(
    ("file_format", "flags"),
    [("bag", ""), ("record", "--merge --map town --config thresholds.yaml")],
)
def test_its_log_is_judged_as_the_run_was(evita, run, file_format, flags):  # noqa: F811
    evita(f"export run --all --format {file_format} --to out")
    Path("thresholds.yaml").write_text(json.dumps(THRESHOLDS))
    log = evita(f"analyze out/1 {flags} --workers 1 --json").json
    found = [(each["kind"], each["vehicles"]) for each in log["findings"]]
    assert found == [(each.kind, list(each.vehicles)) for each in run.outcome.findings]
    assert log["total_vehicles"] == 3
    assert file_format != "bag" or log["total_interactions"] == len(run.outcome.interactions)


def test_judging_again_changes_nothing(evita, run):  # noqa: F811
    assert evita("analyze run --out again --workers 1").status == 0
    with open_store(Path("again")) as store:
        assert store.record(1).outcome == run.outcome
    assert run.outcome.closest_gap is not None


@pytest.mark.parametrize(
    ("planner", "start_step", "warning"),
    [
        ("reference", 35, None),
        ("cruiser", 35, "VEHICLES DID NOT MOVE: 1 of 1"),
        ("cruiser", 60, "Vehicle 1 never set off: its start_step is 60, and its run ended at"),
    ],
)
def test_only_the_time_after_its_start_counts_as_not_moving(planner, start_step, warning):
    _, summary = simulate(written(car(13, 30, start_step=start_step), planner=planner), {}, None)
    assert [text.startswith(warning) for text in summary.warnings] == [True] * bool(warning)


@pytest.mark.parametrize("algorithm", ["evita", "doppeltest"])
def test_a_search_can_begin_with_it(evita, algorithm):  # noqa: F811
    path = written(car(13, 50, start_step=25), car(13, 15, 8))
    sets = "--set max_steps=3 --set population_size=2 --planner cruiser --workers 1"
    line = f"campaign town --algorithm {algorithm} --from {path} --scenarios 8 {sets} --out night"
    assert evita(f"{line} --json").json["errors"] == 0
    with open_store(Path("night")) as store:
        first, *rest = (record.scenario.avs for record in store.records(only_findings=False))
    assert first == read_scenario(path).scenario.avs
    assert not [task for tasks in rest for task in tasks.values() if task.speed and task.start_step]
