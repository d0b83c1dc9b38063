import math

import numpy as np
import pytest

from evita_ros.analysis.interactions import bin_of
from evita_ros.analysis.monitor import analyse
from evita_ros.analysis.plan_change import compare_plans
from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.core.outcome import Cause, interaction_map
from support import make_frame, make_interaction, make_plan, make_state, make_trace, straight_plan

NEIGHBOUR = make_state(2, x=-8)


def interactions(forward, left, others=(NEIGHBOUR,), heading=0.0, **settings):
    """Those of vehicle 1, whose plan moves aside as a whole at two shared steps."""
    cos, sin = math.cos(heading), math.sin(heading)
    old = make_plan([0.0, 0.3], 0.0, 0.0, heading)
    new = make_plan([0.1, 0.4], forward * cos - left * sin, forward * sin + left * cos, heading + 1)
    before, frame = (
        make_frame(step, make_state(1), *others, plans={1: plan})
        for step, plan in enumerate((old, new))
    )
    analysis = AnalysisSettings(**{"cumulative_threshold": 0.1} | settings)
    return list(analyse(None, make_trace(before, frame), analysis).interactions)


def test_equation_1_by_hand():
    old = make_plan([0.0, 0.1, 0.2, 0.3, 0.4], x=[0, 1, 2, 3, 4])
    new = make_plan([0.1, 0.2, 0.3, 0.4, 0.5], x=[9, 2, 6, 3.4, 99], y=[9, 1, 4, -0.8, 99])
    # Steps 2, 3 and 4 differ by (0, 1), (3, 4) and (-0.6, -0.8). The present step is left out.
    change = compare_plans(old, new, step=1)
    assert change._asdict() == pytest.approx(
        {"cumulative": 1 + 5 + 1, "largest": 5, "forward": -0.6, "left": -0.8}
    )


def test_plans_on_other_grids_are_resampled():
    old = make_plan([0.0, 1.0], x=[0, 10])
    times = np.arange(0.13, 2, 0.037)
    # 0.5 m apart at each of the nine steps from 0.2 s to 1 s.
    new = make_plan(times, x=10 * times, y=0.5)
    assert compare_plans(old, new, step=1).cumulative == pytest.approx(4.5)


@pytest.mark.parametrize("step", [1, 3, 7, 199, 35_999])
def test_rounding_of_times_loses_no_shared_step(step):
    old, new = straight_plan(make_state(), step - 1), straight_plan(make_state(y=1), step)
    assert compare_plans(old, new, step).cumulative == pytest.approx(29)


def test_keeping_to_a_plan_is_no_change():
    old, new = straight_plan(make_state(speed=20), 0), straight_plan(make_state(x=2, speed=20), 1)
    assert compare_plans(old, new, 1).cumulative == pytest.approx(0, abs=1e-9)


def test_plans_without_a_shared_future_do_not_differ():
    assert compare_plans(make_plan([0, 0.1], 0), make_plan([0.1, 1], 5), 1) == (0, 0, 0, 0)


def test_c1_needs_more_than_the_threshold():
    assert interactions(2.5, 0, cumulative_threshold=5) == []
    assert [found.change for found in interactions(2.75, 0, cumulative_threshold=5)] == [5.5]


def test_c1_by_the_largest_distance():
    settings = {"replan_measure": "largest", "largest_threshold": 1.0}
    assert interactions(0.99, 0, **settings) == []
    assert [found.change for found in interactions(1.0, 0, **settings)] == [1.0]


@pytest.mark.parametrize(("x", "count"), [(14.0, 1), (14.01, 0)])
def test_c2_measures_between_outlines(x, count):
    assert len(interactions(3, 0, others=[make_state(2, x=x)], vehicle_cause_range=10)) == count


def test_replanning_alone_is_no_interaction():
    assert interactions(3, 0, others=[]) == []


def test_the_nearest_outline_is_the_one_cause():
    (found,) = interactions(3, 0, others=[make_state(2, y=5), make_state(3, x=6)])
    assert (found.vehicle, found.step) == (1, 1)
    assert found.cause == Cause(kind="vehicle", id=3, distance=2.0)


@pytest.mark.parametrize("heading", [0.0, 2.0, -math.pi])
@pytest.mark.parametrize(
    ("forward", "left", "direction", "cell"),
    [
        (2, 0, "F", (7, 5)),
        (2, 1, "FL", (7, 6)),
        (0, 3.5, "L", (5, 9)),
        (-9, 9, "BL", (0, 10)),
        (-1, 0.4, "B", (4, 5)),
        (-4, -2, "BR", (1, 3)),
        (0.4, -1, "R", (5, 4)),
        (5, -4, "FR", (10, 0)),
        (0.4, -0.4, None, (5, 5)),
    ],
)
def test_directions_follow_the_old_plans_heading(forward, left, direction, cell, heading):
    (found,) = interactions(forward, left, heading=heading)
    assert (found.direction, found.cell) == (direction, cell)
    assert (found.forward, found.left) == pytest.approx((forward, left))


@pytest.mark.parametrize("extent", [4.5, 3.7])
def test_every_bin_edge(extent):
    for below, edge in enumerate(np.linspace(-extent, extent, 10)):
        assert (bin_of(edge - 1e-9, extent), bin_of(edge + 1e-9, extent)) == (below, below + 1)
    assert (bin_of(-1e9, extent), bin_of(1e9, extent)) == (0, 10)


def test_the_map_counts_by_cell():
    counts = interaction_map(make_interaction(direction) for direction in ("F", "F", "BL"))
    assert counts.shape == (11, 11)
    assert (counts[6, 5], counts[4, 6], counts.sum()) == (2, 1, 3)
