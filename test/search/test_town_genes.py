"""Lights and pedestrians in the genome, and the rules that junctions add."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from evita_ros.core.agents.pedestrian import Pedestrian
from evita_ros.core.routes import find_route
from evita_ros.core.signals import LightTiming, signal_plan
from evita_ros.search.admission import Admission
from evita_ros.search.breeding import Breeder
from evita_ros.search.contract import Genome
from evita_ros.search.lights import LightGenes
from evita_ros.search.settings import SearchSettings
from evita_ros.search.validity import Rule, Validator
from support import make_task, straight_road
from towns import SAN_FRANCISCO, road_at, town

SETTINGS = SearchSettings(max_pedestrians=3)
BREEDER = Breeder(town(), SETTINGS)
NORTHWARD = make_task(13, 20, 5, goal=(2, 60.0))
EASTWARD = make_task(9, 20, 5, goal=(7, 60.0))
MOTHER = Genome(
    avs=(NORTHWARD, EASTWARD),
    lights=LightTiming(green_steps=20, first_phase=1),
    pedestrians=(Pedestrian(crosswalk=58, start_step=5, speed=1.0),),
)
FATHER = Genome(avs=(make_task(29, goal=(1, 50.0)), make_task(31, goal=(4, 50.0))))


def fault(av):
    return Validator(town(), SearchSettings(vehicle_length=4)).own_fault(av)


@pytest.mark.parametrize(
    ("hit", "near_miss"),
    [
        # The line is at 80 m; the front is 2 m ahead, and keeps 1 m from it.
        (make_task(13, 77.1, 0, goal=(2, 60.0)), make_task(13, 76.9, 0, goal=(2, 60.0))),
        (make_task(27, 15, 0, goal=(2, 60.0)), make_task(2, 3, 0, goal=(2, 60.0))),
        (make_task(45, 78, 0, goal=(3, 60.0)), make_task(45, 76, 0, goal=(3, 60.0))),
    ],
    ids=["at a light", "inside", "with right of way"],
)
def test_nobody_starts_in_a_junction(hit, near_miss):
    assert (fault(hit), fault(near_miss)) == (Rule.START_IN_JUNCTION, None)


@pytest.mark.parametrize(
    ("lane", "goal"), [(13, 2), (29, 1), (47, 46)], ids=["light", "stop", "yield"]
)
def test_a_start_must_be_able_to_stop_for_the_first_light_or_sign(lane, goal):
    # From 9 m/s, 0.6 s and 3 m/s² take 18.9 m, and the centre must stand by 77 m.
    hit, near_miss = (make_task(lane, s, 9, goal=(goal, 60.0)) for s in (58.3, 57.9))
    assert (fault(hit), fault(near_miss)) == (Rule.TOO_FAST_FOR_ROAD, None)


def is_crossed(crosswalk, avs):
    road = town()
    routes = (find_route(road, av.start, av.goal, SETTINGS.lane_change_room) for av in avs)
    lanes = [road.lanes[i] for route in routes for leg in route.legs for i in leg.lanes]
    outline = road.crosswalks[crosswalk].outline
    return any(outline.intersects(shapely.LineString(lane.centre)) for lane in lanes)


@settings(max_examples=25)
@given(st.integers(0, 2**32))
def test_the_operators_keep_tasks_lights_and_walks_valid(seed):
    rng = np.random.default_rng(seed)
    genomes = [BREEDER.new(rng), BREEDER.new(rng)]
    for _ in range(3):
        children = BREEDER.crossed(*genomes[-2:], rng)
        genomes += [BREEDER.repaired(BREEDER.mutated(child, rng), rng) for child in children]
    for genome in genomes:
        assert not list(BREEDER.placer.validator.faults(genome.avs))
        assert 50 <= genome.lights.green_steps <= 150
        assert genome.lights.first_phase in range(4)
        assert len(genome.pedestrians) <= 3
        for pedestrian in genome.pedestrians:
            assert 0.8 <= pedestrian.speed <= 1.8
            assert 0 <= pedestrian.start_step <= 150
            assert is_crossed(pedestrian.crosswalk, genome.avs)


def test_new_genomes_span_the_ranges():
    rng = np.random.default_rng(0)
    breeder = Breeder(town(), SearchSettings(max_pedestrians=2, max_vehicles=2, max_green_steps=52))
    genomes = [breeder.new(rng) for _ in range(60)]
    assert {genome.lights.green_steps for genome in genomes} == {50, 51, 52}
    assert {genome.lights.first_phase for genome in genomes} == {0, 1, 2, 3}
    assert {len(genome.pedestrians) for genome in genomes} == {0, 1, 2}


def test_green_time_and_first_colours_each_mutate_half_of_the_time():
    genes, rng = LightGenes(town(), town().lanes, SETTINGS), np.random.default_rng(0)
    mutants = [genes.mutated(MOTHER.lights, rng) for _ in range(2000)]
    kinds = Counter((m.green_steps != 20, m.first_phase != 1) for m in mutants)
    assert [count / 2000 for count in kinds.values()] == pytest.approx([1 / 4] * 4, abs=0.03)


def test_a_new_first_phase_changes_every_junction_of_a_city(request):
    road, rng = road_at(request, SAN_FRANCISCO), np.random.default_rng(0)
    genes, plan = LightGenes(road, road.lanes, SETTINGS), signal_plan(road)
    phases = {genes.mutated(LightTiming(), rng).first_phase for _ in range(50)} - {0}
    assert phases
    assert all(phase % len(cycle) for phase in phases for cycle in plan.cycles)


def test_crossover_swaps_the_lights_or_the_walks_or_splices_the_tasks():
    rng, (a1, a2), (b1, b2) = np.random.default_rng(0), MOTHER.avs, FATHER.avs
    found = Counter(BREEDER.crossed(MOTHER, FATHER, rng) for _ in range(900))
    expected = [
        (replace(MOTHER, lights=FATHER.lights), replace(FATHER, lights=MOTHER.lights)),
        (replace(MOTHER, pedestrians=()), replace(FATHER, pedestrians=MOTHER.pedestrians)),
        (replace(MOTHER, avs=(a1, b2)), replace(FATHER, avs=(b1, a2))),
    ]
    assert found == pytest.approx(dict.fromkeys(expected, 300), abs=45)


@pytest.mark.parametrize(
    "breeder",
    [Breeder(straight_road(), SETTINGS), Breeder(town(), SearchSettings(region="120,120,70"))],
    ids=["highway", "a region with no light, and pedestrians off"],
)
def test_genes_that_would_change_nothing_stay_out(breeder):
    rng = np.random.default_rng(0)
    genomes = [breeder.mutated(breeder.new(rng), rng) for _ in range(10)]
    assert {(genome.lights, genome.pedestrians) for genome in genomes} == {(LightTiming(), ())}


def test_other_lights_or_walks_make_a_new_scenario():
    admission, rng = Admission(BREEDER), np.random.default_rng(0)
    variants = [MOTHER, replace(MOTHER, lights=LightTiming()), replace(MOTHER, pedestrians=())]
    assert [admission.admit(variants, rng).genome for _ in variants] == variants


def test_half_of_new_timings_are_permissive_if_that_is_asked_for():
    settings, rng = SearchSettings(permissive_turns=True), np.random.default_rng(0)
    genes = LightGenes(town(), town().lanes, settings)
    drawn = [genes.new(rng) for _ in range(1000)]
    assert sum(one.is_permissive for one in drawn) == pytest.approx(500, abs=50)
    mutants = [genes.mutated(one, rng) for one in drawn]
    changed = (a.is_permissive != b.is_permissive for a, b in zip(drawn, mutants, strict=True))
    assert sum(changed) == pytest.approx(200, abs=40)
    assert {one.first_phase for one in (*drawn, *mutants) if one.is_permissive} == {0, 1}


def test_by_default_a_timing_takes_two_draws_and_is_protected():
    ours, theirs = np.random.default_rng(0), np.random.default_rng(0)
    timing = LightGenes(town(), town().lanes, SETTINGS).new(ours)
    assert timing == LightTiming(
        green_steps=50 + theirs.integers(101), first_phase=theirs.integers(4)
    )
    assert ours.random() == theirs.random()
