from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from evita_ros import Settings, run_campaign
from evita_ros.core.agents.pedestrian import Pedestrian
from evita_ros.core.geometry import box_distance
from evita_ros.core.outcome import Finding
from evita_ros.core.routes import find_route
from evita_ros.results.store import open_store
from evita_ros.run.replay import Replayer
from evita_ros.search.contract import Fitness, Genome
from evita_ros.search.doppeltest.pedestrians import PedestrianGenes
from evita_ros.search.doppeltest.search import DoppelTestBreeder, DoppelTestSearch
from evita_ros.search.doppeltest.vehicles import VehicleGenes
from evita_ros.search.placement import Placer
from support import crossing_road, make_outcome, make_task, straight_road
from towns import town

CROSSING, PARALLEL = crossing_road(), straight_road(lanes=4, sections=3)
SPEEDING = Finding(kind="speeding", step=1, vehicles=(1,), x=0, y=0, lane=1)


def settings_on(road, **values):
    return Settings(algorithm="doppeltest", **values).for_map(road)


def vehicle_genes(road, **values):
    return VehicleGenes(Placer(road, settings_on(road, **values)))


def car(lane, s=20, step=0, goal=None):
    return make_task(lane, s, 0, goal or (lane, 190), start_step=step)


def parallel_car(lane, s=20, step=0):
    return car(lane, s, step, (lane + 10, 50))


def draws(operator, *parents, count=300):
    rng = np.random.default_rng(0)
    return [operator(*parents, rng) for _ in range(count)]


def shares(values):
    return {value: count / len(values) for value, count in Counter(values).items()}


def objectives(avs, **fields):
    search = DoppelTestSearch(CROSSING, settings_on(CROSSING))
    return search.objectives(Genome(avs=avs), make_outcome(**fields), Fitness(9, 9.0, 9))


@pytest.fixture(scope="module")
def breeder():
    return DoppelTestBreeder(town(), settings_on(town(), max_vehicles=5))


@pytest.fixture(scope="module")
def population(breeder):
    return draws(breeder.new, count=40)


def test_it_wants_a_small_gap_and_many_decisions_conflicts_and_findings():
    found = objectives(
        (car(1), car(2)),
        closest_gap=1.5,
        decisions=("driving", "idle", "yield vehicle"),
        findings=(SPEEDING, SPEEDING),
    )
    assert found == (1.5, -3, -1, -2)


def test_a_collision_is_the_best_gap_and_no_meeting_the_worst():
    gaps = [objectives((car(1),), closest_gap=gap)[0] for gap in (0, 900, None)]
    assert gaps[0] < gaps[1] < gaps[2]


def test_a_conflict_is_between_routes_however_many_drive_them():
    genes = vehicle_genes(CROSSING)
    assert genes.conflicts([car(1), car(1, 40)]) == 0
    assert genes.conflicts([car(1), car(1, 40), car(2), car(2, 40)]) == 1
    genes = vehicle_genes(PARALLEL)
    assert genes.conflicts([parallel_car(1), parallel_car(2)]) == 0
    assert genes.conflicts([parallel_car(1), car(11, goal=(21, 50))]) == 1


def test_selection_follows_its_own_objectives():
    search, told = DoppelTestSearch(PARALLEL, settings_on(PARALLEL, population_size=4)), []
    for _ in range(2):
        for candidate in search.ask():
            told.append(candidate.genome)
            rank = len(told)
            search.tell(make_outcome(closest_gap=9 - rank, findings=(SPEEDING,) * rank))
    assert told[-1] in search.population
    assert told[0] not in search.population


def test_new_vehicles_stand_apart_on_short_routes_that_conflict(breeder, population):
    road, outline = town(), breeder.placer.validator.outline
    assert {len(genome.avs) for genome in population} == {2, 3, 4, 5}
    for genome in population:
        assert breeder.vehicles.conflicts(genome.avs)
        for index, av in enumerate(genome.avs):
            route = find_route(road, av.start, av.goal, breeder.settings.lane_change_room)
            assert (av.speed, route.lane_changes) == (0, 0)
            assert 2 <= len(route.lanes) <= 5
            assert all(box_distance(outline(av), outline(o)) >= 5 for o in genome.avs[:index])


def test_delays_are_whole_seconds_within_half_a_run_and_one_vehicle_has_none(population):
    steps = [[av.start_step for av in genome.avs] for genome in population]
    assert set(map(min, steps)) == {0}
    assert 100 < max(map(max, steps)) <= 150
    assert not [step for each in steps for step in each if step % 10]


def test_pedestrians_come_by_default_each_on_its_own_crosswalk(population):
    assert {len(genome.pedestrians) for genome in population} == set(range(6))
    assert all(len({w.crosswalk for w in g.pedestrians}) == len(g.pedestrians) for g in population)
    pedestrians = [pedestrian for genome in population for pedestrian in genome.pedestrians]
    assert 1.25 <= min(w.speed for w in pedestrians) < 2.5 < max(w.speed for w in pedestrians) <= 3
    assert 250 < max(pedestrian.start_step for pedestrian in pedestrians) <= 300


def test_the_users_settings_win_over_its_defaults():
    breeder = DoppelTestBreeder(town(), settings_on(town(), max_pedestrians=0, latest_start_step=0))
    found = draws(breeder.new, count=5)
    assert not [g for g in found if g.pedestrians or any(av.start_step for av in g.avs)]


def test_where_no_routes_meet_two_vehicles_share_one():
    found = draws(vehicle_genes(straight_road(4, sections=2), max_vehicles=3).new, count=10)
    assert all(len({av.start.lane for av in avs}) < len(avs) for avs in found)


def test_a_way_out_gets_vehicles_only_when_the_other_lanes_are_full():
    road = straight_road(lanes=1, length=120, sections=2)
    for count, lanes in ((2, {1}), (7, {1, 11})):
        found = draws(vehicle_genes(road, min_vehicles=count, max_vehicles=count).new, count=3)
        assert {av.start.lane for avs in found for av in avs} == lanes


def test_a_mutation_removes_adds_or_redraws_one_vehicle():
    parent = car(1), car(1, 60, 30), car(2, 20, 50)
    children = draws(vehicle_genes(CROSSING).mutated, parent)
    assert shares([len(c) for c in children]) == pytest.approx({2: 0.1, 4: 0.3, 3: 0.6}, abs=0.07)
    assert all(len(set(child) - set(parent)) <= 1 for child in children)
    redrawn = [child for child in children if len(child) == 3]
    assert {tuple(av.goal for av in child) for child in redrawn} == {
        tuple(av.goal for av in parent)
    }
    assert len({child[0].start_step for child in redrawn}) > 5


def test_an_added_vehicle_meets_another():
    parent = parallel_car(1), parallel_car(2)
    children = draws(vehicle_genes(PARALLEL).mutated, parent, count=60)
    assert {child[2].start.lane % 10 for child in children if len(child) == 3} == {1, 2}


def test_on_a_shared_route_a_child_takes_the_mates_place_or_time():
    own, mate = (car(1, 20, 10), car(2)), (car(1, 60, 70), car(1, 40, goal=(2, 190)))
    expected = {(car(1, 60, 10), car(2)): 0.475, (car(1, 20, 70), car(2)): 0.475, mate: 0.05}
    children = draws(vehicle_genes(CROSSING).crossed, own, mate)
    assert shares(children) == pytest.approx(expected, abs=0.07)


def test_otherwise_it_takes_a_conflicting_vehicle_if_it_has_room():
    own, mate = (car(1), car(1, 60)), (car(2), car(2, 60))
    children = set(draws(vehicle_genes(CROSSING).crossed, own, mate))
    assert children == {mate, (*own, mate[0]), (*own, mate[1])}
    full = draws(vehicle_genes(CROSSING, max_vehicles=2).crossed, own, mate)
    assert len(set(map(frozenset, full))) == 6  # any two of the four


def test_without_a_conflict_it_draws_any_number_from_both_parents():
    own, mate = (parallel_car(1), parallel_car(1, 60)), (parallel_car(4), parallel_car(4, 60))
    children = draws(vehicle_genes(PARALLEL).crossed, own, mate)
    assert {av for child in children for av in child} == {*own, *mate}
    sizes = shares([len(child) for child in children])
    assert sizes == pytest.approx({2: 0.37, 3: 0.32, 4: 0.32}, abs=0.07)


def test_pedestrians_are_removed_added_redrawn_and_mixed(breeder):
    genes = PedestrianGenes(breeder.placer)
    pedestrian = Pedestrian(crosswalk=min(town().crosswalks), start_step=5, speed=2.0)
    assert {len(child) for child in draws(genes.mutated, ())} == {1}
    children = draws(genes.mutated, (pedestrian,))
    assert shares([len(c) for c in children]) == pytest.approx({0: 0.2, 2: 0.2, 1: 0.6}, abs=0.07)
    assert {child[0].crosswalk for child in children if child} == {pedestrian.crosswalk}
    assert (pedestrian,) not in children
    mixed = draws(genes.crossed, (pedestrian,), (replace(pedestrian, speed=3.0),))
    assert shares([len(c) for c in mixed]) == pytest.approx({0: 0.3, 1: 0.4, 2: 0.3}, abs=0.07)


def test_an_operator_changes_one_section(breeder, population):
    own, mate = [genome for genome in population if len(genome.pedestrians) > 2][:2]

    def changed(children):
        names = ("avs", "pedestrians", "lights")
        found = [[n for n in names if getattr(child, n) != getattr(own, n)] for child in children]
        assert max(map(len, found)) == 1
        return shares([each[0] for each in found if each])

    even = dict.fromkeys(("avs", "pedestrians", "lights"), 1 / 3)
    assert changed(draws(breeder.mutated, own)) == pytest.approx(even, abs=0.1)
    weighted = {"avs": 0.6, "pedestrians": 0.2, "lights": 0.2}
    assert changed(draws(breeder.child, own, mate)) == pytest.approx(weighted, abs=0.1)


def test_in_a_campaign_vehicles_wait_and_pedestrians_cross(tmp_path):
    short = {"max_steps": 40, "latest_walk_step": 10, "max_vehicles": 3, "explain_time": 0}
    settings = Settings(algorithm="doppeltest", scenarios=4, **short)
    run_campaign("town", settings, tmp_path / "out", workers=1)
    with open_store(tmp_path / "out") as store, Replayer(store) as again:
        runs = [again.replay(record)[0] for record in store.records(only_findings=False)]
    delays = set()
    for run in runs:
        for vehicle, av in run.scenario.avs.items():
            driven = (f.step for f in run.trace.frames if f.plans[vehicle].status != "idle")
            assert next(driven) == av.start_step
            delays.add(av.start_step)
        assert "driving" in run.outcome.decisions
        assert run.outcome.closest_gap
    assert {0} < delays <= {0, 10, 20}
    assert any(run.trace.states_of(number) for run in runs for number in run.scenario.pedestrians)
