import math

import numpy as np
import pytest

from evita_ros.topics.autoware.trajectories import Way


def timed(marks, speeds, at=0.0):
    rows = np.column_stack([marks, np.zeros((len(marks), 2)), np.broadcast_to(speeds, len(marks))])
    times, x, _, _, speeds = Way(rows, at, 0.3).timed().T
    return times, x, speeds


def test_time_begins_at_the_vehicle_and_ends_after_eight_seconds():
    times, x, _ = timed(np.arange(-5.0, 200), 10.0, at=0.4)
    assert times == pytest.approx(np.arange(81) / 10)
    assert x == pytest.approx(0.4 + 10 * times)


def test_braking_between_far_points_is_even_and_the_first_stop_is_kept():
    times, x, speeds = timed([-11.0, 0, 25, 30, 40], [12, 10, 0, 0, 5])
    braking = np.minimum(times, 5)
    assert x == pytest.approx(10 * braking - braking**2)
    assert speeds == pytest.approx(10 - 2 * braking)


def test_a_vehicle_at_rest_sets_off_or_stays_as_the_next_point_says():
    times, x, _ = timed([-1.0, 0, 32, 100], [0, 0, 8, 8])
    assert x == pytest.approx(times**2 / 2)
    assert timed([-1.0, 0, 1, 2], [3, 0, 0, 0], at=0.2)[1] == pytest.approx(np.full(81, 0.2))


def test_a_trajectory_that_runs_out_at_speed_says_nothing_of_later():
    assert timed([0.0, 20.5], 10.0)[0][-1] == pytest.approx(2.0)
    assert len(timed([0.0], 10.0)[0]) == 1


def test_reversing():
    times, x, speeds = timed([1.0, 0, -30], -2.0)
    assert (x, speeds) == (pytest.approx(-2 * times), pytest.approx(np.full(81, -2)))


def test_a_loop_that_comes_back_to_the_vehicle_is_not_taken_for_its_place():
    angles = np.linspace(-0.2, math.tau + 0.5, 200)
    radii = 20 + angles / math.tau * 0.3
    rows = np.column_stack([radii * np.cos(angles), radii * np.sin(angles), angles, 0 * angles + 5])
    assert Way(rows, 20.3, 0.0).length > 130


def test_nonsense_is_refused():
    with pytest.raises(ValueError, match="not finite"):
        timed([0.0, math.nan], 1.0)
