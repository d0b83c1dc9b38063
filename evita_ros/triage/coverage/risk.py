"""The chance that the next scenario shows a root cause that no scenario has shown yet.

Causes are species and scenarios are samples, as in Böhme's "STADS: Software Testing as Species
Discovery". docs/coverage.md gives the reasoning.
"""

import math
from collections.abc import Collection, Iterator, Sequence

from evita_ros.core.lazy import deferred
from evita_ros.printable import counted
from evita_ros.results.coverage import CONFIDENCE, Risk, percent
from evita_ros.triage.causes.listing import RootCause

KIN = 30  # scenarios, within which a search's repeats of a find are taken for its offspring
ASSUMPTIONS = (
    "The next scenarios are of the same search, region, settings and planner.",
    "A fault counts only if that search can reach it, and an oracle finds it.",
    "The search does not get better at finding new causes than it was in its later half.",
    "A finding that was not examined has the cause of most others of its group.",
)
_NEXT = 100  # scenarios
_gamma_quantile = deferred("scipy.special:gammaincinv")


def risk_of(causes: Sequence[RootCause], executed: int, errors: int) -> Risk:
    sightings = [{chain.origin.scenario for chain in cause.chains} for cause in causes]
    return risk_from(sightings, executed, errors, sum(not one.is_settled for one in causes))


def risk_from(
    sightings: Sequence[Collection[int]], executed: int, errors: int = 0, unsettled: int = 0
) -> Risk:
    """`sightings` has the scenarios that showed each cause, counted from 1.

    The estimate is Good and Turing's, with Laplace's one more, so that it is never 0. The bound
    also takes the rate of the later half, which needs no independence between scenarios.
    """
    judged, half = executed - errors, executed // 2
    firsts = {min(seen) for seen in sightings}
    rare = len({min(seen) for seen in sightings if max(seen) - min(seen) <= KIN})
    late = sum(first > half for first in firsts)
    return Risk(
        estimate=_estimate(rare, judged),
        # Any error may have come in the later half.
        upper_bound=max(_highest_rate(rare, judged), _highest_rate(late, judged - half)),
        scenario_count=judged,
        cause_count=len(sightings),
        rare_count=rare,
        late_count=late,
        unsettled_count=unsettled,
        last_new_scenario=max(firsts, default=None),
    )


def grounds_of(risk: Risk) -> str:
    return " ".join(_sentences(risk))


def _sentences(risk: Risk) -> Iterator[str]:
    scenarios = counted(risk.scenario_count, "scenario")
    if not risk.cause_count:
        yield f"{scenarios} showed no cause, which does not prove that there is none."
    else:
        causes, last = counted(risk.cause_count, "cause"), risk.last_new_scenario
        yield f"{scenarios} showed {causes}, and the last new one came in scenario {last:,}."
        yield (
            f"In the later half, {counted(risk.late_count, 'scenario')} found a new cause. In all, "
            f"{risk.rare_count:,} found a rare one, seen only within {KIN} scenarios of its first."
        )
    if risk.unsettled_count:
        yield f"Not examined, so perhaps more or fewer: {counted(risk.unsettled_count, 'cause')}."
    if risk.upper_bound < 1:
        likely = percent(chance_within(risk, _NEXT))
        most = percent(1 - (1 - risk.upper_bound) ** _NEXT)
        at_worst = f", or at worst {most}" * (most != likely)
        yield f"For the next {_NEXT} scenarios together, the chance is {likely}{at_worst}."


def chance_within(risk: Risk, scenarios: int) -> float:
    """Each scenario that shows nothing new lowers the estimate for the next."""
    counts = range(risk.scenario_count, risk.scenario_count + scenarios)
    return 1 - math.prod(1 - _estimate(risk.rare_count, count) for count in counts)


def _estimate(rare: int, judged: int) -> float:
    return (rare + 1) / (judged + 2)


def _highest_rate(events: int, tries: int) -> float:
    """Poisson's upper limit, which is wider than the binomial one and lets the tries differ."""
    return min(float(_gamma_quantile(events + 1, CONFIDENCE)) / tries, 1.0) if tries > 0 else 1.0
