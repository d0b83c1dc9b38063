import math
from dataclasses import replace

import pytest

from analysis import faulty
from analysis.faulty import Pilot, driven, findings, halts, swerves
from evita_ros.core.outcome import Finding
from evita_ros.core.places import place_at
from evita_ros.maps.reading import find_map, read_map
from support import crossing_road, make_frame, make_state, make_task, make_trace, straight_road
from towns import BORREGAS, road_at, town

ROAD = straight_road(lanes=2, length=600, sections=3)


def places(road):
    return {i: place_at(road, i, *lane.point_at(lane.length / 2)) for i, lane in road.lanes.items()}


def signatures(road, *drivers, **scenario):
    return [found.signature for found in findings(road, driven(road, *drivers, **scenario))]


def test_a_road_is_one_place_for_as_long_as_its_lanes_do_not_change():
    assert set(places(ROAD).values()) == {"road-1"}
    highway = places(read_map(find_map("highway")))
    assert {highway[i] for i in (11, 12, 13, 14)} == {"road-11"}
    assert len({highway[i] for i in (1, 4, 11, 21, 24)}) == 5


def test_a_junction_has_the_maps_name_and_takes_in_its_stop_lines():
    lane = town().lanes[faulty.TO_LIGHT]
    assert place_at(town(), lane.id, *lane.point_at(lane.length - 5)) == "junction-lights"
    assert place_at(town(), lane.id, *lane.point_at(lane.length - 20)).startswith("road-")


def test_a_real_map_has_far_fewer_places_than_lanes(request):
    road = road_at(request, BORREGAS)
    named = set(places(road).values())
    assert sum(name.startswith("junction-") for name in named) == 2
    assert len(named) < len(road.lanes) / 3


@pytest.mark.parametrize("is_swapped", [False, True])
@pytest.mark.parametrize("s", [20, 150])
def test_a_sideswipe_has_one_signature_whatever_the_ids_and_the_lanelet(is_swapped, s):
    drivers = [
        (make_task(1, s, 15, goal=(21, 150)), Pilot(shift=swerves((s + 30, s + 80, 3.5)))),
        (make_task(2, s, 15, goal=(22, 150)), Pilot()),
    ]
    found = signatures(ROAD, *drivers[:: -1 if is_swapped else 1])
    assert found == ["collision@road-1:lane_change+straight"]


@pytest.mark.parametrize(("speed", "doing"), [(0, "standing"), (5, "straight"), (9, "straight")])
def test_the_collision_class_is_no_part_of_the_signature(speed, doing):
    rear, front = make_task(1, 20, 20), make_task(1, 60, speed)
    assert signatures(ROAD, (rear, Pilot()), (front, Pilot())) == [
        f"collision@road-1:{doing}+straight"
    ]


def test_a_pile_ups_later_impact_is_marked():
    tasks = [make_task(1, s, speed) for s, speed in ((80, 0), (60, 15), (20, 15))]
    first, later = findings(ROAD, driven(ROAD, *((task, Pilot()) for task in tasks)))
    assert (first.is_later_impact, later.is_later_impact) == (False, True)
    assert (later.manoeuvres, later.signature) == (("wreck", "straight"), "collision@road-1:wreck")


def test_crossing_traffic_is_not_taken_for_following():
    drivers = [(make_task(lane, 60, 10), Pilot()) for lane in (1, 2)]
    assert signatures(crossing_road(), *drivers) == ["collision@road-1:crossing+crossing"]


def test_a_braking_names_whom_it_was_for():
    braking = make_task(1, 20, 15), Pilot(lambda time, *_: -6.0 * (time > 1))
    ahead, beside = (make_task(1, 65, 0), Pilot()), (make_task(2, 40, 15), Pilot())
    (found,) = findings(ROAD, driven(ROAD, braking, beside, ahead, steps=40))
    assert (found.vehicles, found.parties) == ((1,), (1, 3))
    assert found.signature == "harsh_braking@road-1:straight+standing"
    assert signatures(ROAD, braking, beside, steps=40) == ["harsh_braking@road-1:straight"]


@pytest.mark.parametrize(
    ("lane", "goal", "doing"), [(9, 7, "straight"), (9, 2, "left_turn"), (10, 14, "right_turn")]
)
def test_a_run_red_light_says_which_way_the_vehicle_went(lane, goal, doing):
    driver = make_task(lane, 60, 5, goal=(goal, 20)), Pilot()
    assert signatures(town(), driver, lights=faulty.RED) == [f"red_light@junction-lights:{doing}"]
    assert not signatures(town(), (driver[0], Pilot(halts(79))), lights=faulty.RED, steps=80)


def test_without_a_map_there_is_no_place_but_still_a_turn():
    def frame(step):
        angle = 0.03 * step
        turning = make_state(1, 20 * math.sin(angle), 20 - 20 * math.cos(angle), angle, 6)
        return make_frame(step, turning, make_state(2, 17.5, 11, 0, 0))

    (found,) = findings(None, make_trace(*map(frame, range(32))))
    assert found.signature == "collision:left_turn+standing"


def test_a_planner_failure_goes_by_its_fault_and_not_by_place_or_numbers():
    failure = Finding(kind="planner_failure", step=1, vehicles=(1,), x=0, y=0, lane=1)

    def signed(reason, place="road-1"):
        return replace(failure, detail=f"The planner {reason}.", place=place).signature

    one = signed("raised IndexError: index 7 is out of bounds (mine.py, line 12, in plan)")
    assert one == "planner_failure:raised-IndexError-index-is-out-of-bounds-in-mine.py-plan"
    assert one == signed(
        "raised IndexError: index 31 is out of bounds (mine.py, line 4, in plan)", "x"
    )
    assert signed("raised KeyError: 'east'") == signed("raised KeyError: 'west'")
    assert signed("gave no answer (a.py, line 1)") == signed("gave no answer (b.py, line 2)")
    different = [
        "raised AssertionError (mine.py, line 1, in plan)",
        "raised AssertionError (mine.py, line 9, in steer)",
        "raised ValueError: [mpc] diverged",
        "raised ValueError: [map] diverged",
        "42",
    ]
    assert len(set(map(signed, different))) == len(different)
    assert signed("42") == "planner_failure:failed"
