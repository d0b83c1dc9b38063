from collections import Counter
from itertools import repeat

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evita_ros.core.road import LanePosition
from evita_ros.search.admission import Admission
from evita_ros.search.breeding import Breeder
from evita_ros.search.contract import Attempts, Genome
from evita_ros.search.placement import Placer
from evita_ros.search.settings import SearchSettings
from evita_ros.search.variation import cross_avs, mutate_av, mutate_avs, splice
from support import crossing_road, curved_road, make_task, ring_road, straight_road

SETTINGS = SearchSettings()
STRAIGHT = Placer(straight_road(lanes=3), SETTINGS)
ROADS = [straight_road(lanes=3, sections=4), curved_road(15.0), crossing_road(), ring_road()]
placers = st.sampled_from([Placer(road, SETTINGS) for road in ROADS])
seeds = st.integers(0, 2**32)


def spaced(count, lane=1):
    return tuple(make_task(lane, 10 + 30 * i, goal=(lane, 290.0)) for i in range(count))


def is_valid(genome, placer):
    return 2 <= len(genome) <= 8 and not list(placer.validator.faults(genome))


def lineage(placer, seed):
    """Three generations of two."""
    rng = np.random.default_rng(seed)
    genomes = [placer.new_avs(rng), placer.new_avs(rng)]
    for _ in range(2):
        children = cross_avs(*genomes[-2:], SETTINGS, rng)
        genomes += [placer.repaired(mutate_avs(child, placer, rng), rng) for child in children]
    return genomes


@settings(max_examples=60)
@given(placers, seeds)
def test_sampling_crossover_mutation_and_repair_end_valid(placer, seed):
    assert all(is_valid(genome, placer) for genome in lineage(placer, seed))


@settings(max_examples=10)
@given(placers, seeds)
def test_only_the_passed_generator_decides(placer, seed):
    found = lineage(placer, seed)
    assert found == lineage(Placer(placer.road, SETTINGS), seed)  # whose caches are cold
    assert found != lineage(placer, seed + 1)


def test_new_scenarios_span_the_papers_ranges():
    rng = np.random.default_rng(0)
    genomes = [STRAIGHT.new_avs(rng) for _ in range(60)]
    avs = [av for genome in genomes for av in genome]
    assert {len(genome) for genome in genomes} == set(range(2, 9))
    assert {av.goal for av in avs} == {LanePosition(lane, 290.0) for lane in (1, 2, 3)}
    speeds = [av.speed for av in avs]
    assert (min(speeds), max(speeds)) == pytest.approx((5, 10), abs=0.1)


def test_on_a_long_road_goals_lie_at_the_greatest_route_length():
    placer = Placer(straight_road(lanes=1, length=2000.0), SearchSettings(max_route_length=600))
    assert placer.goals_from(LanePosition(1, 100.0)) == [LanePosition(1, 700.0)]


@pytest.mark.parametrize("s", [20.0, 55.0, 70.0])
def test_on_a_loop_the_goal_lies_just_behind_the_start(s):
    (goal,) = Placer(ring_road(), SETTINGS).goals_from(LanePosition(1, s))
    assert goal == LanePosition(1, s - 10)


@pytest.mark.parametrize(
    ("distance", "expected"),
    [(60, (21, 10.0)), (-60, (1, 90.0)), (500, (21, 100.0)), (-500, (1, 4.5))],
)
def test_a_start_moves_across_joints_and_stops_at_the_roads_ends(distance, expected):
    placer = Placer(straight_road(sections=3), SETTINGS)
    moved = placer.moved(LanePosition(11, 50.0), distance, np.random.default_rng(0))
    assert moved == LanePosition(*expected)


def test_equation_2_by_hand():
    (a1, a2, a3), (b1, b2, b3, b4) = first, second = spaced(3), spaced(4, lane=2)
    assert splice(first, second, 1, 3) == ((a1, b4), (b1, b2, b3, a2, a3))
    assert splice(first, second, 2, 1) == ((a1, a2, b2, b3, b4), (b1, a3))


@given(st.integers(2, 8), st.integers(2, 8), seeds)
def test_crossover_mixes_both_parents_and_loses_no_task(size, other_size, seed):
    first, second = spaced(size), spaced(other_size, lane=2)
    children = cross_avs(first, second, SETTINGS, np.random.default_rng(seed))
    assert sorted(av for child in children for av in child) == sorted([*first, *second])
    for child in children:
        assert 2 <= len(child) <= 8
        assert {av.start.lane for av in child} == {1, 2}


def test_parents_of_one_vehicle_stay_as_they_are():
    parents = spaced(1), spaced(1, lane=2)
    assert cross_avs(*parents, SearchSettings(min_vehicles=1), np.random.default_rng(0)) == parents


def test_each_attribute_mutates_a_third_of_the_time_within_its_range():
    rng, av = np.random.default_rng(0), make_task(s=100, speed=12, goal=(1, 290.0))
    mutants = [mutate_av(av, STRAIGHT, rng) for _ in range(2000)]
    shifts = [m.start.s - 100 for m in mutants if m.start.lane == 1 and m.start != av.start]
    relocated = [m for m in mutants if m.start.lane != 1]
    changes = [m.speed - 12 for m in mutants if m.speed != 12]
    goals = [m.goal.lane for m in mutants if m.goal != av.goal]
    shares = [len(found) / 2000 for found in (shifts, relocated, changes, goals)]
    assert shares == pytest.approx([1 / 6, 1 / 6, 1 / 3, 1 / 3], abs=0.03)
    assert (min(shifts), max(shifts)) == pytest.approx((-50, 50), abs=1.5)
    assert (min(changes), max(changes)) == pytest.approx((-10, 10), abs=0.2)
    assert set(goals) == {2, 3}


@pytest.mark.parametrize(
    ("size", "expected"),
    [
        (4, {3: 3 / 16, 4: 10 / 16, 5: 3 / 16}),  # adding and removing, at 1/4 each, may cancel
        (2, {2: 3 / 4, 3: 1 / 4}),
        (8, {7: 1 / 8, 8: 7 / 8}),
    ],
)
def test_vehicles_are_added_and_removed_within_the_bounds(size, expected):
    rng = np.random.default_rng(0)
    sizes = Counter(len(mutate_avs(spaced(size), STRAIGHT, rng)) for _ in range(600))
    assert {n: count / 600 for n, count in sizes.items()} == pytest.approx(expected, abs=0.05)


def test_a_task_mutates_with_one_in_n():
    placer = Placer(STRAIGHT.road, SearchSettings(min_vehicles=4, max_vehicles=4))
    rng, genome = np.random.default_rng(0), spaced(4)
    changed = [len(set(mutate_avs(genome, placer, rng)) - set(genome)) for _ in range(1000)]
    assert np.mean(changed) == pytest.approx(4 * (1 / 4) * (1 - (2 / 3) ** 3), abs=0.06)


@settings(max_examples=20)
@given(seeds)
def test_repair_changes_only_what_is_broken(seed):
    rng, (good,) = np.random.default_rng(seed), spaced(1)
    too_fast, backwards = make_task(2, speed=31), make_task(3, s=100, goal=(3, 50.0))
    tailgater = make_task(1, s=30, goal=(1, 290.0))
    found = STRAIGHT.repaired((good, too_fast, backwards, tailgater), rng)
    assert is_valid(found, STRAIGHT)
    assert found[:2] == (good, make_task(2, speed=25))
    assert (found[2].start, found[2].speed) == (backwards.start, backwards.speed)
    assert STRAIGHT.repaired(found, rng) == found


@pytest.mark.parametrize(("size", "repaired_size"), [(1, 2), (9, 8)])
def test_a_wrong_number_of_vehicles_is_counted_and_repaired(size, repaired_size):
    genome, attempts, _ = Admission(Breeder(STRAIGHT.road, SETTINGS)).admit(
        [Genome(avs=spaced(size))], np.random.default_rng(0)
    )
    assert len(genome.avs) == repaired_size
    assert attempts == Attempts(total=1, valid=1, repaired=1, broken_rules={"vehicle_count": 1})


def test_a_scenario_is_admitted_once_in_whatever_order():
    admission, rng = Admission(Breeder(STRAIGHT.road, SETTINGS)), np.random.default_rng(0)
    two, three = Genome(avs=spaced(2)), Genome(avs=spaced(3))
    assert admission.admit([two], rng) == (two, Attempts(total=1, valid=1), {})
    offspring = [two, Genome(avs=spaced(2)[::-1]), three]
    assert admission.admit(offspring, rng) == (three, Attempts(total=3, valid=3), {})
    assert admission.admit(repeat(two), rng) is None
