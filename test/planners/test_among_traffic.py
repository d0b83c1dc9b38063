import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from evita_ros import Settings
from evita_ros.core.agents import AgentSpec
from evita_ros.core.agents.recorded import RecordedTrajectory
from evita_ros.core.agents.walker import Walker
from evita_ros.core.traffic.starts import draw_humans
from evita_ros.maps.reading import find_map, read_map
from evita_ros.search.placement import Placer
from humans import among, human, least_gap, order_through, parked, path_of, street
from support import make_scenario, make_task, straight_road

IdmPlanner = runpy.run_path(Path(__file__).parents[2] / "examples/idm_planner.py")["IdmPlanner"]
AV = make_task(1, 20, 10, (1, 250))


@pytest.fixture(scope="module")
def town():
    return read_map(find_map("town"))


def assert_clean(outcome):
    assert outcome.findings == ()
    assert {drive.ending for drive in outcome.drives} == {"arrived"}


@pytest.mark.parametrize(
    "road", [street(), straight_road(speed_limit=13.9)], ids=["two-way", "two lanes"]
)
@pytest.mark.parametrize(
    ("slow", "room"),
    [
        (parked(90, -1.2), 0.7),
        (parked(90, 0, "bus"), 0.7),
        (parked(90, 0.2, "obstacle"), 0.7),
        (human(s=70, speed=4.0, kind="bicycle"), 1.0),
    ],
)
def test_it_gets_past_what_is_parked_and_a_cyclist(run, road, slow, room):
    trace, outcome = run(road, among(AV, slow), max_steps=380)
    assert_clean(outcome)
    assert least_gap(trace, 1, 2) > room


@pytest.mark.parametrize("s", [110, 150, 180])
def test_it_lets_oncoming_traffic_through_first(run, s):
    trace, outcome = run(street(), among(AV, parked(90, -1.0), human(2, s, 13.0)))
    assert_clean(outcome)
    assert min(state.speed for state in path_of(trace, 3)) > 12


def test_it_stays_behind_where_the_road_has_no_room(run):
    trace, outcome = run(straight_road(1), among(AV, parked(90, -1.0)), max_steps=200)
    assert outcome.findings == ()
    assert path_of(trace, 1)[-1].x < 85


@pytest.mark.parametrize("start_step", [5, 20, 30])
def test_it_brakes_for_a_pedestrian_off_a_crosswalk(run, start_step):
    walker = Walker(points=((80, -3), (80, 8)), speed=1.3, start_step=start_step)
    trace, outcome = run(street(), among(AV, walker))
    assert {finding.kind for finding in outcome.findings} <= {"harsh_braking"}
    assert outcome.drives[0].ending == "arrived"
    assert least_gap(trace, 1, 2) > 0.8


@pytest.mark.parametrize(("kind", "s", "speed"), [("bicycle", 55, 5.0), ("truck", 15, 11.0)])
def test_it_gives_way_at_a_yield_sign(run, town, kind, s, speed):
    other = human(45, s, speed, (3, 40), kind)
    trace, outcome = run(town, among(make_task(47, 40, 9, (46, 40)), other))
    assert order_through(trace, 120, 120) == [2, 1]
    assert_clean(outcome)


def test_in_a_crowded_town_it_hits_nobody(run, town):
    settings, rng = Settings(min_vehicles=3, max_vehicles=3), np.random.default_rng(0)
    alone = make_scenario(*Placer(town, settings).new_avs(rng))
    humans = draw_humans(town, alone, settings, rng, dict.fromkeys(range(11, 41), "vehicle"))
    _, outcome = run(town, replace(alone, agents=alone.agents | humans))
    assert outcome.findings == ()


def test_it_does_not_take_a_scripted_av_for_traffic(run):
    """Or the others would plan otherwise once an explanation has replaced that AV."""
    waiting = make_task(1, 90, 0, (1, 280), start_step=900, offset=-0.8)
    trace, _ = run(street(), among(AV, waiting), max_steps=150)
    scripted = RecordedTrajectory(tuple(path_of(trace, 2)))
    assert path_of(run(street(), among(AV, scripted), max_steps=150)[0], 1) == path_of(trace, 1)


def frenetix():
    pytest.importorskip("frenetix", reason="the extra frenetix is not installed")
    from evita_ros.planners.frenetix.planner import FrenetixPlanner

    return FrenetixPlanner()


@pytest.mark.parametrize("new_planner", [IdmPlanner, frenetix])
@pytest.mark.parametrize(
    "other",
    [
        parked(80, 0, "bus"),
        parked(80, 0, "obstacle"),
        human(s=60, speed=2.0, kind="bicycle", eagerness=0.4),
        Walker(points=((80, 0),), speed=1.0),
    ],
)
def test_the_other_planners_see_every_kind(run, new_planner, other):
    road = straight_road(1, speed_limit=10.0)
    trace, _ = run(road, among(AV, other), {1: new_planner()}, max_steps=90)
    assert least_gap(trace, 1, 2) > 0


@pytest.mark.parametrize(("kind", "pull", "top"), [("truck", 1.3, 30.0), ("bus", 1.2, 23.6)])
def test_it_keeps_to_the_limits_of_a_truck_or_a_bus(run, kind, pull, top):
    heavy = AgentSpec(behaviour=make_task(1, 20, 19, (1, 480)), type=kind)
    trace, outcome = run(straight_road(1, 500.0, speed_limit=30.0), among(heavy), max_steps=250)
    assert_clean(outcome)
    assert outcome.drives[0].clamped_steps == 0
    assert 0.7 * pull < max(state.acceleration for state in path_of(trace, 1)) <= pull
    assert max(state.speed for state in path_of(trace, 1)) == pytest.approx(top, rel=0.03)
