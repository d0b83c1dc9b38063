"""Starts as the paper's replication package has them, and a budget of planned steps."""

import numpy as np
import pytest

from evita_ros import Settings, run_campaign
from evita_ros.results.store import open_store
from evita_ros.search.fairness import fairness_of
from evita_ros.search.placement import Placer
from evita_ros.search.settings import SearchSettings
from evita_ros.search.validity import Rule, Validator
from support import crossing_road, make_task, straight_road

BLIND = {"planner": "support:Cruiser", "max_steps": 30, "explain_time": 0}


@pytest.mark.parametrize(
    ("road", "tasks", "fair", "papers"),
    [
        (straight_road(speed_limit=8.0), [make_task(speed=20)], Rule.TOO_FAST_FOR_ROAD, None),
        (
            crossing_road(),
            [make_task(lane, 90, 12, (lane, 190)) for lane in (1, 2)],
            Rule.CONTACT_UNAVOIDABLE,
            None,
        ),
        (straight_road(), [make_task(), make_task(s=40)], Rule.GAP_TOO_SHORT, Rule.GAP_TOO_SHORT),
    ],
)
def test_without_a_fair_start_only_the_gap_in_a_lane_is_left(road, tasks, fair, papers):
    def broken(fair_start):
        return Validator(road, SearchSettings(fair_start=fair_start)).fault(tasks[0], tasks[1:])

    assert (broken(True), broken(False)) == (fair, papers)


def test_a_delayed_vehicle_starts_as_one_that_has_braked_until_its_time():
    settings = SearchSettings(min_start_speed=9, max_start_speed=9, max_start_delay=15)
    placer, rng = Placer(straight_road(), settings), np.random.default_rng(0)
    starts = {(av.speed, av.start_step) for av in (placer.new_av((), rng) for _ in range(200))}
    moving = {(round(9 - 0.9 * steps, 2), 0) for steps in range(10)}
    assert starts >= moving | {(0.0, steps) for steps in range(10, 16)}
    assert max(step for _, step in starts) == 15


def test_collisions_from_starts_that_our_rules_refuse_are_counted_apart(tmp_path):
    given = {"algorithm": "random", "min_vehicles": 8, "region": "0,0,50", "scenarios": 6}
    settings = Settings(fair_start=False, excuse_unavoidable=False, **BLIND | given)
    summary = run_campaign("town", settings, tmp_path / "out", workers=1)
    assert 0 < summary.unfair_collisions <= summary.total_collisions
    with open_store(tmp_path / "out") as store:
        rules = fairness_of(store.road, store.settings.model_copy(update={"fair_start": True}))
        for record in store.records(only_findings=False):
            assert rules(record.scenario).keys() <= record.unfair.keys()


def test_a_campaign_ends_on_its_planned_steps_and_a_wait_plans_none(tmp_path):
    settings = Settings(algorithm="doppeltest", planned_steps=300, **BLIND)
    summary = run_campaign("highway", settings, tmp_path / "out", workers=1)
    with open_store(tmp_path / "out") as store:
        steps = [record.planned_steps for record in store.records(only_findings=False)]
    assert (summary.ended_by, summary.planned_steps) == ("planned_steps", sum(steps))
    assert sum(steps[:-1]) < 300 <= summary.planned_steps < summary.vehicle_steps
