"""A moment of an analysed log as a scenario."""

import math
import shutil
from dataclasses import replace

import pytest

from evita_ros.core.agents.human import Human
from evita_ros.core.agents.parked import Parked
from evita_ros.core.agents.recorded import RecordedTrajectory
from evita_ros.core.road import LanePosition
from evita_ros.errors import InputError
from evita_ros.export.formats import export
from evita_ros.logs.batch import analyse_logs
from evita_ros.logs.incident.cutting import Doubt, cut
from evita_ros.logs.incident.moment import moment_of
from evita_ros.logs.incident.replays import replays_of
from evita_ros.logs.settings import load_log_settings
from evita_ros.planners.reference.planner import ReferencePlanner
from evita_ros.results.store import open_store
from evita_ros.run.single import simulate
from evita_ros.simulation.loop import drive
from evita_ros.simulation.settings import SimulationSettings
from maps.samples import written
from support import make_frame, make_state
from towns import BORREGAS

SCENARIO = """\
map: town
settings: {max_steps: 70, speeding_factor: 1.5}
lights: {green_steps: 10}
vehicles:
  - {start: {lane: 13, s: 10}, speed: 6, goal: {lane: 2, s: 60}}
  - {start: {lane: 14, s: 5}, speed: 6, goal: {lane: 14, s: 50}}
humans: [{type: bus, start: {lane: 7, s: 10}, speed: 4, goal: {lane: 7, s: 75}}]
parked: [{type: truck, at: {lane: 13, s: 60, offset: -5}}]
"""


def analysed(logs, folder, road=None):
    analyse_logs([logs], road, load_log_settings(None, {}), folder, merge=True, workers=1)
    return folder


def moment_in(folder, number=None, at=None, signature=None, log=None):
    with open_store(folder) as store:
        return moment_of(store, number, at, signature, log)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """With a run, its bag and its records, and the analysed bag."""
    home = tmp_path_factory.mktemp("incident")
    simulate(written(home / "a.yaml", SCENARIO), {}, home / "run")
    with open_store(home / "run") as store:
        for file_format in ("bag", "record"):
            export(store, file_format, home / file_format, [1], everything=False)
    analysed(home / "bag", home / "results")
    return home


@pytest.fixture(scope="module")
def moment(home):
    return moment_in(home / "results", at="3s")


def test_driven_again_it_stays_close_to_the_bag(moment):
    found = cut(moment, (), 20, 20)
    assert (found.steps, found.caveats) == (range(10, 51), ())
    assert moment.settings["speeding_factor"] == 1.5
    agents = found.scenario.agents
    assert (agents[102].type, type(agents[102].behaviour)) == ("truck", Parked)
    assert agents[1].behaviour.goal.lane == 2
    assert agents[2].behaviour.goal == LanePosition(14, pytest.approx(50, abs=1.5))
    trace = drive(moment.road, found.scenario, ReferencePlanner, SimulationSettings(max_steps=40))
    for ours, theirs in zip(trace.frames, moment.trace.frames[10:51], strict=True):
        assert ours.lights == theirs.lights
        assert ours.everyone.keys() >= theirs.everyone.keys()
        for i, state in theirs.everyone.items():
            assert state.kind == ours.everyone[i].kind
            # An AV that was speeding up begins again with no acceleration.
            most = 0.01 + (0.08 * ours.step if i in ours.vehicles else 0)
            assert math.dist(state.box[:2], ours.everyone[i].box[:2]) < most


def test_whoever_is_asked_for_is_an_av_and_the_others_replay_or_react(moment):
    replaying = cut(moment, [101], 20, 20).scenario
    assert (list(replaying.avs), replaying.agents[101].type) == ([101], "bus")
    assert list(replaying.behaviours(RecordedTrajectory)) == [1, 2]
    reacting = cut(moment, [1], 20, 20, reacting=True).scenario
    assert list(reacting.behaviours(Human)) == [2, 101]


def test_a_utc_time_is_the_same_moment(home, moment):
    assert moment_in(home / "results", at=moment.drive.utc_at(30)).step == 30


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ({}, "has no finding"),
        ({"number": 7, "at": "1"}, "no drive 7"),
        ({"at": "99"}, "lasts 7.0 s"),
        ({"at": "nan"}, "lasts 7.0 s"),
        ({"at": "1:30"}, "expected seconds"),
        ({"signature": "collision"}, "no such failure"),
        ({"at": "1", "signature": "collision"}, "one of them"),
    ],
)
def test_a_moment_that_is_not_there_is_refused(home, asked, cause):
    with pytest.raises(InputError, match=cause):
        moment_in(home / "results", **asked)


@pytest.mark.parametrize(("vehicle", "cause"), [(102, "off the lanes"), (9, "no motor vehicle 9")])
def test_a_vehicle_that_cannot_be_an_av_is_refused(moment, vehicle, cause):
    with pytest.raises(InputError, match=cause):
        cut(moment, [vehicle], 20, 20)


def test_it_needs_a_map_and_the_logs(home, tmp_path):
    with pytest.raises(InputError, match="no map"):
        moment_in(analysed(home / "record", tmp_path / "bare"), at="1")
    copy = shutil.copytree(home / "bag", tmp_path / "bag")
    folder = analysed(copy, tmp_path / "moved")
    shutil.rmtree(copy)
    with pytest.raises(InputError, match="no longer there"):
        moment_in(folder, at="1")


def test_a_short_dropout_is_bridged_and_after_a_long_one_it_is_another():
    def frame(step):
        seen = {7: make_state(7, step, 9, speed=10)} if step in (0, 4, 20, 21) else {}
        return replace(make_frame(step, make_state(1)), others=seen)

    found = replays_of(list(map(frame, range(22))), range(24), {1}, has_ended=True)
    ways = [(b.first_step, [s.x for s in b.states]) for b in (a.behaviour for a in found.values())]
    assert ways == [(0, [0, 1, 2, 3, 4]), (20, [20, 21, 22, 23])]


@pytest.mark.slow
def test_a_real_finding_starts_when_both_are_there_with_their_routes_ends(real_data, tmp_path):
    logs, road = real_data / "apollo/runs/left_turn_lockstep", str(real_data / BORREGAS)
    moment = moment_in(analysed(logs, tmp_path / "results", road), signature="harsh_braking")
    found = cut(moment, (), 50, 100)
    assert (moment.step, found.steps.start) == (100, 62)
    assert Doubt.MOVED_START in {caveat.code for caveat in found.caveats}
    goals = {
        i: (moment.road.source_ids[av.goal.lane], av.goal.s) for i, av in found.scenario.avs.items()
    }
    assert goals == {1: ("lane_24", 20), 2: ("lane_19", 20)}
