import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import evita_ros
from evita_ros import InputError, read_results, run_scenario
from evita_ros.share import share_folder
from support import Cruiser
from triage.commanding import CHASE, REAR_END, Careful, stored

CROSSING = Path(__file__).parents[1] / "export/crossing.yaml"


@pytest.fixture
def crash(evita):
    """The folder `run` and the file scenario.yaml, in which 2 runs into 4."""
    return stored(evita, CHASE[1::2])


def test_every_public_name_is_there():
    assert all(getattr(evita_ros, name).__name__ == name for name in evita_ros.__all__)


def test_a_file_gives_what_the_command_gave(crash):
    run = run_scenario("scenario.yaml")
    (finding,), (row,) = run.findings, crash["findings"]
    assert (finding.signature, finding.time, finding.scenario) == (REAR_END, row["seconds"], None)
    assert (run.endings, run.closest_gap) == ({2: "collided", 4: "collided"}, 0)
    assert REAR_END in repr(run)


@pytest.mark.usefixtures("crash")
@pytest.mark.parametrize("source", [["scenario.yaml"], ["run", 1]])
def test_the_very_class_drives_with_its_options(source):
    gains = []

    class Local(Careful):
        def __init__(self, gain: float = 0):
            gains.append(gain)

    modules = set(sys.modules)
    run = run_scenario(*source, planner=Local, planner_options={"gain": 2}, max_steps=100)
    assert (run.findings, set(gains)) == ((), {2.0})
    assert run.trace.states["step"].max() == 100
    assert not [name for name in sys.modules.keys() - modules if name.startswith("given")]


@pytest.mark.usefixtures("crash")
def test_a_planner_that_raises_is_a_finding_with_its_traceback():
    class Raising(Cruiser):
        def plan(self, seen):
            raise ZeroDivisionError

    run = run_scenario("scenario.yaml", planner=Raising)
    assert {finding.kind for finding in run.findings} == {"planner_failure"}
    assert "ZeroDivisionError" in run.printed[2]


@pytest.mark.usefixtures("crash")
def test_the_arrays_have_what_was_driven():
    trace = run_scenario("scenario.yaml", max_steps=10).trace
    rear = trace.of(2)
    assert trace.ids == (2, 4)
    assert rear["time"].tolist() == [step / 10 for step in range(11)]
    assert rear["x"] - rear["x"][0] == pytest.approx(18.76 * rear["time"], abs=0.02)
    assert rear["speed"] == pytest.approx(18.76)
    plan = trace.plans[(trace.plans["id"] == 2) & (trace.plans["step"] == 3)]
    assert np.interp(0.4, plan["time"], plan["x"]) == pytest.approx(rear["x"][4])
    assert trace.lights.size == 0
    with pytest.raises(ValueError, match="read-only"):
        trace.states["x"][0] = 0
    with pytest.raises(InputError, match="2, 4"):
        trace.of(3)


def test_the_arrays_have_pedestrians_and_lights(evita):
    trace = run_scenario(CROSSING, planner="cruiser", max_steps=45).trace
    walker = trace.of(101)
    assert (set(walker["kind"]), walker["is_av"].any()) == ({"pedestrian"}, False)
    assert walker["step"][0] >= 20
    yellow = trace.lights[trace.lights["colour"] == "yellow"]
    assert yellow["step"].min() == 40


def test_a_folder_is_read_as_the_commands_read_it(evita, night):
    results = read_results("night")
    rows, causes = evita("findings night --json").json, results.causes
    assert results.summary.digest == night["digest"]
    assert len(results.scenarios) == night["executed_scenarios"]
    assert [(one.scenario, one.step, one.signature) for one in results.findings] == [
        (row["scenario"], row["step"], row["signature"]) for row in rows
    ]
    assert [cause.id for cause in causes] == [cause["id"] for cause in night["causes"]]
    assert {one for cause in causes for one in cause.findings} == set(results.findings)

    worst = causes[0].worst
    states = results.trace(worst).of(worst.vehicles[0])
    there = states[states["step"] == worst.step]
    assert np.hypot(there["x"] - worst.x, there["y"] - worst.y) < 5


def test_a_trace_that_was_not_stored_is_driven_again(evita):
    traceless = "--scenarios 1 --set max_stored_traces=0"
    evita(f"campaign merge --config blind.yaml --workers 1 --out a {traceless}")
    assert np.array_equal(read_results("a").trace(1).states, run_scenario("a", 1).trace.states)


@pytest.mark.usefixtures("crash")
def test_logs_are_read_alike(evita):
    evita("export run --format bag --to bags")
    evita("analyze bags --workers 1 --out logs")
    results = read_results("logs")
    (finding,) = results.findings
    assert (finding.signature, Path(finding.file).is_file()) == (REAR_END, True)
    assert results.causes[0].findings == (finding,)
    assert np.array_equal(results.trace(finding).states, read_results("run").trace(1).states)
    with pytest.raises(InputError, match="incident"):
        run_scenario("logs", 1)


@pytest.mark.usefixtures("crash")
def test_someone_elses_code_runs_only_with_trust():
    Path("theirs.py").write_text("open('ran', 'w')")
    Path("scenario.yaml").write_text(
        Path("scenario.yaml").read_text().replace("cruiser", "theirs.py:Planner")
    )
    with pytest.raises(InputError, match="trust"):
        run_scenario("scenario.yaml")
    assert run_scenario("scenario.yaml", planner=Cruiser).findings
    assert not Path("ran").exists()


@pytest.mark.usefixtures("crash")
@pytest.mark.parametrize(
    ("source", "given", "word"),
    [
        (["run"], {}, "number"),
        (["run", 7], {}, "no scenario 7"),
        (["scenario.yaml", Cruiser], {}, "planner="),
        (["scenario.yaml"], {"planner": Cruiser()}, "a class"),
        (["scenario.yaml"], {"planner": dict}, "no method"),
        (["scenario.yaml"], {"max_step": 3}, "max_steps"),
        (["run", 1], {"sensing_range": 3}, "sensing_range"),
        (["absent.yaml"], {}, "absent.yaml"),
    ],
)
def test_bad_input_is_refused(source, given, word):
    with pytest.raises(InputError, match=word):
        run_scenario(*source, **given)


@pytest.mark.slow
def test_the_example_for_pytest_passes(tmp_path):
    shutil.copytree(share_folder() / "examples", tmp_path / "examples")
    command = [sys.executable, "-m", "pytest", "-q", "examples/test_idm_planner.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert "3 passed, 1 xfailed" in done.stdout, done.stdout
