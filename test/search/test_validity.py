import pytest

from evita_ros.search.settings import SearchSettings
from evita_ros.search.validity import Rule, Validator
from support import (
    crossing_road,
    curved_road,
    line,
    make_lane,
    make_road,
    ring_road,
    straight_road,
)
from support import make_task as av

ROAD = straight_road()


def faults(*avs, road=ROAD, **settings):
    validator = Validator(road, SearchSettings(vehicle_length=4, vehicle_width=2, **settings))
    return list(validator.faults(avs))


@pytest.mark.parametrize(
    ("rule", "hit", "near_miss"),
    [
        (Rule.NO_ROUTE, av(goal=(1, 19.0)), av(goal=(1, 41.0))),
        (Rule.NO_ROUTE, av(goal=(2, 44.0)), av(goal=(2, 66.0))),
        (Rule.GOAL_TOO_NEAR, av(goal=(1, 39.9)), av(goal=(1, 40.0))),
        (Rule.GOAL_TOO_NEAR, av(goal=(2, 64.9)), av(goal=(2, 65.1))),  # 20 m and 25 m
        (Rule.START_OFF_ROAD, av(s=2.1), av(s=2.3)),  # half a length and 0.2 m
        (Rule.START_OFF_ROAD, av(offset=-0.6), av(offset=-0.5)),
        (Rule.SPEED_OUT_OF_RANGE, av(speed=25.01), av(speed=25)),
        (Rule.SPEED_OUT_OF_RANGE, av(speed=-0.01), av(speed=0)),
        # It must be able to stop 13 m before the change is due: 54 m at 3 m/s² allow 18 m/s.
        (
            Rule.TOO_FAST_FOR_ROAD,
            av(speed=18.2, goal=(2, 87.0)),
            av(speed=17.9, goal=(2, 87.0)),
        ),
    ],
)
def test_rules_for_one_vehicle(rule, hit, near_miss):
    assert faults(hit) == [(0, rule)]
    assert faults(near_miss) == []


def test_a_start_inside_its_goal_is_too_near_however_long_the_way_round():
    road = ring_road()
    assert faults(av(s=52.9, goal=(1, 50.0)), road=road) == [(0, Rule.GOAL_TOO_NEAR)]
    assert faults(av(s=53.1, goal=(1, 50.0)), road=road) == []


@pytest.mark.parametrize("limit", [8.33, 11.11, 13.89, 16.67])
def test_a_start_at_the_posted_limit_is_fair_anywhere(limit):
    road = straight_road(speed_limit=limit)
    assert faults(av(speed=limit + 0.01), road=road) == [(0, Rule.TOO_FAST_FOR_ROAD)]
    assert not any(faults(av(s=s, speed=limit), road=road) for s in range(5, 190, 9))


def test_a_start_must_be_able_to_slow_for_a_bend():
    # The bend at 100 m allows 10 m/s, and braking from 20 m/s to that takes 50 m.
    hit, near_miss = (av(s=s, speed=20, goal=(3, 50.0)) for s in (60, 45))
    assert faults(hit, road=curved_road(40.0)) == [(0, Rule.TOO_FAST_FOR_ROAD)]
    assert faults(near_miss, road=curved_road(40.0)) == []


def narrowing(width):
    return make_road(
        make_lane(1, line((0, 0), (100, 0)), successors=(2,)),
        make_lane(2, line((100, 0), (150, 0)), width, successors=(3,)),
        make_lane(3, line((150, 0), (250, 0))),
    )


@pytest.mark.parametrize(
    ("hit", "near_miss"), [(narrowing(2.05), narrowing(2.15)), (curved_road(3.0), curved_road(7.0))]
)
def test_the_car_must_fit_through_its_route(hit, near_miss):
    through = av(goal=(3, 50.0))
    assert faults(through, road=hit) == [(0, Rule.ROUTE_TOO_TIGHT)]
    assert faults(through, road=near_miss) == []
    assert faults(av(goal=(1, 80.0)), road=hit) == []


@pytest.mark.parametrize(
    ("rule", "road", "first", "hit", "near_miss"),
    [
        # The follower's 2 s at 10 m/s, and a length.
        (Rule.GAP_TOO_SHORT, ROAD, av(), av(s=43.9, speed=1), av(s=44.1, speed=1)),
        (Rule.GAP_TOO_SHORT, ROAD, av(speed=0), av(s=25.9), av(s=26.1)),
        (Rule.GAP_TOO_SHORT, ROAD, av(), av(s=21), av(lane=2, s=21)),
        (
            Rule.GAP_TOO_SHORT,
            straight_road(sections=3),
            av(s=90, goal=(21, 50.0)),
            av(lane=11, s=13.9, goal=(21, 50.0)),
            av(lane=11, s=14.1, goal=(21, 50.0)),
        ),
        # From 25 m/s, 0.3 s of reaction and 6 m/s² take 59.6 m; the grown outline adds 4.4 m.
        (
            Rule.CONTACT_UNAVOIDABLE,
            ROAD,
            av(speed=25),
            av(s=83.9, speed=0),
            av(s=84.1, speed=0),
        ),
        # From 10 m/s they take 11.3 m, and the two touch within 3.4 m of the crossing.
        (
            Rule.CONTACT_UNAVOIDABLE,
            crossing_road(),
            av(s=89),
            av(lane=2, s=85.4),
            av(lane=2, s=85.1),
        ),
    ],
)
def test_rules_for_two_vehicles_in_either_order(rule, road, first, hit, near_miss):
    assert faults(first, hit, road=road) == faults(hit, first, road=road) == [(1, rule)]
    assert faults(first, near_miss, road=road) == faults(near_miss, first, road=road) == []


def test_the_same_start_twice_is_invalid():
    assert [index for index, _ in faults(av(), av())] == [1]


def test_an_invalid_vehicle_is_in_nobodys_way():
    assert faults(av(speed=30), av(s=22)) == [(0, Rule.SPEED_OUT_OF_RANGE)]
