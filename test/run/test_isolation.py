"""Each kind of faulty planner, in real worker processes."""

import math
import shlex
from pathlib import Path

import pytest

from evita_ros.config.settings import RunSettings
from evita_ros.maps.reading import find_map, read_map
from evita_ros.results.store import open_store
from evita_ros.results.trace_arrays import unpack_trace
from evita_ros.run.pool import open_pool
from run.running import FAULTY, PAIR, SETS, STRAIGHT, is_running, started, wait_until
from support import make_scenario, make_task

FAILURES = {
    "raises": ("raised ZeroDivisionError: no gap (planners.py, line", "in raises"),
    "moves_the_road": ("read-only", "in moves_the_road"),
    "spoils_its_plan": ("read-only", "in spoils_its_plan"),
    "exits": ("raised SystemExit: 4", "in exits"),
    "vanishes": ("ended its process with status 7", ""),
    "segfaults": ("died of signal 11, segmentation fault (planners.py, line", "in segfaults"),
    "hangs": ("gave no answer within 1.5 s (planner_timeout) (planners.py", "in hangs"),
    "gives_nan": ("must not hold NaN", "in gives_nan"),
    "gives_nothing": ("at least one state", "in gives_nothing"),
    "goes_back_in_time": ("times must rise", "in goes_back_in_time"),
    "gives_none": ("returned NoneType instead of a Plan", ""),
    "tells_the_date": ("times count from the scenario's start", ""),
    "counts_from_now": ("planned for 0.0 to 2.0 s when it was 0.5 s", ""),
    "stops_at_the_present": ("no further than the present", ""),
    "decides_nonsense": ("gave a decision with 'honk'", ""),
}
FAULTS = [
    "none",
    *FAILURES,
    "hangs_once",
    "is_killed_once",
    "hangs_in_reset",
    "hangs_in_close",
    "poisons_its_process",
]


class Audience:
    def __init__(self):
        self.seen = []

    def begin(self, vehicles, routes):
        self.seen.append("begin")

    def step(self, frame, leaving):
        self.seen.append(frame.step)

    def abandon(self, error):
        self.seen.append("abandon")


@pytest.fixture(scope="module")
def marks(tmp_path_factory):
    return tmp_path_factory.mktemp("marks") / "tries"


@pytest.fixture(scope="module")
def run(marks):
    options = {"faults": FAULTS, "marks": str(marks)}
    settings = RunSettings(
        planner=FAULTY, planner_options=options, planner_timeout=1.5, max_steps=8, keep_traces="all"
    )
    path = find_map("highway")
    with open_pool(read_map(path), settings, path) as pool:

        def run(fault, observer=None):
            marks.write_text("")
            speed = FAULTS.index(fault)
            tasks = [make_task(lane, 10, speed, goal=(20 + lane, 90)) for lane in (1, 2)]
            return pool.execute(make_scenario(*tasks), observer=observer)

        yield run


@pytest.mark.parametrize(
    "fault", [pytest.param(one, marks=[pytest.mark.slow] * (one == "hangs")) for one in FAILURES]
)
def test_a_fault_is_a_finding_with_its_cause_its_trace_and_what_was_printed(run, marks, fault):
    audience = Audience()
    result = run(fault, audience)
    (finding,) = result.outcome.findings
    first, second = result.outcome.drives
    words, frame = FAILURES[fault]
    assert (finding.kind, finding.step, finding.vehicles) == ("planner_failure", 5, (2,))
    assert words in finding.detail
    assert frame in second.traceback
    assert (first.ending, second.ending, first.traceback) == ("interrupted", "failed", "")
    assert result.logs[1] == "".join(f"before 1 {step}\nfrom C 1\n" for step in range(6))
    assert result.logs[2].endswith("before 2 4\nfrom C 2\nlast words\n")

    trace = unpack_trace(result.packed_trace, result.outcome.drives)
    assert [len(frame.plans) for frame in trace.frames] == [2] * 5 + [1]
    assert trace.frames[-1].plans[2].reason in finding.detail
    given_up = ["begin", *range(5), "abandon"] * (fault == "hangs")
    assert audience.seen == [*given_up, "begin", *range(6)]
    assert marks.read_text() == "xx" * (fault == "hangs")


def test_a_run_from_the_journal_is_the_run_that_was_driven(run):
    assert run("none").outcome.findings == ()
    crashed = run("segfaults")
    trace = unpack_trace(crashed.packed_trace, crashed.outcome.drives)
    start, speed = trace.frames[0].vehicles[2].box[:2], crashed.scenario.avs[2].speed
    driven = [math.dist(frame.vehicles[2].box[:2], start) for frame in trace.frames]
    assert driven == pytest.approx([step / 10 * speed for step in range(6)])


@pytest.mark.slow
def test_the_journal_holds_the_steps_before_anyone_set_off():
    options = {"faults": ["segfaults"]}
    settings = RunSettings(planner=FAULTY, planner_options=options, max_steps=9)
    tasks = [make_task(i, 10, 0, (20 + i, 90), start_step=at) for i, at in ((1, 2), (2, 4), (3, 7))]
    path = find_map("highway")
    with open_pool(read_map(path), settings, path) as pool:
        trace, outcome = pool.run(make_scenario(*tasks))
    assert [(f.kind, f.step, f.vehicles) for f in outcome.findings] == [
        ("planner_failure", 5, (2,))
    ]
    assert [drive.ending for drive in outcome.drives] == ["interrupted", "failed", "interrupted"]
    idle = [sum(plan.status == "idle" for plan in frame.plans.values()) for frame in trace.frames]
    assert idle == [3, 3, 2, 2, 1, 0]
    assert trace.logs[2] == "before 2 4\nfrom C 2\nlast words\n"


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["hangs_once", "is_killed_once"])
def test_what_the_machine_may_have_caused_is_tried_again(run, marks, fault):
    outcome = run(fault).outcome
    assert (outcome.findings, outcome.error, marks.read_text()) == ((), None, "xx")


@pytest.mark.slow
def test_reset_has_the_deadline_too(run):
    (finding,) = run("hangs_in_reset").outcome.findings
    assert (finding.step, finding.vehicles) == (0, (2,))


@pytest.mark.slow
def test_a_fault_in_close_is_an_error(run):
    assert "closed, the planner Faulty gave no answer" in run("hangs_in_close").outcome.error


def test_a_fault_does_not_reach_the_next_scenario(run):
    assert r"OSError: caf\udce9" in run("poisons_its_process").outcome.findings[0].detail
    assert run("none").outcome.findings == ()


@pytest.mark.slow
def test_a_campaign_goes_on_and_its_findings_say_how_to_replay_them(evita):
    faults = "--set 'planner_options.faults=[none, segfaults, none, raises]'"
    answer = evita(f"campaign highway --planner {FAULTY} {faults} {SETS} --scenarios 6 --json")
    summary, folder = answer.json, answer.json["folder"]
    assert (summary["executed_scenarios"], summary["errors"]) == (6, 0)
    assert "before" not in answer.err
    rows = [row for row in evita(f"findings {folder} --json").json if row["traceback"]]
    assert len(rows) == summary["findings_by_kind"]["planner_failure"] < 6
    crash = next(row for row in rows if "signal 11" in row["detail"])
    log = Path(folder, f"logs/{crash['scenario']}-av2.log").read_text()
    assert log.endswith(f"last words\n{crash['traceback']}")

    replayed = evita(f"{crash['replay'].removeprefix('evita ')} --json")
    assert replayed.json["reproduced"]
    assert "[av2] last words" in replayed.err
    mended = evita(f"replay {folder} {crash['scenario']} --planner {STRAIGHT} --debug --json").json
    assert mended["first_differing_step"] == 5
    assert "planner_failure" not in [row["kind"] for row in mended["findings"]]


@pytest.mark.slow
def test_nothing_outlives_a_killed_campaign(tmp_path):
    marks = tmp_path / "pids"
    marks.touch()
    options = ["faults=[hangs_with_the_lock_and_a_child]", f"marks={marks}"]
    sets = [f"--set=planner_options.{option}" for option in options]
    words = ["--planner", FAULTY, *sets, "--set=planner_timeout=3000", "--workers=1"]
    with started("campaign", *words, "--out", tmp_path / "out") as process:
        wait_until(marks.read_text, process)
        pids = marks.read_text().split()
        assert all(map(is_running, pids))
    wait_until(lambda: not any(map(is_running, pids)))


@pytest.mark.slow
def test_debug_stops_at_a_breakpoint_past_the_deadline_and_keeps_the_output_clean(tmp_path):
    (tmp_path / "pair.yaml").write_text(PAIR)
    source = Path(STRAIGHT.rpartition(":")[0]).read_text()
    stop = "if (self.id, seen.step) == (2, 3): breakpoint()"
    (tmp_path / "mine.py").write_text(source.replace("time.sleep(self.sleeps)", stop))
    line = "simulate pair.yaml --planner mine.py:Straight --set planner_options.says=hello"
    words = [*shlex.split(line), "--set=planner_timeout=0.01", "--debug", "--json"]
    with started(*words, cwd=tmp_path, stdin=-1) as process:
        out, err = process.communicate("!time.sleep(0.2)\np 1000 + seen.step\nc\n", timeout=300)
    assert (process.returncode, out[0], out[-2:]) == (0, "{", "}\n"), err
    assert '"total_findings": 0' in out
    assert all(words in err for words in ("1003", "hello 2 9", "from C 1"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("print('no weights'); exit(1)", "last printed: no weights"),
        ("import os; os.abort()", "signal 6"),
    ],
)
def test_a_planner_that_cannot_be_loaded_leaves_no_folder(evita, source, words):
    Path("mine.py").write_text(source)
    evita("campaign --planner mine.py:Mine --out night").assert_refused("cannot be loaded", words)
    assert not Path("night").exists()


def test_a_planner_that_draws_from_the_global_generator_repeats(evita):
    Path("pair.yaml").write_text(PAIR)
    evita(f"simulate pair.yaml --planner {STRAIGHT.replace('Straight', 'Moody')} --out one")
    assert evita("replay one 1 --debug --json").json["reproduced"]
    with open_store(Path("one")) as store:
        first, second = store.record(1).outcome.drives
    assert first.distance != second.distance
