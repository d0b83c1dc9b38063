"""What holds for every search. Outcomes are made up, except in the campaigns at the end."""

import pytest

from evita_ros import InputError, Settings, run_campaign
from evita_ros.core.outcome import Finding, Outcome
from evita_ros.results.store import open_store
from evita_ros.search import ALGORITHMS
from evita_ros.search.contract import Genome
from evita_ros.search.region import find_region
from evita_ros.search.validity import Validator
from support import (
    crossing_road,
    make_interaction,
    make_outcome,
    make_task,
    ring_road,
    straight_road,
)
from towns import town

pytestmark = pytest.mark.parametrize("algorithm", ALGORITHMS)
ROAD = straight_road(lanes=3, sections=3)
SMALL = {"population_size": 4, "max_vehicles": 4, "max_steps": 40}


def made_up(genome):
    gap = min(av.start.s for av in genome.avs) % 10
    return make_outcome(
        *[make_interaction()] * int(gap),
        vehicles=len(genome.avs),
        findings=(Finding(kind=f"kind_{gap:.0f}", step=5, vehicles=(1, 2), x=0, y=0, lane=1),),
        closest_gap=gap,
        decisions=("driving",),
    )


def new_search(algorithm, road=ROAD, **values):
    settings = Settings(algorithm=algorithm, **SMALL | values).for_map(road)
    return ALGORITHMS[algorithm](road, settings), settings


def genomes(search, generations=3, judge=made_up):
    found = []
    while len(found) < generations * SMALL["population_size"] and (candidates := search.ask()):
        for candidate in candidates:
            found.append(candidate.genome)
            search.tell(judge(candidate.genome))
    return found


def tasks_of(found):
    return [av for genome in found for av in genome.avs]


@pytest.mark.parametrize(
    "make_road",
    [lambda: ROAD, town, ring_road, crossing_road, straight_road],
    ids=["sections", "town", "ring", "crossing with no successor", "road with no successor"],
)
def test_every_scenario_is_new_valid_and_within_the_bounds(algorithm, make_road):
    road = make_road()
    search, settings = new_search(algorithm, road, min_vehicles=3, max_pedestrians=2)
    found, validator = genomes(search), Validator(road, settings)
    assert len(found) >= 12
    distinct = {(frozenset(g.avs), g.lights, tuple(sorted(g.pedestrians))) for g in found}
    assert len(distinct) == len(found)
    assert not [fault for genome in found for fault in validator.faults(genome.avs)]
    assert {len(genome.avs) for genome in found} <= {3, 4}
    assert max(len(genome.pedestrians) for genome in found) in ((1, 2) if road.crosswalks else (0,))


def test_the_seed_decides(algorithm):
    first, again, other = (genomes(new_search(algorithm, seed=seed)[0]) for seed in (1, 1, 2))
    assert first == again != other


def test_errors_have_no_fitness_and_do_not_end_it(algorithm):
    search, _ = new_search(algorithm)
    assert {search.tell(Outcome(error="gone")) for _ in search.ask()} == {None}
    assert len(genomes(search, 2)) >= 8


def test_the_fitness_that_it_reports_is_the_papers(algorithm):
    search, _ = new_search(algorithm)
    vehicles = len(search.ask()[0].genome.avs)
    outcome = make_outcome(*[make_interaction()] * 3, vehicles=vehicles)
    assert search.tell(outcome) == (3, 3, vehicles)


def test_it_may_be_asked_ahead(algorithm):
    search, _ = new_search(algorithm, parallel_scenarios=80)
    asked = [one.genome for _ in range(8 // search.batch_size) for one in search.ask()]
    for genome in asked:
        search.tell(made_up(genome))
    assert len({*asked, *genomes(search, 1)}) >= 12


def test_each_vehicle_of_a_mixed_fleet_has_one_of_its_planners(algorithm):
    mixed = genomes(new_search(algorithm, planner="reference,frenetix")[0])
    assert {av.planner for av in tasks_of(mixed)} == {"reference", "frenetix"}
    assert {av.planner for av in tasks_of(genomes(new_search(algorithm)[0]))} == {""}


def test_starts_and_goals_lie_in_the_region(algorithm):
    search, settings = new_search(algorithm, town(), region="junction:stops,70")
    region = find_region(town(), settings)
    places = [place for av in tasks_of(genomes(search)) for place in (av.start, av.goal)]
    assert places
    assert all(region.holds(*town().point_at(place)) for place in places)


def test_on_apollo_the_vehicles_fit_the_fleet_and_can_all_start_at_rest(algorithm):
    bridges = "127.0.0.1:1,127.0.0.1:2"
    found = genomes(new_search(algorithm, town(), apollo=bridges, max_speed=0)[0])
    assert {av.speed for av in tasks_of(found)} == {0}
    assert {len(genome.avs) for genome in found} == {2}


def test_a_least_speed_is_kept(algorithm):
    avs = tasks_of(genomes(new_search(algorithm, min_speed=3)[0]))
    assert min(av.speed for av in avs) >= 3


def test_it_begins_with_what_it_is_given_and_says_why_not(algorithm):
    search, settings = new_search(algorithm)
    moving, late = make_task(1, 20, 8, (21, 50)), make_task(2, 20, 0, (22, 50), start_step=7)
    given = Genome(avs=(moving, late))
    assert search.include(given) is None
    assert search.include(given) == "it repeats an earlier one"
    assert "it has 1 vehicles" in search.include(Genome(avs=(moving,)))
    flying = make_task(2, 20, 5, (22, 50), start_step=7)
    assert "speed_out_of_range" in search.include(Genome(avs=(moving, flying)))
    found, validator = genomes(search, 4), Validator(ROAD, settings)
    assert (found[0], found.count(given)) == (given, 1)
    assert not [fault for genome in found for fault in validator.faults(genome.avs)]


def test_a_map_without_room_is_bad_input(algorithm):
    with pytest.raises(InputError, match="no drivable route"):
        new_search(algorithm, straight_road(lanes=1, length=25.0))


def test_a_resumed_campaign_is_the_uninterrupted_one(algorithm, tmp_path):
    def campaign(folder, scenarios, **options):
        touchy = {"max_steps": 24, "harsh_acceleration": 0.5}  # findings, which steer some searches
        settings = Settings(algorithm=algorithm, scenarios=scenarios, **SMALL | touchy)
        return run_campaign("merge", settings, tmp_path / folder, workers=1, **options)

    whole = campaign("whole", 10)
    assert campaign("parts", 6).total_findings
    assert (whole.executed_scenarios, whole.errors) == (10, 0)
    assert campaign("parts", 10, resume=True).digest == whole.digest

    campaign("next", 1, start_from=[f"{tmp_path / 'whole'}:7"])
    with open_store(tmp_path / "whole") as old, open_store(tmp_path / "next") as new:
        assert new.record(1).outcome == old.record(7).outcome
