import math

import pytest

from evita_ros.analysis.rides import rides_of
from evita_ros.core.trace import Drive, Frame, Trace
from evita_ros.core.vehicle import STEP, VehicleState


def car(vehicle, x, y=0.0, heading=0.0, speed=10.0, **more):
    size = {"length": 4.0, "width": 2.0}
    return VehicleState(id=vehicle, x=x, y=y, heading=heading, speed=speed, **size, **more)


def ride(own, *others, steps=30, last_step=29):
    """Each road user is a function of the time."""
    frames = [
        Frame(
            step=k,
            vehicles={1: own(k * STEP)},
            plans={},
            others={(state := other(k * STEP)).id: state for other in others},
        )
        for k in range(steps)
    ]
    drive = Drive(vehicle=1, ending="arrived", last_step=last_step, distance=0, clamped_steps=0)
    return rides_of(Trace(frames=frames, drives=(drive,)))[0]


def test_a_steady_bend_has_acceleration_and_no_jerk():
    found = ride(lambda t: car(1, 0, heading=math.remainder(3 + 0.2 * t, math.tau)))
    assert (found.acceleration, found.jerk, found.gap, found.headway) == (2.0, 0.0, None, None)


def test_jerk_is_the_change_of_acceleration():
    assert ride(lambda t: car(1, 0, speed=20 - 1.5 * t**2 / 2)).jerk == pytest.approx(1.5)


def test_a_wrecks_sudden_halt_is_no_part_of_its_ride():
    assert ride(lambda t: car(1, 0, speed=10.0 * (t < 2.05)), last_step=20).acceleration == 0


def test_the_headway_is_to_the_one_ahead_though_another_is_nearer():
    found = ride(
        lambda t: car(1, 10 * t),
        lambda t: car(2, 19 + 10 * t),
        lambda t: car(3, 6 + 10 * t, y=3.5),
        lambda t: car(4, 10 * t - 9),
        lambda t: car(5, 10 * t, z=6.0),
    )
    assert (found.gap, found.headway) == (2.5, 1.5)


def test_the_gap_to_a_turned_car_is_between_the_outlines():
    turned = car(2, 5.0, y=4.0, heading=-math.pi / 4)
    assert ride(lambda _: car(1, 0), lambda _: turned).gap == pytest.approx(
        3 * 2**0.5 - 1, abs=1e-3
    )
