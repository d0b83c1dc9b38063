"""A planner class under another interpreter, which has numpy and nothing of ours."""

import ast
import copyreg
import json
import os
import signal
import sys
import venv
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from evita_ros import InputError, Settings
from evita_ros.config.settings import load_settings, with_planner_changes
from evita_ros.config.trust import UntrustedError, code_in
from evita_ros.metamorphic.driving.seeding import with_seeds
from evita_ros.planners.loading import load_planner
from evita_ros.planners.remote.environment import environment_for
from evita_ros.planners.remote.interpreter import OLDEST_PYTHON, interpreter_at
from evita_ros.run.execution import run_scenario
from evita_ros.run.pool import open_pool
from evita_ros.run.single import open_scenario
from evita_ros.share import share_folder
from run.running import FAULTY, FILE, PAIR, SETS, STRAIGHT, is_running, started, wait_until

EXAMPLE = f"{share_folder()}/examples/idm_planner.py:IdmPlanner"
MINE = """\
import copy, dataclasses, enum, json, os, pathlib, sys, threading
import numpy as np
from evita_ros import *names*

class Mode(enum.Enum):
    CALM = "calm"

@dataclasses.dataclass
class Gains:
    p: float

class Probe:
    def __init__(
        self, does: str = "", gap=2, out: pathlib.Path | None = None, weights: list[float] = (),
        mode: Mode = None, gains: Gains = None, modes: list[Mode] = (),
    ):
        self.does, self.out, self.options = does, out, (gap, weights, mode, gains)

    def reset(self, mission):
        road, lane = mission.road, mission.road.lanes[1]
        path = mission.path([1])
        self.out.write_text(repr(eval(self.does, globals() | locals())))

    def plan(self, seen):
        ego = seen.ego
        return Plan(times=[seen.time], x=[ego.x], y=[ego.y], heading=[0], speed=[0])

def in_a_fork(query):
    if not (pid := os.fork()):
        try:
            query()
        finally:
            os._exit(sys.exc_info()[0] is RuntimeError)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])

def in_threads(query):
    from concurrent.futures import ThreadPoolExecutor
    with ThreadPoolExecutor(4) as threads:
        return list(threads.map(query, range(40)))
""".replace("*names*", "Decision, LanePosition, Plan, ReferencePath, RoadMap, Snapshot")


def bare_environment(folder):
    venv.create(folder, symlinks=True)
    return str(folder / "bin/python")


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    folder = tmp_path_factory.mktemp("only numpy")
    found = bare_environment(folder)
    for ours in Path(np.__file__).parents[1].glob("numpy*"):
        (next(folder.glob("lib/*/site-packages")) / ours.name).symlink_to(ours)
    return found


@pytest.fixture(scope="module")
def guest(python):
    """One process for all tests that drive in this one."""
    return interpreter_at(python)


@pytest.fixture(autouse=True)
def pair(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("mine.py").write_text(MINE)
    Path("pair.yaml").write_text(PAIR)
    return open_scenario(Path("pair.yaml"), {})[0]


def settings_of(planner, python=None, **options):
    return Settings(planner=planner, planner_python=python, planner_options=options, max_steps=10)


def probed(pair, python, does, **options):
    """What `does` gives in a planner's `reset`, or the traceback."""
    settings = settings_of("mine.py:Probe", python, does=does, out=f"{Path.cwd()}/out", **options)
    trace, _ = run_scenario(pair.road, pair.scenario, settings)
    return trace.drives[0].traceback or Path("out").read_text()


@pytest.mark.parametrize("planner", [EXAMPLE, f"{FILE}:Moody"])
def test_it_drives_to_the_last_bit_as_at_home(pair, python, guest, planner):
    home, there = (
        run_scenario(pair.road, pair.scenario, settings_of(planner, each))[1]
        for each in (None, python)
    )
    assert [drive.ending for drive in there.drives] == ["timed_out"] * 2
    assert there.digest() == home.digest()


@pytest.mark.parametrize(
    "does",
    [
        "lane.centre.tolist(), lane.centre.flags.writeable, lane.length, lane.successors",
        "lane.stop_lines, lane.speed_limit, sorted(road.lanes), mission.route, mission.start",
        "road.locate(*lane.centre[1], heading=0.0), path.s_of(LanePosition(1, np.float32(3)))",
        "[(a.tolist(), a.flags.writeable) for a in path.poses(np.arange(6.0)[::2], d=[0, 1, 2])]",
        "path.steer(dataclasses.replace(mission.start, y=1.0), range(3), within=9)[1].tolist()",
        "isinstance(road, RoadMap), isinstance(path, ReferencePath), hasattr(road, 'nothing')",
        "path is mission.path((1,)), lane is road.lanes[1], copy.deepcopy(mission).seed",
        "in_threads(lambda s: path.project(float(s), 1.0))",
    ],
)
def test_the_map_answers_as_at_home(pair, python, guest, does):
    there = probed(pair, python, does)
    assert "Traceback" not in there
    assert there == probed(pair, None, does)


def test_an_error_passes_whatever_else_has_been_told_to_pickle(pair, python, guest, monkeypatch):
    monkeypatch.setitem(copyreg.dispatch_table, AttributeError, lambda _: (print, (np.ufunc,)))
    assert probed(pair, python, "hasattr(road, 'nothing')") == "False"


def test_what_cannot_be_had_there_is_refused(pair, python, guest):
    assert "TypeError: under planner_python, a Polygon" in probed(pair, python, "lane.outline")
    assert "ImportError: evita_ros.api" in probed(pair, python, "__import__('evita_ros.api')")
    assert "ValueError: within is 0" in probed(pair, python, "path.steer(mission.start, [1], 0)")
    assert probed(pair, python, "in_a_fork(lambda: path.project(0.0, 0.0))") == "1"


def test_nothing_else_of_ours_is_there_and_what_is_suits_the_oldest_python(pair, python, guest):
    assert "ModuleNotFoundError" in probed(pair, python, "__import__('apollo_bridge')")
    files = "[m.__file__ for n, m in sys.modules.items() if 'evita_ros' in n and m.__spec__]"
    for file in ast.literal_eval(probed(pair, python, files)):
        tree = ast.parse(Path(file).read_text(), feature_version=OLDEST_PYTHON)
        imports = (node for node in tree.body if isinstance(node, ast.ImportFrom))
        assert "Self" not in {alias.name for node in imports for alias in node.names}, file


def test_options_are_converted_as_at_home(pair, python, guest):
    options = {"gap": "1.5", "weights": "[1, 2]", "mode": "calm", "gains": {"p": 2.0}}
    expected = "(1.5, [1.0, 2.0], <Mode.CALM: 'calm'>, Gains(p=2.0))"
    assert probed(pair, python, "self.options", **options) == expected
    for key, value in {"gap": "wide", "mode": "wild", "modes": ["calm"], "gaps": 1}.items():
        with pytest.raises(InputError, match=f"planner_options: .*{key}"):
            probed(pair, python, "", **{key: value})


@pytest.mark.parametrize(
    "fault", ["raises", "exits", "gives_none", "gives_nan", "decides_nonsense"]
)
def test_a_fault_is_the_same_finding_as_at_home(pair, python, guest, fault):
    home, there = (
        run_scenario(pair.road, pair.scenario, settings_of(FAULTY, each, faults=[fault]))[1]
        for each in (None, python)
    )
    assert [finding.kind for finding in there.findings] == ["planner_failure"]
    assert there.findings == home.findings
    assert there.drives[1].traceback.split("\n")[:3] == home.drives[1].traceback.split("\n")[:3]


def test_home_forgets_the_maps_that_the_guest_has_let_go(pair, python, guest):
    roads = [replace(pair.road) for _ in range(2)]
    for road in roads:
        run_scenario(road, pair.scenario, settings_of(STRAIGHT, python))
    assert [id(road) in guest._channel.lent for road in roads] == [False, True]


def test_what_keeps_it_from_loading_is_named(tmp_path, python, guest):
    old = tmp_path / "old"
    old.write_text(
        f'#!/bin/sh\nshift 2; program=$1; shift\nexec "{python}" -c '
        '"import sys; sys.version_info = 3, 9, 18\n$program" "$@"\n'
    )
    old.chmod(0o755)
    Path("needy.py").write_text("import shapely\n")
    for interpreter, planner, words in [
        ("no/python", STRAIGHT, "No such file"),
        (tmp_path, STRAIGHT, "is a folder"),
        ("./mine.py", STRAIGHT, "Permission denied"),
        ("false", STRAIGHT, "no Python.*status 1"),
        (old, STRAIGHT, "Python 3.9.*3.10"),
        (bare_environment(tmp_path / "bare"), STRAIGHT, "cannot import numpy"),
        (python, "needy.py:Mine", "only numpy.*'shapely' .needy.py, line 1"),
        (python, "mine.py:Other", "no class Other; it has Probe"),
    ]:
        with pytest.raises(InputError, match=words):
            load_planner(settings_of(planner, interpreter).planners[0])


def test_our_environment_stays_at_home(monkeypatch):
    monkeypatch.setattr(sys, "prefix", "/ours")
    monkeypatch.setenv("PATH", "/ours/bin:/usr/bin")
    monkeypatch.setenv("LD_LIBRARY_PATH", "/ours/lib/ros_rclpy.libs:/cuda")
    for name in ("PYTHONPATH", "VIRTUAL_ENV", "_ROS_WHEELS_BOOTSTRAP_COMPLETE", "LICENCE"):
        monkeypatch.setenv(name, "1")
    there = environment_for("/theirs/bin/python")
    assert (there["PATH"], there["LD_LIBRARY_PATH"]) == ("/theirs/bin:/usr/bin", "/cuda")
    assert {"PYTHONPATH", "VIRTUAL_ENV", "_ROS_WHEELS_BOOTSTRAP_COMPLETE"}.isdisjoint(there)
    assert there["LICENCE"] == "1"


def test_each_class_of_a_mixed_fleet_gets_its_own(tmp_path):
    (tmp_path / "conf/env").mkdir(parents=True)
    (tmp_path / "conf/env/python").symlink_to(sys.executable)
    fleet = {"planner": "reference,a=m:A,b=m:B", "planner_python": ["/all", "b=env/python"]}
    (tmp_path / "conf/a.yaml").write_text(json.dumps(fleet))
    settings = load_settings(tmp_path / "conf/a.yaml", {})
    own = f"{tmp_path}/conf/env/python"
    assert [choice.python for choice in settings.planners] == [None, "/all", own]
    assert [code.text for code in code_in(settings) if code.role == "planner_python"] == [
        "/all",
        own,
    ]
    assert "planner_python" not in settings.essentials()
    assert not with_planner_changes(fleet, {"planner": "reference"})["planner_python"]
    reseeded = with_seeds(settings, {}).planners[2]
    assert (reseeded.python, json.loads(reseeded.options["choice"])[-1]) == (None, own)


@pytest.mark.parametrize(
    ("planner", "given"),
    [("reference", "/p"), ("m:A,ros", "ros=/p"), ("m:A", "B=/p"), ("m:A", "/p,/q"), ("m:A", "A=")],
)
def test_one_that_no_class_would_get_is_refused(planner, given):
    with pytest.raises(InputError, match="planner_python"):
        load_settings(None, {"planner": planner, "planner_python": given})


def test_one_that_a_scenario_file_names_needs_trust():
    named = f"planner: '{STRAIGHT}', planner_python: env/python"
    Path("sent.yaml").write_text(PAIR.replace("max_steps: 10", named))
    with pytest.raises(UntrustedError, match=r"planner_python: /.*env/python"):
        open_scenario(Path("sent.yaml"), {"planner": STRAIGHT})
    open_scenario(Path("sent.yaml"), {"planner": STRAIGHT, "planner_python": "env/python"})


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("segfaults", "signal 11, segmentation fault (planners.py"),
        ("vanishes", "status 7"),
        ("hangs_with_the_lock_and_a_child", "(planner_timeout) (planners.py"),
        ("is_killed_once", None),
    ],
)
def test_a_worker_shares_its_guests_fate(pair, python, tmp_path, fault, words):
    settings = settings_of(FAULTY, python, faults=[fault], marks=str(tmp_path / "marks"))
    settings = settings.model_copy(update={"planner_timeout": 1.0})
    with open_pool(pair.road, settings, None) as pool:
        trace, outcome = pool.run(pair.scenario)
    failures = [each for each in outcome.findings if each.kind == "planner_failure"]
    assert [(each.step, words in each.detail) for each in failures] == [(5, True)] * bool(words)
    assert "before 2 4\nfrom C 2\nlast words\n" in trace.logs[2]


@pytest.mark.slow
def test_a_campaign_resumes_and_replays_and_elsewhere_needs_trust(evita, python, monkeypatch):
    line = f"campaign merge --planner {EXAMPLE} {SETS} --workers 1 --json"
    home = evita(f"{line} --scenarios 6 --out home").json
    assert evita(f"{line} --scenarios 3 --out there --planner-python '{python}'").status == 0
    there = evita("campaign --resume --out there --scenarios 6 --workers 1 --json").json
    assert there["digest"] == home["digest"]
    assert evita(f"replay home 2 --planner-python '{python}'").status == 0
    monkeypatch.setenv("XDG_STATE_HOME", str(Path("another user").absolute()))
    refused = evita(f"replay there 2 --planner {EXAMPLE}")
    assert (refused.status, f"planner_python: {python}" in refused.err) == (2, True)


@pytest.mark.slow
def test_no_process_outlives_a_killed_command(python, tmp_path):
    marks = tmp_path / "marks"
    options = {"faults": ["hangs_with_the_lock_and_a_child"], "marks": str(marks)}
    Path("a.yaml").write_text(json.dumps({"planner_options": options, "planner_timeout": 200}))
    words = "--planner", FAULTY, "--planner-python", python, "--config", "a.yaml"
    with started("simulate", "pair.yaml", *words) as command:
        wait_until(lambda: marks.exists() and marks.read_text(), command)
        os.kill(command.pid, signal.SIGKILL)
    wait_until(lambda: not any(map(is_running, marks.read_text().split())))
