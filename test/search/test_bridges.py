"""Lanes that cross at different heights are no junction, and those on them never meet."""

import numpy as np
import pytest

from evita_ros.core.junctions import conflict_between, junction_ids, junctions_of, with_junctions
from evita_ros.core.outcome import Finding, Outcome
from evita_ros.search.contract import Genome
from evita_ros.search.doppeltest.vehicles import VehicleGenes
from evita_ros.search.guided.rehearsal import Rehearsal
from evita_ros.search.placement import Placer
from evita_ros.search.settings import SearchSettings
from evita_ros.search.validity import Validator
from evita_ros.triage.explanation import explain
from evita_ros.triage.rss.settings import RssSettings
from support import line, make_frame, make_lane, make_road, make_state, make_task, make_trace

LEVEL_OR_NOT = pytest.mark.parametrize(("height", "meet"), [(0.5, True), (8.0, False)])


def lane_at(number, points, height, **fields):
    return make_lane(number, points, heights=np.full(len(points), height), **fields)


def crossing(height, reach=100):
    """Lane 2 runs north, and passes lane 1 at that height."""
    east, north = line((-reach, 0), (reach, 0)), line((0, -reach), (0, reach))
    return {1: lane_at(1, east, 0.0), 2: lane_at(2, north, height)}


@LEVEL_OR_NOT
def test_short_lanes_that_cross(height, meet):
    assert with_junctions(crossing(height, 15), [])[2].is_in_junction == meet


@LEVEL_OR_NOT
def test_a_lane_within_the_outline_of_a_declared_junction(height, meet):
    lanes = crossing(0.0, 15) | {3: lane_at(3, line((-5, 1), (5, 1)), height)}
    assert with_junctions(lanes, [{1, 2}])[3].is_in_junction == meet


@LEVEL_OR_NOT
def test_declared_junctions_above_each_other(height, meet):
    road = make_road(*with_junctions(crossing(height, 15), [{1}, {2}]).values())
    assert (len(set(junction_ids(road).values())) == 1) == meet


def test_a_flyover_within_one_junction_conflicts_with_nothing_below():
    ramp = line((-15, 0), (0, -15))
    lanes = crossing(8.0, 15) | {3: make_lane(3, ramp, heights=np.linspace(0, 8, len(ramp)))}
    below, above, _ = junctions_of(make_road(*with_junctions(lanes, [lanes]).values())).movements
    assert below.junction == above.junction
    assert conflict_between(below, above) is None


@LEVEL_OR_NOT
def test_the_searches_expect_a_meeting_on_one_level_only(height, meet):
    road, settings = make_road(*crossing(height).values()), SearchSettings()
    one, other = (make_task(lane, s=92, goal=(lane, 190.0)) for lane in (1, 2))
    assert bool(Validator(road, settings).fault(one, [other])) == meet
    rehearsal = Rehearsal(Placer(road, settings))
    assert len(list(rehearsal.meetings(rehearsal.of(Genome(avs=(one, other)))))) == meet
    assert VehicleGenes(Placer(road, settings)).conflicts([one, other]) == meet


@LEVEL_OR_NOT
def test_a_car_on_a_bridge_has_no_part_in_the_braking_below_it(height, meet):
    def frame(step):
        east = make_state(1, x=step - 30, speed=10)
        return make_frame(step, east, make_state(2, y=step - 30, heading=np.pi / 2, speed=10))

    braking = Finding(kind="harsh_braking", step=22, vehicles=(1,), x=-8, y=0, lane=1)
    road, trace = make_road(*crossing(height).values()), make_trace(*map(frame, range(25)))
    told = explain(road, trace, Outcome(findings=(braking,)), braking, RssSettings())
    assert (told.least_time_to_collision is not None) == meet
    assert (told.rule != "own") == meet
