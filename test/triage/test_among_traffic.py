"""Shrinking and near variants, among other road users."""

from dataclasses import replace
from types import SimpleNamespace

from evita_ros import Settings
from evita_ros.analysis.monitor import analyse
from evita_ros.core.agents import AgentSpec
from evita_ros.core.agents.human import Human
from evita_ros.core.agents.parked import Parked
from evita_ros.core.agents.recorded import RecordedTrajectory
from evita_ros.core.agents.walker import Walker
from evita_ros.core.road import LanePosition
from evita_ros.run.single import Run
from evita_ros.search.fairness import fairness_of
from evita_ros.simulation.loop import drive
from evita_ros.triage.less_traffic import with_traffic_at
from evita_ros.triage.shrink import _Shrinker
from evita_ros.triage.variants import variant_of
from support import Cruiser, make_scenario, make_state, make_task, straight_road

ROAD, SETTINGS = straight_road(), Settings()
RULES = fairness_of(ROAD, SETTINGS)
MIXED = make_scenario(make_task(goal=(1, 280))).with_behaviours(
    {
        2: Human(start=LanePosition(2, 60.0), speed=9.0, goal=LanePosition(2, 290.0)),
        3: Walker(points=((200.0, -9.0), (200.0, -7.0), (220.0, -7.0)), speed=1.0, start_step=5),
        4: RecordedTrajectory(tuple(make_state(4, k, 20) for k in range(50)), first_step=10),
        5: RecordedTrajectory((make_state(5, 0, 30),)),
    }
)


def run(scenario):
    trace = drive(ROAD, scenario, Cruiser, SETTINGS)
    return Run(road=ROAD, scenario=scenario, trace=trace, outcome=analyse(ROAD, trace, SETTINGS))


def test_forty_others_shrink_to_the_one_that_is_hit_in_few_runs():
    parked = {i: Parked(x=7.0 * i, y=-4.0, heading=0.0) for i in range(2, 41)}
    scenario = make_scenario(make_task()).with_behaviours(parked)
    truck = AgentSpec(behaviour=Parked(x=100.0, y=0.0, heading=0.0), type="truck")
    scenario = replace(scenario, agents=scenario.agents | {41: truck})
    outcome = run(scenario).outcome
    runner = SimpleNamespace(road=ROAD, settings=SETTINGS, repeats=1, broken_rules=RULES, run=run)
    record = SimpleNamespace(scenario=scenario, outcome=outcome, origin=None)
    shrinker = _Shrinker(runner, record, outcome.findings[0].signature, is_minimal=False).shrink()
    shrunk, finding = shrinker.best
    assert list(shrunk.scenario.others) == [41]
    assert finding.step < 40 < outcome.findings[0].step
    assert shrinker.simulations < 12


def test_with_a_later_start_the_others_go_on_as_they_did():
    before = run(replace(MIXED, max_steps=50))
    after = run(with_traffic_at(before, before.scenario, 35))
    assert list(after.scenario.others) == [2, 3, 4]
    for i, state in after.trace.frames[10].others.items():
        then = before.trace.frames[45].others[i]
        assert abs(state.x - then.x) + abs(state.y - then.y) < 0.3


def test_a_near_variant_nudges_humans_and_walkers_and_keeps_the_rest():
    variants = [variant_of(ROAD, MIXED, number, RULES) for number in range(1, 6)]
    changed = {i for one in variants for i in MIXED.agents if one.agents[i] != MIXED.agents[i]}
    assert changed == {1, 2, 3}
    assert MIXED.seed not in {one.seed for one in variants}
    roaming = MIXED.with_behaviours({2: replace(MIXED.agents[2].behaviour, goal=None)})
    assert variant_of(ROAD, roaming, 1, RULES).seed == roaming.seed  # which chooses its way
