import numpy as np

from apollo_bridge.mapmodel.model import MOTOR_VEHICLES, Control, Lane, Neighbour, Stop
from apollo_bridge.mapmodel.remarks import Remarks
from evita_ros.maps.assembly import LooseEnd, assembled


def lane(first, last, y=0.0, is_two_way=False, **fields):
    """Along the x axis, either way."""
    side = 2.0 if first < last else -2.0
    left, right = (np.array([[first, y + d], [last, y + d]], float) for d in (side, -side))
    against = MOTOR_VEHICLES if is_two_way else frozenset()
    return Lane(left=left, right=right, users_against=against, **fields)


def links(model):
    return {(name, after) for name, one in model.lanes.items() for after in one.successors}


def test_a_two_way_lane_gets_a_reverse_one_that_is_numbered_last():
    lanes = {"a": lane(0, 50, is_two_way=True, heights=np.array([0.0, 3.0])), "b": lane(0, 50, 9)}
    model = assembled(lanes, Remarks())
    assert list(model.ids.items()) == [
        (("lane", "a"), 1),
        (("lane", "b"), 2),
        (("lane", "a:reverse"), 3),
    ]
    reverse = model.lanes["a:reverse"]
    assert (reverse.left.tolist(), reverse.heights.tolist()) == ([[50, -2], [0, -2]], [3, 0])


def test_links_are_driven_each_way_that_both_lanes_allow():
    lanes = {
        "a": lane(0, 50, is_two_way=True, successors=("b",)),
        "b": lane(100, 50, is_two_way=True, successors=("out",)),  # drawn the other way
        "out": lane(100, 150),
        "in": lane(150, 100, successors=("b",)),
    }
    assert links(assembled(lanes, Remarks())) == {
        ("a", "b:reverse"),
        ("b:reverse", "out"),
        ("in", "b"),
        ("b", "a:reverse"),
    }


def test_a_two_way_lane_lies_alongside_the_traffic_on_both_its_sides():
    def beside(name, is_same_direction):
        return Neighbour(lane=name, is_same_direction=is_same_direction, can_change=True)

    lanes = {
        "east": lane(0, 50, -4, left_neighbour=beside("middle", True)),
        "middle": lane(
            0,
            50,
            0,
            True,
            left_neighbour=beside("west", False),
            right_neighbour=beside("east", True),
        ),
        "west": lane(50, 0, 4, left_neighbour=beside("middle", False)),
    }
    found = assembled(lanes, Remarks()).lanes
    assert found["west"].left_neighbour == beside("middle:reverse", True)
    assert found["middle:reverse"].right_neighbour == beside("west", True)
    assert found["middle:reverse"].left_neighbour == beside("east", False)


def test_what_names_an_absent_lane_is_dropped_and_remarked():
    remarks, beside = Remarks(), Neighbour(lane="y", can_change=True)
    light = Control(position=np.zeros(2), stops=(Stop("z", 1.0, None),))
    lanes = {"a": lane(0, 50, successors=("x",), left_neighbour=beside)}
    model = assembled(lanes, remarks, controls={("signal", "s"): light})
    assert (links(model), model.lanes["a"].left_neighbour, model.stops) == (set(), None, {})
    assert {one.code: one.elements for one in remarks.all()} == {
        LooseEnd.ABSENT_LANE: ("a to x", "a to y"),
        LooseEnd.STOP_ON_ABSENT_LANE: ("s",),
    }
