import math
from dataclasses import replace

import numpy as np
import pytest

from support import make_frame, make_plan, make_state


def test_a_plan_is_interpolated_on_its_own_grid_and_holds_its_ends():
    plan = make_plan([1.0, 1.5, 3.5], x=[0, 5, 9], y=[0, 0, 2], speed=[10, 4, 0])
    assert plan.at(2.0) == pytest.approx((6, 0.5, 0, 3))
    assert plan.at(0.0) == (0, 0, 0, 10)
    assert plan.at(9.0) == (9, 2, 0, 0)


def test_headings_are_interpolated_the_short_way_round():
    plan = make_plan([0, 1], x=0, heading=[math.pi - 0.1, 0.1 - math.pi])
    assert plan.at(0.5)[2] == pytest.approx(math.pi)


def test_a_plan_does_not_change_when_the_planner_reuses_its_array():
    buffer = np.array([0.0, 10.0])
    plan = replace(make_plan([0, 1], x=0), x=buffer)
    buffer += 5
    assert plan.at(1.0)[0] == 10


def test_other_kinds_of_number_become_float64():
    plan = replace(make_plan([0, 1], x=0), x=[0, 10], y=np.ones(2, dtype=np.float32))
    assert {column.dtype for column in plan.columns} == {np.dtype(np.float64)}


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"x": [0.0]}, "one length"),
        ({"speed": [1.0, math.nan]}, "NaN"),
        ({"y": [math.inf, 0.0]}, "infinity"),
        ({"times": [1.0, 0.0]}, "must rise"),
        ({name: [] for name in ("times", "x", "y", "heading", "speed")}, "at least one state"),
    ],
)
def test_a_malformed_plan_is_refused(columns, message):
    with pytest.raises(ValueError, match=message):
        replace(make_plan([0, 1], x=0), **columns)


def test_a_checksum_notices_one_bit_of_a_state_or_a_plan():
    def checksum(speed=1.0, planned=1.0):
        plans = {1: make_plan([0, 1], x=[0, planned])}
        return make_frame(0, make_state(speed=speed), plans=plans).checksum()

    next_up = math.nextafter(1.0, 2.0)
    assert len({checksum(), checksum(), checksum(speed=next_up), checksum(planned=next_up)}) == 3
