"""What counts against a planner. The road runs along +x, and the AV starts at x = 20."""

import math
from dataclasses import replace

import pytest
from pydantic import ValidationError

from evita_ros.analysis.monitor import analyse
from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.config.settings import RunSettings
from evita_ros.core.agents import AgentSpec
from evita_ros.core.agents.parked import Parked
from evita_ros.core.agents.recorded import RecordedTrajectory
from evita_ros.core.agents.walker import Walker
from evita_ros.core.scenario import Scenario
from evita_ros.planners.loading import LoadedPlanner
from evita_ros.report.clip import clip_data
from evita_ros.results.record import Record
from evita_ros.results.summary import Tally
from evita_ros.search.contract import Attempts
from evita_ros.simulation.drivers import Drivers
from evita_ros.simulation.loop import drive, simulate
from evita_ros.topics import decoding, table
from evita_ros.triage.explanation import explain
from evita_ros.triage.rss.settings import RssSettings
from support import (
    Cruiser,
    line,
    make_lane,
    make_road,
    make_scenario,
    make_state,
    make_task,
    straight_road,
)
from telling import told

ROAD = straight_road()


def run(*others, planner=Cruiser, speed=13, **given):
    av = AgentSpec(behaviour=make_task(speed=speed))
    scenario = Scenario(agents={1: av, **dict(enumerate(others, 101))})
    settings = RunSettings(**given)
    trace = drive(ROAD, scenario, planner, settings)
    return trace, analyse(ROAD, trace, settings)


def kinds(outcome):
    return [one.kind for one in outcome.findings], [one.kind for one in outcome.excused]


def replayed(x, y, speed):
    states = (make_state(101, x + speed * step / 10, y, speed=speed) for step in range(100))
    return AgentSpec(behaviour=RecordedTrajectory(tuple(states)))


def walker(y, start_step, speed=1.5):
    points = (75.0, y), (75.0, 10.0)
    return AgentSpec(behaviour=Walker(points=points, speed=speed, start_step=start_step))


COUNTED, EXCUSED = (["collision"], []), ([], ["collision"])


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        (replayed(60, 0, 3), COUNTED),
        (replayed(0, 0, 20), EXCUSED),
        # The front reaches the walker after 4.04 s, and it takes 3.9 m and 14.1 m to stop: 1.4 s.
        (walker(-3, 23), COUNTED),
        (walker(-1.5, 30), EXCUSED),
        (replayed(60, 2.1, 3), (["near_miss"], [])),
        (replayed(0, 2.1, 25), ([], ["near_miss"])),
    ],
)
def test_only_what_braking_could_have_avoided_counts(other, expected):
    assert kinds(run(other)[1]) == expected


@pytest.mark.parametrize(
    ("other", "step", "is_forced"),
    [
        # From 13 m/s, a reaction and a stop at 4 m/s² take 25 m. The front is at 22.5 + 1.3 * step.
        (walker(-2, 25), 27, True),  # 19.8 m away as it sets out
        (walker(-3, 15), 27, False),  # 32.8 m
        (walker(-2, 90), 27, False),  # it only stands by
        (replayed(60, 0, 3), 22, False),  # which was there to be seen all along
        (replayed(0, 0, 20), 10, False),  # from behind
    ],
)
def test_harsh_braking_counts_unless_no_gentler_would_have_done(other, step, is_forced):
    class Brakes(Cruiser):
        def acceleration(self, observation):
            return -8.0 * (observation.step >= step)

    counted, excused = kinds(run(other, planner=Brakes, max_steps=step + 6)[1])
    assert ("harsh_braking" in counted, "harsh_braking" in excused) == (not is_forced, is_forced)


@pytest.mark.parametrize(
    ("ahead", "step", "is_forced"),
    [
        (make_task(s=48, speed=0), 1, True),  # 23.5 m between them, where 4 m/s² takes 25
        (make_task(s=60, speed=0), 12, False),  # it had the time
        (make_task(2, s=48, speed=0), 1, False),  # in the next lane
    ],
)
def test_another_av_excuses_harsh_braking_by_its_start_alone(ahead, step, is_forced):
    class Brakes(Cruiser):
        def acceleration(self, observation):
            return -8.0 * (observation.step >= step)

    outcome = run(AgentSpec(behaviour=ahead), planner=Brakes, max_steps=step + 6)[1]
    counted, excused = kinds(outcome)
    assert ("harsh_braking" in counted, "harsh_braking" in excused) == (not is_forced, is_forced)


def test_a_planner_whose_every_run_ends_in_an_excused_collision_passes_no_gate():
    tally, outcome = Tally(folder="", map_name="", planner="p"), run(replayed(0, 0, 20))[1]
    run_of = {"scenario": make_scenario(make_task()), "attempts": Attempts(), "fitness": None}
    for number in range(10):
        tally.add(Record(id=number, outcome=outcome, **run_of))
    assert [gap.waiver for gap in tally.summary("finished", 0).gaps()] == ["not_judged:arrivals"]


def test_one_that_is_speeding_or_in_the_oncoming_lane_has_no_excuse():
    scenario = Scenario(
        agents={1: AgentSpec(behaviour=make_task(speed=13)), 101: replayed(0, 0, 20)}
    )
    trace, oncoming = (
        drive(ROAD, scenario, Cruiser, RunSettings()),
        make_lane(1, line((300, 0), (-9, 0))),
    )
    for road in (straight_road(speed_limit=10.0), make_road(oncoming)):
        assert "collision" in kinds(analyse(road, trace, RunSettings()))[0]


def test_nothing_is_judged_if_no_vehicle_is_under_test():
    assert "collision" in run(untested_vehicles=[1], max_steps=9)[1].not_judged


def test_an_explanation_that_blames_a_walker_says_why_the_collision_counts():
    trace, outcome = run(walker(-3, 23))
    told_of = explain(ROAD, trace, outcome, outcome.findings[0], RssSettings())
    assert (told_of.blamed, "avoided it by braking" in told_of.responsibility[-1]) == ((101,), True)


def test_in_a_log_every_collision_counts():
    trace, _ = run(replayed(0, 0, 20))
    assert kinds(analyse(ROAD, trace, AnalysisSettings())) == COUNTED


def test_a_collision_of_two_vehicles_under_test_always_counts():
    scenario, settings = make_scenario(make_task(s=5, speed=20), make_task(s=12)), RunSettings()
    assert kinds(analyse(ROAD, drive(ROAD, scenario, Cruiser, settings), settings)) == COUNTED


@pytest.mark.parametrize(("tested", "expected"), [("behind", COUNTED), ("ahead", EXCUSED)])
def test_the_vehicles_of_other_planners_are_traffic(tested, expected):
    settings = RunSettings(planner="behind=reference,ahead=reference", under_test=[tested])
    scenario = make_scenario(make_task(s=5, speed=20), make_task(s=45, speed=5))
    planners = {1: LoadedPlanner("behind", Cruiser), 2: LoadedPlanner("ahead", Cruiser)}
    trace = simulate(ROAD, scenario, Drivers(planners), settings)
    assert kinds(analyse(ROAD, trace, settings)) == expected

    announced = next(
        post for post in told(trace, settings=settings) if post.topic is table.SCENARIO
    )
    nameless = replace(trace, drives=tuple(replace(one, planner="") for one in trace.drives))
    heard = decoding.info_of(announced.message).thresholds({})
    assert kinds(analyse(ROAD, nameless, heard)) == expected


def test_a_finding_of_an_untested_vehicle_alone_does_not_count():
    class Brakes(Cruiser):
        def acceleration(self, observation):
            return -8.0

    outcome = run(planner=Brakes, max_steps=20, untested_vehicles="1")[1]
    assert kinds(outcome) == ([], ["harsh_braking"])


def test_only_a_planner_that_drives_can_be_under_test():
    with pytest.raises(ValidationError, match="did you mean reference"):
        RunSettings(under_test="referense")


class Trusting(Cruiser):
    """Brakes for any pedestrian that it sees on the way to its lane."""

    def acceleration(self, observation):
        ego = observation.ego
        is_crossing = (
            s.kind == "pedestrian" and s.speed and s.x > ego.x for s in observation.others
        )
        return -3.9 if any(is_crossing) else 0.0


class Careful(Trusting):
    """Also passes a truck at a speed from which it can stop at once."""

    def acceleration(self, observation):
        ego = observation.ego
        is_near = (s.kind == "truck" and -5 < s.x - ego.x < 35 for s in observation.others)
        return -3.9 if any(is_near) and ego.speed > 3 else super().acceleration(observation)


TRUCK = AgentSpec(behaviour=Parked(x=70.5, y=-3, heading=0), type="truck")


def test_a_planner_that_trusts_its_sensors_fails_behind_a_parked_truck():
    given = {"max_steps": 70, "occlusion": True}
    scene = TRUCK, walker(-4.2, 15)
    trace, outcome = run(*scene, planner=Trusting, **given)
    assert kinds(outcome) == COUNTED
    assert kinds(run(*scene, planner=Careful, **given)[1]) == ([], [])
    assert kinds(run(*scene, planner=Trusting, max_steps=70)[1]) == ([], [])

    told_of = explain(ROAD, trace, outcome, outcome.findings[0], RssSettings()).chain[-1]
    assert "did not see pedestrian 102" in told_of
    assert "behind truck 101" in told_of
    users = {one["id"]: one for one in clip_data(trace, outcome, outcome.findings[0])["users"]}
    assert (users[101]["unseen"], 20 in users[102]["unseen"]) == ([], True)
    assert math.isclose(trace.states_of(102)[20].y, -3.45)
