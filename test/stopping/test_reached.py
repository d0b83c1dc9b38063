"""Runs that are laid out by hand, so that every gap can be worked out."""

import math
from dataclasses import replace

import numpy as np
import pytest

from evita_ros.analysis.coverage.reached import reached_in
from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.core.geometry import arc_lengths
from evita_ros.core.junctions import with_junctions
from evita_ros.core.trace import Drive, Frame, Trace
from evita_ros.core.vehicle import STEP
from support import arc, line, make_lane, make_road, make_state, straight_road
from towns import town

EAST, NORTH, RIGHT = (1, 2, 3), (4, 5, 6), (4, 7, 3)
CROSSING = "movement:1,2 movement:4,5"


@pytest.fixture(scope="module")
def junction():
    """Two one-way streets cross at the origin, 60 m from their starts. Lane 7 turns right."""
    road = make_road(
        make_lane(1, line((-60, 0), (-10, 0)), successors=(2,)),
        make_lane(2, line((-10, 0), (10, 0)), successors=(3,)),
        make_lane(3, line((10, 0), (60, 0))),
        make_lane(4, line((0, -60), (0, -10)), successors=(5, 7)),
        make_lane(5, line((0, -10), (0, 10)), successors=(6,)),
        make_lane(6, line((0, 10), (0, 60))),
        make_lane(7, arc((10, -10), 10, math.pi, math.pi / 2), successors=(3,)),
    )
    return replace(road, lanes=with_junctions(road.lanes, [(2, 5, 7)]))


def along(points, *, speed=10.0, delay=0.0, until=math.inf, kind="vehicle"):
    """By step, the states of one that waits for `delay` s, and then goes `until` so many metres."""
    distances, states = arc_lengths(points := np.array(points, float)), {}
    for step in range(round((min(until, distances[-1]) / speed + delay) / STEP) + 1):
        s = min(max(step * STEP - delay, 0) * speed, distances[-1] - 0.1)
        (x, y), (x1, y1) = ([np.interp(at, distances, c) for c in points.T] for at in (s, s + 0.1))
        states[step] = replace(make_state(0, x, y, math.atan2(y1 - y, x1 - x), speed), kind=kind)
    return states


def on(road, lanes, **how):
    return along(np.concatenate([road.lanes[lane].centre for lane in lanes]), **how)


def reached(road, avs, others=(), routes=(), **settings):
    """The AVs count from 1, and have the planners p1, p2..."""

    def at(step, users, first):
        return {i: replace(one[step], id=i) for i, one in enumerate(users, first) if step in one}

    frames = [
        Frame(step=step, vehicles=at(step, avs, 1), others=at(step, others, 101), plans={})
        for step in range(max(map(len, avs)))
    ]
    ending = {"ending": "arrived", "distance": 0, "clamped_steps": 0}
    drives = (
        Drive(vehicle=i, last_step=max(one), planner=f"p{i}", **ending)
        for i, one in enumerate(avs, 1)
    )
    trace = Trace(frames=frames, drives=tuple(drives), routes=dict(enumerate(routes, 1)))
    return reached_in(road, trace, AnalysisSettings(**settings))


@pytest.mark.parametrize(("delay", "gap"), [(0, 0.0), (2, 1.2), (6, 5.2), (12, None)])
def test_the_gap_is_from_one_leaving_until_the_other_comes(junction, delay, gap):
    """The conflict is 4 m long, and so is each car: at 10 m/s, it is taken for 0.8 s."""
    found = reached(junction, [on(junction, EAST), on(junction, NORTH, delay=delay)])
    assert found.manoeuvres == ("movement:1,2", "movement:4,5")
    assert found.gaps == ({} if gap is None else {CROSSING: gap})
    assert found.lanes == (1, 2, 3, 4, 5, 6)


def test_what_was_only_planned_is_not_reached(junction):
    avs = [on(junction, EAST), on(junction, NORTH, until=45)]
    found = reached(junction, avs, routes=[EAST, NORTH])
    assert (found.manoeuvres, found.gaps) == (("movement:1,2",), {})


def test_a_crash_reaches_the_conflict_but_completes_no_movement(junction):
    found = reached(junction, [on(junction, EAST, until=57), on(junction, NORTH, until=57)])
    assert (found.manoeuvres, found.gaps) == ((), {CROSSING: 0.0})


def test_the_way_that_was_driven_counts_and_not_the_route(junction):
    found = reached(junction, [on(junction, EAST), on(junction, RIGHT)], routes=[EAST, NORTH])
    assert found.manoeuvres == ("movement:1,2", "movement:4,7")
    assert found.gaps == {"movement:1,2 movement:4,7": 0.0}


def test_others_make_a_conflict_only_with_a_vehicle_under_test(junction):
    east, north = on(junction, EAST), on(junction, NORTH)
    found = reached(junction, [east], [north])
    assert (found.manoeuvres, found.gaps) == (("movement:1,2",), {CROSSING: 0.0})
    waiting = on(junction, EAST, delay=12, until=1)
    assert reached(junction, [waiting], [east, north]).gaps == {}
    found = reached(junction, [waiting, east, north], under_test="p1")
    assert (found.manoeuvres, found.gaps) == ((), {})


def test_a_lane_that_loops_back_is_both_before_and_after_its_junction(junction):
    loop = [line((10, 0), (60, 0)), arc((60, 40), 40, -math.pi / 2, math.pi / 2)[1:-1]]
    loop += [line((60, 80), (-60, 80)), arc((-60, 40), 40, math.pi / 2, 1.5 * math.pi)[1:-1]]
    ring = make_lane(3, np.concatenate([*loop, line((-60, 0), (-10, 0))]), successors=(2,))
    road = make_road(ring, *(junction.lanes[i] for i in (2, 4, 5, 6, 7)))
    found = reached(road, [along(line((-50, 0), (50, 0)), speed=40)])
    assert found.manoeuvres == ("movement:3,2",)


def test_a_merge_on_the_open_road():
    road = make_road(
        make_lane(1, line((0, 0), (100, 0)), successors=(3,)),
        make_lane(2, line((0, -10), (100, 0)), successors=(3,)),
        make_lane(3, line((100, 0), (200, 0))),
    )
    assert reached(road, [on(road, (2, 3))]).manoeuvres == ("merge:2,3",)
    together = reached(road, [on(road, (1, 3)), on(road, (2, 3), delay=1)])
    assert together.gaps == {"merge:1,3 merge:2,3": 0.0}
    assert reached(road, [on(road, (1, 3)), on(road, (1, 3), delay=1)]).gaps == {}


@pytest.mark.parametrize(("y", "is_met"), [(3.5, True), (0, False), (7, False)])
def test_a_lane_change_conflicts_with_whoever_is_in_the_new_lane(y, is_met):
    """It is named for the first of the road's sections, in whichever it is made."""
    changer = along([(0, 0), (130, 0), (170, 3.5), (290, 3.5)])
    follower = along([(0, y), (290, y)], delay=2.7)
    found = reached(straight_road(lanes=3, sections=3), [changer, follower])
    assert found.manoeuvres == ("lane_change:1,2",)
    assert found.gaps == ({"lane_change:1,2": pytest.approx(2.0, abs=0.1)} if is_met else {})


@pytest.mark.parametrize(("delay", "is_met"), [(6, True), (25, False)])
def test_a_crosswalk_is_met_where_the_vehicle_crosses_it(delay, is_met):
    road = town()
    walk = along(road.crosswalks[63].ends, speed=1.5, delay=delay, kind="pedestrian")
    walk = {step: state for step, state in walk.items() if step * STEP >= delay}
    found = reached(road, [on(road, (47, 52, 3)), on(road, (10,), delay=30)], [walk])
    assert list(found.gaps) == ["crosswalk:63 movement:47,52"] * is_met
