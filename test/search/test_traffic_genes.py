"""Other road users and AVs' types as genes. Outcomes are made up."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
from pydantic import ValidationError

from evita_ros import InputError, Settings
from evita_ros.core.agents import AgentSpec
from evita_ros.core.agents.human import Human
from evita_ros.core.agents.parked import Parked
from evita_ros.core.agents.recorded import RecordedTrajectory
from evita_ros.core.agents.walker import Walker
from evita_ros.core.geometry import boxes_overlap
from evita_ros.core.outcome import Cause, Finding
from evita_ros.core.road import LanePosition
from evita_ros.core.signals import LightTiming
from evita_ros.search import ALGORITHMS
from evita_ros.search.admission import Admission
from evita_ros.search.breeding import Breeder
from evita_ros.search.contract import Genome
from evita_ros.search.domain import counts_of
from evita_ros.search.fairness import fairness_of
from evita_ros.search.fitness import Scorer
from evita_ros.search.shapes import Shape, with_shape
from evita_ros.search.validity import Rule, Validator
from evita_ros.simulation.loop import drive
from search.test_algorithms import genomes, new_search
from support import (
    Cruiser,
    make_interaction,
    make_outcome,
    make_scenario,
    make_state,
    make_task,
    straight_road,
)

every_search = pytest.mark.parametrize("algorithm", ALGORITHMS)
ROAD, ONE_LANE = straight_road(speed_limit=14.0), straight_road(lanes=1)
TRAFFIC = {"max_humans": 4, "max_parked": 3, "max_walkers": 2, "max_steps": 200}
SIZE = {"vehicle_length": 4, "vehicle_width": 2}


def recording(number, x, y, speed, steps=60):
    states = (make_state(number, x + speed * k / 10, y, speed=speed) for k in range(steps))
    return RecordedTrajectory(tuple(states))


def drawn(road, count, **values):
    breeder, rng = Breeder(road, Settings(max_vehicles=1, **values)), np.random.default_rng(0)
    return [breeder.new(rng).scenario(0) for _ in range(count)]


@every_search
def test_every_search_varies_fair_traffic_of_each_kind(algorithm):
    search, settings = new_search(algorithm, ROAD, av_types="car,truck:9x2.5", **TRAFFIC)
    scenarios = [genome.scenario(0) for genome in genomes(search)]
    assert not any(map(fairness_of(ROAD, settings), scenarios))
    for kind, most in ((Human, 4), (Parked, 3), (Walker, 2)):
        assert 0 < max(len(one.behaviours(kind)) for one in scenarios) <= most
    assert len({frozenset(one.others.values()) for one in scenarios}) > len(scenarios) / 2
    shapes = {(s.agents[i].type, s.agents[i].size) for s in scenarios for i in s.avs}
    assert shapes == {(None, None), ("truck", (9, 2.5))}
    for scenario in scenarios[::3]:
        first = drive(ROAD, replace(scenario, max_steps=1), Cruiser, settings).frames[0]
        boxes = [state.box for state in first.everyone.values()]
        assert not any(itertools.starmap(boxes_overlap, itertools.combinations(boxes, 2)))


@every_search
def test_one_av_in_traffic_is_a_campaign(algorithm):
    search, _ = new_search(algorithm, ROAD, max_vehicles=1, **TRAFFIC)
    found = genomes(search)
    assert len(found) == 12
    assert all(len(genome.avs) == 1 and genome.others for genome in found)


def test_every_scenario_has_a_vehicle_under_test():
    fleet = {"planner": "a=reference,b=reference,c=reference", "under_test": "b"}
    found = genomes(new_search("evita", ROAD, max_vehicles=2, **fleet)[0])
    planners = [{av.planner for av in genome.avs} for genome in found]
    assert all("b" in names for names in planners)
    assert set().union(*planners) == {"a", "b", "c"}


def test_with_no_traffic_its_genes_draw_no_number():
    breeder, rng = Breeder(ROAD, Settings()), np.random.default_rng(0)
    genome = breeder.new(rng)
    before, genes = rng.bit_generator.state, breeder.traffic
    assert {f(genome, rng) for f in (genes.new, genes.mutated, genes.repaired)} == {genome}
    assert breeder.placer.shaped(genome.avs[0], rng) == genome.avs[0]
    assert rng.bit_generator.state == before


def test_the_same_traffic_in_another_order_is_a_repeat():
    breeder, rng = Breeder(ROAD, Settings(max_parked=4)), np.random.default_rng(0)
    genome, admission = breeder.new(rng), Admission(breeder)
    turned, fewer = (replace(genome, others=o) for o in (genome.others[::-1], genome.others[1:]))
    assert admission.admit([genome], rng).genome == genome
    assert admission.admit([turned, fewer], rng).genome == fewer


def test_validity_goes_by_each_vehicles_own_size():
    validator, bus = Validator(ROAD, Settings(**SIZE)), Shape("bus")
    rear, near, far = (make_task(1, s, speed=0) for s in (20, 29.9, 30.1))
    assert validator.fault(rear, [near]) is None
    assert validator.fault(rear, [with_shape(near, bus)]) == Rule.GAP_TOO_SHORT  # 2 + 2 + 6 m
    assert validator.fault(rear, [with_shape(far, bus)]) is None
    assert validator.own_fault(with_shape(make_task(1, 5), bus)) == Rule.START_OFF_ROAD


@pytest.mark.parametrize(
    ("road", "other", "rule"),
    [
        # At 10 m/s it needs 6 + 16.7 m, 2 m to spare, and half of each car.
        (ROAD, Parked(x=49.0, y=0.0, heading=0.0), Rule.OTHER_TOO_NEAR),
        (ROAD, Parked(x=51.0, y=0.0, heading=0.0), None),
        (ROAD, Parked(x=120.0, y=0.0, heading=0.0), Rule.WAY_BLOCKED),  # on its goal
        (ONE_LANE, Parked(x=70.0, y=0.0, heading=0.0), Rule.WAY_BLOCKED),
        (ONE_LANE, Parked(x=30.0, y=-2.8, heading=0.0), None),
        (ROAD, Walker(points=((30.0, -1.5), (30.0, 7.0)), speed=1.0), Rule.OTHER_TOO_NEAR),
        (ROAD, Walker(points=((45.0, -1.5), (45.0, 7.0)), speed=1.0), None),
        (ROAD, recording(2, 32, 0, 0), Rule.OTHER_TOO_NEAR),
        (ROAD, recording(2, 32, 0, 10), None),
        (ROAD, recording(2, 8, 0, 20), Rule.OTHER_TOO_NEAR),
        (ROAD, recording(2, 8, 0, 10), None),
    ],
)
def test_a_start_leaves_the_av_a_way_out(road, other, rule):
    scenario = make_scenario(make_task()).with_behaviours({2: other})
    assert fairness_of(road, Settings(max_parked=1, **SIZE))(scenario).get(2) == rule


@pytest.mark.parametrize(
    ("other", "rules"),
    [
        (Human(start=LanePosition(1, 44.0), speed=10.0), {Rule.OTHER_TOO_NEAR}),  # 2 s and 4.5 m
        (Human(start=LanePosition(1, 45.0), speed=10.0), set()),
        (Human(start=LanePosition(1, 200.0), speed=10.0), {Rule.OTHER_TOO_FAR}),
        (Walker(points=((44.0, -3.0), (44.0, 7.0)), speed=1.0), {Rule.OTHER_TOO_NEAR}),
        (Walker(points=((45.0, -3.0), (45.0, 7.0)), speed=1.0), set()),
        (Parked(x=200.0, y=0.0, heading=0.0), {Rule.OTHER_TOO_FAR}),
    ],
)
def test_what_is_drawn_matters_and_calls_for_no_sudden_braking(other, rules):
    genome = Genome(avs=(make_task(),), others=(AgentSpec(behaviour=other),))
    assert Breeder(ROAD, Settings(**SIZE)).traffic.broken_rules(genome) == rules


@pytest.mark.parametrize("block_lanes", [False, True])
def test_the_only_lane_is_shut_only_on_request(block_lanes):
    scenarios = drawn(ONE_LANE, 8, max_parked=3, block_lanes=block_lanes)
    sides = {round(p.y) and -1 for one in scenarios for p in one.behaviours(Parked).values()}
    assert sides == ({-1, 0} if block_lanes else {-1})


def test_some_walkers_step_out_before_a_parked_truck_and_all_leave_the_road():
    hidden = 0
    for scenario in drawn(ROAD, 10, max_parked=2, parked_types="truck", max_walkers=2):
        for walker in scenario.behaviours(Walker).values():
            (x, y), (_, end) = walker.points
            assert min(y, end) < -2.2
            assert max(y, end) > 5.7
            fronts = ((p.x + 7.1 / 2, p.y) for p in scenario.behaviours(Parked).values())
            hidden += any(math.dist((x, y), front) < 1 for front in fronts)
    assert hidden >= 2


def test_what_finds_no_room_is_refused():
    with pytest.raises(InputError, match="max_humans is 2"):
        new_search("random", ONE_LANE, max_humans=2, human_types="bicycle")
    with pytest.raises(InputError, match="av_types has truck:9x4"):
        new_search("random", ONE_LANE, av_types="car,truck:9x4")


@pytest.mark.parametrize(
    "values",
    [
        {"av_types": "bicycle"},
        {"av_types": "truck:9"},
        {"av_types": "truck", "planner": "apollo", "apollo": "localhost,localhost:9091"},
        {"human_types": "bus:10x2"},
        {"parked_types": ""},
    ],
)
def test_bad_types_are_refused(values):
    with pytest.raises(ValidationError, match=next(iter(values))):
        Settings(**values)


@every_search
def test_an_odd_bounds_the_avs_and_the_traffic_together(algorithm):
    odd = "odd { constraints { include vehicles 4 to 5; include pedestrians 1 } }"
    search, _ = new_search(algorithm, ROAD, odd=odd, **TRAFFIC)
    counts = [counts_of(genome.scenario(0)) for genome in genomes(search)]
    assert len(counts) == 12
    assert all(one["vehicles"] in (4, 5) and one["pedestrians"] == 1 for one in counts)


@pytest.mark.parametrize(
    ("rule", "key"), [("vehicles 1 to 2", "max_humans"), ("pedestrians 0", "max_walkers")]
)
def test_an_odd_with_no_room_for_the_traffic_is_refused(rule, key):
    with pytest.raises(InputError, match=key):
        Settings(odd=f"odd {{ constraints {{ include {rule} }} }}", **TRAFFIC).for_map(ROAD)


@every_search
def test_given_traffic_is_in_every_scenario_and_shifts_as_one(algorithm):
    search, settings = new_search(algorithm, ROAD, min_vehicles=1, max_vehicles=1)
    others = {1: recording(1, 28, 0, 15), 7: recording(7, 60, 3.5, 15), 8: recording(8, 9, 3.5, 15)}
    lights = LightTiming(recorded=((5, ((0, "green"), (40, "red"))),))
    scenario = replace(make_scenario(), lights=lights)
    scenario = scenario.with_behaviours({2: make_task(speed=15), **others})
    # Over the limit and tailgating, as people drive.
    assert set(fairness_of(ROAD, settings)(scenario)) == {1, 2}
    assert search.include(Genome.of(scenario, settings)) is None
    found, skips = [genome.scenario(0) for genome in genomes(search, 5)], set()
    assert (len(found), list(found[0].agents)) == (20, [1, 201, 7, 8])
    for one in found:
        recordings = one.behaviours(RecordedTrajectory)
        assert len(recordings) >= 2
        assert all(state.id == i for i, its in recordings.items() for state in its.states)
        (skip,) = {60 - len(its.states) for its in recordings.values()}
        assert one.lights.recorded == ((5, ((0, "green"), (40 - skip, "red"))),)
        skips.add(skip)
    assert len(skips) > 1
    assert len({one.avs[1] for one in found}) > 3


def test_a_given_av_keeps_its_type():
    agents = {1: AgentSpec(behaviour=make_task(), type="bus", size=(10.0, 2.5))}
    scenario = replace(make_scenario(), agents=agents)
    assert Genome.of(scenario, Settings()).scenario(0) == scenario


def test_a_meeting_that_does_not_count_earns_nothing():
    walker = make_interaction(cause=Cause(kind="pedestrian", id=201, distance=1.0))
    outcome = make_outcome(walker, walker, make_interaction())
    crash = Finding(kind="collision", step=5, vehicles=(1, 201), x=0, y=0, lane=1)
    assert Scorer(Settings()).score(replace(outcome, findings=(crash,))).interactions == 3
    assert Scorer(Settings()).score(replace(outcome, excused=(crash,))).interactions == 1
