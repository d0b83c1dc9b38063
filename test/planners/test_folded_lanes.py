import numpy as np
import pytest

from evita_ros.core.road import Lane
from support import make_road, make_scenario, make_task


def lane_through(xs):
    centre = np.column_stack([xs, np.zeros(len(xs))])
    return Lane(id=1, left_bound=centre + np.array([0, 2]), right_bound=centre - np.array([0, 2]))


@pytest.mark.parametrize(
    ("xs", "length"),
    [
        ([0, 30, 29, 28, 29.5, 31, 100], 100),
        ([0, 30, 28, 60, 57, 100], 100),
        ([1, 0, 50, 100], 101),  # with one turn, either part may be the wrong one
    ],
)
def test_a_lane_that_doubles_back_is_as_long_as_its_road(xs, length):
    assert lane_through(xs).length == pytest.approx(length)


def test_the_planner_drives_across_a_fold(run):
    road = make_road(lane_through([0, 30, 29, 28, 29.5, 31, 100]))
    _, outcome = run(road, make_scenario(make_task(s=10, speed=5, goal=(1, 80.0))))
    assert (outcome.drives[0].ending, outcome.findings) == ("arrived", ())
