import numpy as np

from evita_ros.core.outcome import Outcome
from evita_ros.search.random_search import RandomSearch
from evita_ros.search.settings import SearchSettings
from support import make_interaction, make_outcome, straight_road


def drawn(outcome, road=None, **settings):
    search, found = RandomSearch(road or straight_road(lanes=3), SearchSettings(**settings)), []
    for _ in range(5):
        for candidate in search.ask():
            found.append(candidate.genome)
            search.tell(outcome)
    return found


def test_it_learns_nothing():
    assert drawn(make_outcome(make_interaction())) == drawn(Outcome(error="gone"))


def test_it_draws_every_number_of_vehicles():
    assert {len(genome.avs) for genome in drawn(make_outcome())} == set(range(2, 9))


def test_speeds_span_the_valid_range_and_not_that_of_new_vehicles():
    found = drawn(make_outcome(), min_speed=2, max_speed=20)
    speeds = np.array([av.speed for genome in found for av in genome.avs])
    assert 2 <= speeds.min() < 3 < 19 < speeds.max() <= 20
    assert not any(av.start_step for genome in found for av in genome.avs)


def test_a_speed_above_the_limit_is_lowered_to_it():
    found = drawn(make_outcome(), straight_road(lanes=3, speed_limit=12.0))
    speeds = [av.speed for genome in found for av in genome.avs]
    assert max(speeds) == 12
    assert speeds.count(12) > len(speeds) / 4
