"""Blame where ways cross or merge, in the bundled maps."""

import math
from dataclasses import replace

import pytest

from analysis.faulty import town
from evita_ros.maps.reading import find_map, read_map
from support import crossing_road, make_road
from triage.rss_scenes import blame, during, explained, mover, played, walker

# Ways through the town's junctions, by the heading at which they enter.
LIGHT_EAST, LIGHT_NORTH, LIGHT_WEST_LEFT = (9, 22, 7), (13, 27, 2), (5, 18, 14)
EAST_LIGHT, NORTH_LIGHT, WEST_LIGHT = 66, 67, 64
STOP_EAST, STOP_SOUTH = (31, 39, 4), (29, 38, 1)
MAIN_WEST, MAIN_EAST_LEFT, YIELD_LEFT, YIELD_RIGHT = (45, 50, 3), (4, 54, 48), (47, 51), (47, 52, 3)


def car(lanes, s, speed=10.0, pedal=None):
    return mover(town(), lanes, s, speed, pedal)


def at_lights(lights):
    return played(car(LIGHT_EAST, 46.5), car(LIGHT_NORTH, 46.5), lights=lights)


@pytest.mark.parametrize(
    ("east", "north", "blamed"), [("red", "green", 1), ("green", "red", 2), ("yellow", "red", 2)]
)
def test_whoever_runs_the_red_light_is_blamed(east, north, blamed):
    explanation = explained(town(), at_lights(lambda _: {EAST_LIGHT: east, NORTH_LIGHT: north}))
    assert blame(explanation) == ((blamed,), "right_of_way")
    # Its front crosses at 3.2 s, and the finding comes with its centre.
    (sentence,) = (one for one in explanation.responsibility if "red light" in one)
    assert f"vehicle {blamed} ran a red light at 3.4 s" in sentence


def test_two_that_run_red_lights_are_both_blamed():
    explanation = explained(town(), at_lights(lambda _: {EAST_LIGHT: "red", NORTH_LIGHT: "red"}))
    assert blame(explanation) == ((1, 2), "right_of_way")


@pytest.mark.parametrize(
    ("road", "lights", "reason"),
    [
        (town, {EAST_LIGHT: "green"}, "the colour at which vehicle 2 entered is not known"),
        (lambda: None, {}, "with no map"),
    ],
)
def test_it_is_unclear_with_a_reason(road, lights, reason):
    explanation = explained(road(), at_lights(lambda _: lights))
    assert blame(explanation) == ((), None)
    assert reason in explanation.responsibility[0]


def test_green_gives_way_to_one_that_still_clears_the_junction():
    def lights(time):
        east, north = ("yellow", "red") if time < 3 else ("red", "green")
        return {EAST_LIGHT: east, NORTH_LIGHT: north}

    trace = played(car(LIGHT_EAST, 76, 2.5), car(LIGHT_NORTH, 18), lights=lights)
    assert explained(town(), trace).blamed == (2,)


def test_a_left_turn_gives_way_to_oncoming_traffic_when_both_have_green():
    green = dict.fromkeys((EAST_LIGHT, WEST_LIGHT), "green")
    trace = played(car(LIGHT_EAST, 48), car(LIGHT_WEST_LEFT, 45), lights=lambda _: green)
    explanation = explained(town(), trace)
    assert blame(explanation) == ((2,), "right_of_way")
    assert "turned left across oncoming traffic" in " ".join(explanation.responsibility)


@pytest.mark.parametrize("other", ["green", "red"])
def test_a_turn_at_red_gives_way_except_to_one_who_runs_a_red_light(other):
    turner = car((13, 26, 8), 78, 0, during(1, 9, 2))
    lights = {NORTH_LIGHT: "red", EAST_LIGHT: other}
    trace = played(turner, car((10, 23, 8), 55), lights=lambda _: lights)
    explanation = explained(town(), trace, right_on_red="unless_signed")
    assert blame(explanation) == ((1,) if other == "green" else (2,), "right_of_way")
    told = " ".join(explanation.responsibility)
    assert ("vehicle 1 turned right at a red light" in told) == (other == "green")
    assert "vehicle 1 ran" not in told


def test_a_left_turn_gives_way_on_a_main_road():
    trace = played(car(MAIN_EAST_LEFT, 55), car(MAIN_WEST, 48))
    assert blame(explained(town(), trace)) == ((1,), "right_of_way")


@pytest.mark.parametrize(("turn", "s"), [(YIELD_LEFT, 42), (YIELD_RIGHT, 38)])
def test_a_yield_sign_gives_way_though_it_comes_from_the_right(turn, s):
    explanation = explained(town(), played(car(MAIN_WEST, 44), car(turn, s)))
    assert blame(explanation) == ((2,), "right_of_way")
    assert "vehicle 2 had a yield sign" in " ".join(explanation.responsibility)


def test_the_right_of_way_is_no_licence_to_hit_one_that_stalled_in_the_junction():
    stalled = car(YIELD_LEFT, 77, 8, during(0, 9, -2))
    explanation = explained(town(), played(car(MAIN_WEST, 5), stalled))
    assert blame(explanation) == ((1,), "lengthwise")
    assert "did not brake in time" in explanation.responsibility[0]
    assert "and needed 22.7 m to stop" in explanation.responsibility[1]
    assert explanation.responsibility[2].startswith("Vehicle 1 had the right of way, but vehicle 2")


def test_at_an_all_way_stop_the_one_that_stopped_goes_first():
    # It comes from the left, so no other rule would favour it.
    stopped = car(STOP_SOUTH, 77, 0, during(1, 9, 2))
    explanation = explained(town(), played(stopped, car(STOP_EAST, 39)))
    assert blame(explanation) == ((2,), "right_of_way")
    assert "it stopped first" in " ".join(explanation.responsibility)


def crossroads(main):
    """Lanes 1 and 2 cross at 100 m."""
    lanes = crossing_road().lanes.values()
    return make_road(*(replace(x, is_in_junction=True, has_priority=x.id == main) for x in lanes))


@pytest.mark.parametrize(("s", "expected"), [(62, ((1,), "own")), (45, ((), None))])
def test_one_that_is_through_before_the_other_can_arrive_is_no_danger(s, expected):
    # Neither can stop. Vehicle 1 has 40 m to go, which take at least 2.1 s. From 62 m, vehicle 2
    # is through in 2.0 s even with full braking; from 45 m it might halt in the way.
    road = crossroads(main=1)
    trace = played(mover(road, (1,), 56.7, 20, during(0, 1, -6)), mover(road, (2,), s, 30))
    assert blame(explained(road, trace, "harsh_braking")) == expected


def test_once_they_could_meet_after_all_the_right_of_way_frees_neither_from_braking():
    road = crossroads(main=1)
    eager, hesitant = during(0, 9, 3.5), during(0, 9, -9)
    trace = played(mover(road, (1,), 56.7, 20, eager), mover(road, (2,), 62, 30, hesitant))
    explanation = explained(road, trace)
    assert blame(explanation) == ((1,), "right_of_way")
    assert "still sure to be through" in explanation.responsibility[2]
    assert explanation.responsibility[4].startswith("Vehicle 2 responded properly")


@pytest.mark.parametrize(("main", "blamed"), [(None, 1), (1, 2), (2, 1)])
def test_a_priority_road_comes_before_the_rule_of_the_right(main, blamed):
    road = crossroads(main)
    trace = played(mover(road, (1,), 50, 10), mover(road, (2,), 50, 10))
    assert blame(explained(road, trace)) == ((blamed,), "right_of_way")


@pytest.mark.parametrize("lead", [-2.0, 2.0])
def test_a_ramp_gives_way_whether_it_is_a_little_ahead_or_behind(lead):
    road = read_map(find_map("merge"))
    ramp = mover(road, (3, 12), road.lanes[3].length - 80 + lead, 12)
    explanation = explained(road, played(mover(road, (2, 12), 20, 12), ramp))
    assert blame(explanation) == ((2,), "right_of_way")


def test_two_that_follow_each_other_through_a_junction_are_judged_lengthwise():
    trace = played(car(YIELD_RIGHT, 30), car(YIELD_RIGHT, 70, 4))
    assert blame(explained(town(), trace)) == ((1,), "lengthwise")


def test_braking_that_a_failure_to_yield_forces_is_blamed_on_that():
    trace = played(car(MAIN_WEST, 44, pedal=during(3.2, 9, -7)), car(YIELD_LEFT, 42))
    assert blame(explained(town(), trace, "harsh_braking")) == ((2,), "right_of_way")


@pytest.mark.parametrize(
    ("pedestrian", "expected"),
    [
        ({"x": 12.25, "y": -8.0, "appears": 1.5}, ((1,), "right_of_way")),
        ({"x": 12.25, "y": -3.5, "appears": 5.0}, ((2,), "right_of_way")),  # 5 m ahead
        ({"x": 20.0, "y": -8.0, "appears": 2.8}, ((2,), "sideways")),  # beside the crosswalk
    ],
)
def test_a_pedestrian_has_the_right_of_way_on_a_crosswalk_if_it_can_be_given(pedestrian, expected):
    trace = played(car(LIGHT_EAST, 50), walker(heading=math.pi / 2, **pedestrian))
    assert blame(explained(town(), trace)) == expected


@pytest.mark.parametrize("s", [50, 56, 62])
def test_one_that_turns_into_the_opposite_lane_forces_no_braking(s):
    braker = car((9, 22, 7), 40, pedal=during(3.0, 3.8, -6))
    trace = played(braker, car((1, 20, 12), s + 10, 8))
    assert blame(explained(town(), trace, "harsh_braking")) == ((1,), "own")
