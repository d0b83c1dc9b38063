import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evita_ros.core import vehicle as car
from evita_ros.core.agents.types import limits_of
from evita_ros.core.geometry import to_local, wrap_angle
from evita_ros.core.vehicle import STEP, Tracking
from evita_ros.simulation.dynamics import advance
from support import make_plan, make_state, straight_plan

TIMES = np.arange(31) * STEP


def circle(speed, radius):
    turned = speed * TIMES / radius
    return make_plan(TIMES, radius * np.sin(turned), radius * (1 - np.cos(turned)), turned, speed)


@pytest.mark.parametrize(
    ("planned", "driven"), [(0, 0), (5, 5), (-9, -9), (5.1, 5), (-9.1, -9), (-50, -9)]
)
def test_acceleration_is_followed_up_to_the_limit_and_clamped_beyond(planned, driven):
    state = make_state(speed=10)
    after, was_clamped = advance(state, straight_plan(state, acceleration=planned), STEP)
    assert was_clamped == (planned != driven)
    assert (after.x, after.y, after.speed) == pytest.approx((1 + driven / 200, 0, 10 + driven / 10))


@pytest.mark.parametrize(
    ("speed", "radius", "steered", "is_possible"),
    [
        (20, 42, 1 / 42, True),  # 9.5 m/s² sideways
        (20, 40, 1 / 40, False),  # 10 m/s²
        (2, 4.1, 1 / 4.1, True),
        (2, 3.9, 0.25, False),  # beyond full lock
        (2, 21, 0, True),
        (2, 19, 0, False),  # the wheel would have to turn too fast
    ],
)
def test_a_bend_needs_grip_lock_and_time_to_steer(speed, radius, steered, is_possible):
    plan = circle(speed, radius)
    after, was_clamped = advance(make_state(speed=speed, curvature=steered), plan, STEP)
    assert was_clamped != is_possible
    assert ((after.x, after.y, after.heading, after.speed) == plan.at(STEP)) == is_possible


@pytest.mark.parametrize(
    "plan",
    [
        make_plan(TIMES, x=50.0),
        make_plan(TIMES, x=0.0, y=0.01),
        make_plan(TIMES, x=0.0, heading=0.1),
        make_plan(TIMES, x=-TIMES, speed=-1.0),
    ],
    ids=["jump", "slide", "spin", "reverse"],
)
def test_a_standing_car_does_not_do_the_impossible(plan):
    after, was_clamped = advance(make_state(), plan, STEP)
    assert was_clamped
    assert (after.x, after.y, after.heading, after.speed) == (0, 0, 0, 0)


def test_a_stop_in_the_middle_of_a_step_is_possible():
    state = make_state(speed=0.3)
    after, was_clamped = advance(state, straight_plan(state, acceleration=-6.0), STEP)
    assert (after.speed, was_clamped) == (0, False)


def test_a_clamped_car_turns_its_wheel_as_fast_as_it_can():
    after, _ = advance(make_state(speed=5), circle(5, 5), STEP)
    assert after.heading == pytest.approx(0.05 * 0.5)  # 0.05 / m over half a metre


def test_a_car_that_is_off_its_plan_steers_back_to_it():
    state, times = make_state(speed=10), np.arange(100) * STEP
    plan = make_plan(times, x=10 * times, y=2.0, speed=10)
    for step in range(1, 60):
        state, _ = advance(state, plan, step * STEP)
    assert (state.y, state.heading) == pytest.approx((2, 0), abs=0.02)


wishes = st.tuples(st.floats(-15, 8), st.floats(-0.1, 0.1), st.sampled_from([0, 0, 0.01, -3, 40]))


@given(st.floats(0, 40), st.floats(-3.2, 3.2), st.lists(wishes, min_size=1, max_size=15))
def test_no_plan_moves_a_car_beyond_its_limits(speed, heading, wanted):
    state = make_state(speed=speed, heading=heading)
    for acceleration, steering, jump in wanted:
        speeds = state.speed + acceleration * TIMES
        driven = (speeds + state.speed) / 2 * TIMES
        turned = (state.curvature + steering) * driven
        x = state.x + driven * np.cos(state.heading + turned / 2) + jump
        y = state.y + driven * np.sin(state.heading + turned / 2)
        after, _ = advance(state, make_plan(TIMES, x, y, state.heading + turned, speeds), STEP)

        # Measured from the two poses, not from what the state says of itself.
        mean_speed, gained = (state.speed + after.speed) / 2, (after.speed - state.speed) / STEP
        turn = wrap_angle(after.heading - state.heading)
        along, across = to_local(after.x - state.x, after.y - state.y, state.heading + turn / 2)
        slack = 0.002 + 0.02 * mean_speed * STEP
        assert after.speed >= 0
        assert -car.MAX_DECELERATION - 1e-6 <= gained <= car.MAX_ACCELERATION + 1e-6
        assert abs(across) <= slack
        assert abs(along - mean_speed * STEP) <= slack + abs(gained) * STEP**2 / 4
        assert abs(turn) <= car.MAX_CURVATURE * abs(along) + 1e-8
        if along > 0.01:
            assert math.hypot(gained, mean_speed**2 * turn / along) <= car.MAX_GRIP + 1e-6
        state = after


def test_a_plan_to_stand_may_have_rounding_errors():
    after, was_clamped = advance(make_state(), make_plan(TIMES, x=1e-5, heading=1e-5), STEP)
    assert (after, was_clamped) == (make_state(), False)


def about_the_rear_axle(speed, radius, rear_axle):
    """The centre's plan when it is the rear axle that follows the circle."""
    plan = circle(speed, radius)
    x, y = plan.x + rear_axle * np.cos(plan.heading), plan.y + rear_axle * np.sin(plan.heading)
    return make_plan(TIMES, x, y, plan.heading, speed)


def test_a_bend_about_the_rear_axle_is_followed_only_by_a_car_that_tracks_so():
    state, plan = make_state(x=1.4, speed=4, curvature=0.1), about_the_rear_axle(4, 10, 1.4)
    after, was_clamped = advance(state, plan, STEP, Tracking(rear_axle=1.4))
    assert (after.x, after.y, after.heading, after.speed) == pytest.approx(plan.at(STEP))
    assert (was_clamped, advance(state, plan, STEP)[1]) == (False, True)


def test_a_clamped_car_turns_about_its_rear_axle_too():
    state, plan = make_state(x=1.4, speed=5), about_the_rear_axle(5, 5, 1.4)
    after, was_clamped = advance(state, plan, STEP, Tracking(rear_axle=1.4))
    axle, _ = advance(make_state(speed=5), circle(5, 5), STEP)
    centre = axle.x + 1.4 * math.cos(axle.heading), axle.y + 1.4 * math.sin(axle.heading)
    assert (was_clamped, (after.x, after.y)) == (True, pytest.approx(centre))


@pytest.mark.parametrize("speed", [0, 5])
@pytest.mark.parametrize(("ahead", "aside"), [(1, 0), (0, 1)])
def test_a_planned_place_may_be_off_by_the_tolerance_and_no_more(speed, ahead, aside):
    def is_clamped(off, tolerance):
        plan = make_plan(TIMES, x=speed * TIMES + off * ahead, y=off * aside, speed=speed)
        return advance(make_state(speed=speed), plan, STEP, Tracking(tolerance=tolerance))[1]

    assert [is_clamped(0.04, 0), is_clamped(0.04, 0.05), is_clamped(0.08, 0.05)] == [1, 0, 1]


def test_a_car_that_has_fallen_behind_a_continued_plan_regains_it():
    plan, state, clamps = make_plan(TIMES, x=5 * TIMES + 0.3, speed=5), make_state(speed=5), []
    for step in range(1, 10):
        state, was_clamped = advance(state, plan, step * STEP, Tracking(tolerance=0.05))
        clamps.append(was_clamped)
    assert clamps == [True] * 5 + [False] * 4
    assert state.x == pytest.approx(plan.at(9 * STEP)[0])


@pytest.mark.parametrize(
    ("kind", "speed", "planned", "driven"),
    [
        ("truck", 10, 1.3, 1.3),
        ("truck", 10, 3, 1.3),
        ("truck", 10, -8, -7),
        ("bus", 23.55, 1, 0.5),
        ("bus", 30, 1, 0),
        ("motorcycle", 10, 3, 3),
    ],
)
def test_a_truck_or_a_bus_has_its_own_limits(kind, speed, planned, driven):
    state = make_state(speed=speed)
    plan = straight_plan(state, acceleration=planned)
    after, was_clamped = advance(state, plan, STEP, limits=limits_of(kind))
    assert (after.acceleration, was_clamped) == (pytest.approx(driven), planned != driven)
