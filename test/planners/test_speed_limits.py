from pathlib import Path

import pytest

from evita_ros.run.single import simulate
from support import line, make_lane, make_road, make_scenario, make_task, straight_road


def test_the_longer_way_of_a_slow_lane_change_is_no_reason_to_speed():
    run, _ = simulate(Path(__file__).parents[1] / "maps/inputs/slow_lane_change.yaml", {}, None)
    assert (run.outcome.drives[0].ending, run.outcome.findings) == ("arrived", ())


@pytest.mark.parametrize("limit", [1.5, 2.8, 4.2, 5.6])
def test_two_lane_changes_at_the_limit(run, limit):
    road = straight_road(lanes=3, speed_limit=limit)
    _, outcome = run(road, make_scenario(make_task(speed=limit, goal=(3, 75.0))))
    assert (outcome.drives[0].ending, outcome.findings) == ("arrived", ())


def test_it_takes_no_run_up_to_the_end_of_a_limit(run):
    road = make_road(
        make_lane(1, line((0, 0), (60, 0)), successors=(2,), speed_limit=5.0),
        make_lane(2, line((60, 0), (200, 0))),
    )
    trace, outcome = run(road, make_scenario(make_task(speed=5, goal=(2, 50.0))))
    assert max(state.speed for state in trace.states_of(1) if state.x < 58) < 5.25
    assert outcome.findings == ()
