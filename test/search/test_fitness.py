import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evita_ros.core.outcome import Outcome, interaction_map
from evita_ros.search.fitness import Scorer, direction_counts
from evita_ros.search.settings import SearchSettings
from support import make_interaction, make_outcome


def outcome(**counts):
    return make_outcome(*(make_interaction(name) for name, n in counts.items() for _ in range(n)))


def diversities(*outcomes, **settings):
    scorer = Scorer(SearchSettings(**settings))
    return [scorer.score(each).diversity for each in outcomes]


def test_equations_3_and_5_by_hand():
    # Vehicle 1 interacts at two steps, once in the centre cell; 2 at one; 3 never.
    interactions = [
        make_interaction("B", vehicle=1, step=4),
        make_interaction(None, vehicle=1, step=5),
        make_interaction("L", vehicle=2, step=5),
    ]
    fitness = Scorer(SearchSettings()).score(make_outcome(*interactions, vehicles=3))
    assert (fitness.interactions, fitness.vehicles) == (3, 3)


def test_the_vector_is_in_the_papers_order_and_leaves_out_the_centre():
    found = outcome(BL=1, L=2, FL=3, B=4, F=5, BR=6, R=7, FR=8).interactions
    assert direction_counts([*found, make_interaction(None)]).tolist() == list(range(1, 9))


def test_equation_4_by_hand():
    found = diversities(
        outcome(F=3, L=4),  # the first is measured against zeros
        outcome(F=1),  # to the first; zeros are no earlier scenario
        outcome(F=3, L=4, B=2),  # to the first, not to the latest
        outcome(F=1),
        outcome(),
    )
    assert found == pytest.approx([5, math.sqrt(2**2 + 4**2), 2, 0, 1])


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=2, max_size=20))
def test_diversity_is_the_least_distance_to_all_earlier_scenarios(counts):
    found = diversities(*(outcome(B=back, R=right) for back, right in counts))
    expected = [min(math.dist(c, e) for e in counts[:i]) for i, c in enumerate(counts) if i]
    np.testing.assert_allclose(found[1:], expected)


def test_whole_map_counts_tell_a_hard_change_from_a_mild_one():
    mild, hard = (make_outcome(make_interaction(cell=(row, 5))) for row in (4, 0))
    assert diversities(mild, hard)[1] == 0
    assert diversities(mild, hard, diversity_counts="cells")[1] == pytest.approx(math.sqrt(2))


@pytest.mark.parametrize("counted", ["directions", "cells"])
def test_a_long_archive_gives_the_distance_to_the_nearest_of_all(counted):
    rng, scorer = np.random.default_rng(5), Scorer(SearchSettings(diversity_counts=counted))
    some = make_interaction("F")
    earlier = []
    for _ in range(500):
        cells = rng.integers(4, 7, size=(rng.integers(12), 2)).tolist()
        found = tuple(replace(some, cell=tuple(cell)) for cell in cells)
        counts = interaction_map(found).ravel() if counted == "cells" else direction_counts(found)
        nearest = np.linalg.norm(np.array(earlier or [0 * counts]) - counts, axis=1).min()
        assert scorer.score(Outcome(interactions=found)).diversity == nearest
        earlier.append(counts)
