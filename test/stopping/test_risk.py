import numpy as np
import pytest

from evita_ros.results.coverage import fewest_scenarios_for, percent
from evita_ros.triage.coverage.risk import KIN, chance_within, risk_from


def test_a_cause_is_rare_if_only_its_finders_kin_showed_it():
    risk = risk_from([{3, 400}, {100}, {100}, {700, 700 + KIN}, {800, 801 + KIN}], 998)
    assert (risk.cause_count, risk.rare_count, risk.late_count) == (5, 2, 2)
    assert (risk.estimate, risk.last_new_scenario) == (0.003, 800)
    assert risk.upper_bound == pytest.approx(6.296 / 499, rel=1e-3)  # Poisson's table, for 2


@pytest.mark.parametrize("sightings", [[], [range(1, 600)]])
def test_no_rare_cause_is_no_certainty(sightings):
    risk = risk_from(sightings, 600)
    assert (risk.estimate, risk.upper_bound) == pytest.approx((1 / 602, 0.01), rel=0.01)


def test_after_no_rare_cause_as_many_scenarios_again_are_an_even_chance():
    assert chance_within(risk_from([], 99), 100) == pytest.approx(0.5)


def test_errors_are_no_evidence():
    assert risk_from([], 600, errors=100).upper_bound == pytest.approx(3 / 200, rel=0.01)
    assert str(risk_from([], 600, errors=600)) == str(risk_from([], 0)) == str(risk_from([], 3))
    assert "too few" in str(risk_from([], 0))


@pytest.mark.parametrize("bound", [0.5, 0.03, 0.001])
def test_the_first_look_is_when_the_bound_can_first_be_met(bound):
    fewest = fewest_scenarios_for(bound)
    assert risk_from([], fewest).upper_bound <= bound < risk_from([], fewest - 1).upper_bound


@pytest.mark.parametrize("offspring", [0, 20])
def test_it_holds_against_known_chances_also_if_each_find_is_bred_from(offspring):
    chances, rng, ratios, broken = 0.2 / np.arange(1, 201) ** 1.6, np.random.default_rng(0), [], 0
    for _ in range(200):
        seen = rng.random((len(chances), 400)) < chances[:, None]
        sightings = [{*(np.flatnonzero(row) + 1).tolist()} for row in seen if row.any()]
        risk = risk_from([its | {min(min(its) + offspring, 400)} for its in sightings], 400)
        truth = 1 - np.prod(1 - chances[~seen.any(axis=1)])
        ratios.append(risk.estimate / truth)
        broken += truth > risk.upper_bound
    assert 0.9 < np.mean(ratios) < 1.3
    assert broken <= 10


def test_a_chance_reads_as_neither_none_nor_certain():
    assert list(map(percent, (1e-7, 0.0123, 0.5, 0.999))) == ["0.00001%", "1.2%", "50%", "over 99%"]
