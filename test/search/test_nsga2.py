import numpy as np
import pytest
from pydantic import ValidationError
from pymoo.core.population import Population
from pymoo.core.problem import Problem

from evita_ros.core.outcome import Outcome
from evita_ros.errors import InputError
from evita_ros.search.evita import EvitaSearch
from evita_ros.search.settings import SearchSettings
from evita_ros.search.survival import StableSurvival
from evita_ros.search.validity import Validator
from support import line, make_interaction, make_lane, make_outcome, make_road, straight_road

ROAD = straight_road(lanes=3)
ERROR = Outcome(error="the simulator is gone")


def by_top_speed(genome):
    """A stand-in for a simulation: the faster the fastest start, the more interactions."""
    count = int(max(av.speed for av in genome))
    return make_outcome(*[make_interaction("B")] * count, vehicles=len(genome))


def generations(count, judge=by_top_speed, **settings):
    search, found = EvitaSearch(ROAD, SearchSettings(**settings)), []
    for _ in range(count):
        found.append([candidate.genome.avs for candidate in search.ask()])
        for genome in found[-1]:
            search.tell(judge(genome))
    return found


def survivors(objectives, count, errors=(), seed=0):
    population = Population.new(
        F=np.array(objectives, dtype=np.float64),
        G=np.array([[float(i in errors)] for i in range(len(objectives))]),
    )
    problem, rng = Problem(n_var=1, n_obj=2, n_ieq_constr=1), np.random.default_rng(seed)
    return StableSurvival().do(
        problem, population, n_survive=count, random_state=rng, return_indices=True
    )


def test_every_candidate_is_new_and_valid():
    found = generations(6, population_size=7)
    genomes = [genome for generation in found for genome in generation]
    assert [len(generation) for generation in found] == [7] * 6
    assert len({tuple(sorted(genome)) for genome in genomes}) == 42
    validator = Validator(ROAD, SearchSettings())
    assert not [fault for genome in genomes for fault in validator.faults(genome)]


def test_the_search_gains_interactions_and_sheds_vehicles():
    first, *_, last = generations(25)
    counts = [[len(by_top_speed(g).interactions) for g in each] for each in (first, last)]
    assert max(counts[0]) < 10
    assert np.mean(counts[1]) > 1.5 * np.mean(counts[0])
    assert np.mean([len(g) for g in last]) < np.mean([len(g) for g in first]) - 1


def test_the_seed_decides():
    assert generations(3, seed=1) == generations(3, seed=1) != generations(3, seed=2)


def test_the_search_does_not_depend_on_how_an_unstable_sort_orders_ties(monkeypatch):
    def judge(genome):
        return ERROR if len(genome) % 2 else make_outcome(vehicles=2)

    def last_tie_first(values, axis=-1, kind=None):
        if kind in ("stable", "mergesort"):
            return argsort(values, axis, kind)
        return np.shape(values)[axis] - 1 - argsort(np.flip(values, axis), axis, "stable")

    argsort, expected = np.argsort, generations(4, judge)
    monkeypatch.setattr(np, "argsort", last_tie_first)
    assert generations(4, judge) == expected


def test_survival_is_by_front_then_by_crowding():
    # The first front is 1 to 4. Its ends are 1 and 4, and 3 has more room than 2.
    objectives = [(11, 11), (0, 10), (1, 9), (5, 5), (10, 0), (6, 6)]
    found = survivors(objectives, 5)
    assert (set(found[:2]), found[2:]) == ({1, 4}, [3, 2, 5])


def test_ties_are_broken_by_lot():
    assert {survivors([(0, 1), (1, 0)], 1, seed=seed)[0] for seed in range(10)} == {0, 1}


def test_errors_rank_last_whatever_their_objectives():
    assert survivors([(0, 0), (9, 9), (5, 5)], 3, errors=[0]) == [2, 1, 0]


def mixed(forwards):
    directions = ["F"] * forwards + ["B"] * (9 - forwards)
    return make_outcome(*map(make_interaction, directions), vehicles=8)


@pytest.mark.parametrize("worse", [ERROR, mixed(0)], ids=["errors", "only less diverse"])
def test_a_worse_generation_leaves_no_offspring(worse):
    search = EvitaSearch(ROAD, SearchSettings(crossover_probability=0, min_vehicles=6))
    good = {av for candidate in search.ask() for av in candidate.genome.avs}
    for forwards in range(10):
        search.tell(mixed(forwards))
    bad = {av for candidate in search.ask() for av in candidate.genome.avs} - good
    for _ in range(10):
        search.tell(worse)
    inherited = {av for candidate in search.ask() for av in candidate.genome.avs}
    assert inherited & good
    assert bad
    assert not inherited & bad


@pytest.mark.parametrize("message", ["the simulator is gone", ""])
def test_an_error_has_no_fitness_and_stays_out_of_the_archive(message):
    search = EvitaSearch(ROAD, SearchSettings())
    search.ask()
    assert search.tell(make_outcome(*[make_interaction()] * 3)) == (3, 3, 2)
    assert search.tell(Outcome(error=message)) is None
    assert search.tell(make_outcome()) == (0, 3, 2)


def test_the_search_goes_on_after_generations_of_errors():
    assert [len(generation) for generation in generations(3, lambda _: ERROR)] == [10] * 3


def test_a_search_that_can_find_nothing_new_ends():
    fixed = {"min_vehicles": 1, "max_vehicles": 1, "speed_mutation": 0, "position_mutation": 0}
    search = EvitaSearch(straight_road(lanes=1), SearchSettings(**fixed))
    for candidate in search.ask():
        search.tell(by_top_speed(candidate.genome.avs))
    assert search.ask() == []


@pytest.mark.parametrize(
    ("length", "width", "message"),
    [(25, 3.5, "no drivable route"), (200, 1.5, "no drivable route"), (40, 3.5, "only 1 ")],
)
def test_a_map_without_room_is_bad_input(length, width, message):
    road = make_road(make_lane(1, line((0, 0), (length, 0)), width), name="yard")
    with pytest.raises(InputError, match=f"yard: {message}"):
        EvitaSearch(road, SearchSettings())


def test_contradicting_settings_are_refused_by_name():
    with pytest.raises(ValidationError, match=r"min_vehicles \(5\) must not exceed max_vehicles"):
        SearchSettings(min_vehicles=5, max_vehicles=4)
