"""One finding in plain sentences: what led to it, who is responsible, and how close it was."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial

from evita_ros.analysis.excuses import MEMORY, could_avoid
from evita_ros.core.heights import with_heights
from evita_ros.core.outcome import Finding, Outcome
from evita_ros.core.road import RoadMap
from evita_ros.core.trace import Trace
from evita_ros.triage.chain import Tested, braked_for, chain_of
from evita_ros.triage.rss.blame import blame, earlier_violations
from evita_ros.triage.rss.closeness import closeness
from evita_ros.triage.rss.encounter import frames_between
from evita_ros.triage.rss.settings import RssSettings
from evita_ros.triage.unseen import unseen_parties

_CLOSE = 3.0  # s to a collision


@dataclass(frozen=True, slots=True, kw_only=True)
class Explanation:
    """`chain` is in order of time, and ends with who did not see whom.

    `responsibility` has the verdict first, then its numbers.
    With nobody `blamed` it is unclear, and there is no `rule`. That is `lengthwise`, `sideways`,
    `right_of_way`, or `own` for one vehicle's own doing. `dangerous_step` is the step at which
    the danger began. `closeness` is empty if nobody was near.
    """

    chain: tuple[str, ...]
    responsibility: tuple[str, ...]
    closeness: tuple[str, ...]
    blamed: tuple[int, ...]
    rule: str | None
    least_time_to_collision: float | None
    dangerous_step: int | None


def explain(
    road: RoadMap | None,
    trace: Trace,
    outcome: Outcome,
    finding: Finding,
    rss: RssSettings,
    tested: Tested = lambda _: None,
) -> Explanation:
    trace, tested = with_heights(road, trace), cache(tested)
    heeded = partial(braked_for, trace, outcome.interactions, tested=tested)
    verdict = blame(road, trace, outcome, finding, rss, heeded)
    users = tuple(dict.fromkeys((*(finding.parties or finding.vehicles), *verdict.parties)))
    near = closeness(road, trace, finding, users, verdict.dangerous_step)
    is_beside_the_point = verdict.rule == "own" and (near.least_time or 0) > _CLOSE
    return Explanation(
        chain=(
            *chain_of(trace, outcome.interactions, users, finding.step, tested),
            *unseen_parties(road, trace, users, finding.step),
        ),
        responsibility=(
            *verdict.sentences,
            *earlier_violations(outcome, finding, verdict),
            *_still_avoidable(trace, finding, verdict.blamed),
        ),
        closeness=() if is_beside_the_point else near.sentences,
        blamed=verdict.blamed,
        rule=verdict.rule,
        least_time_to_collision=near.least_time,
        dangerous_step=verdict.dangerous_step,
    )


def _still_avoidable(trace: Trace, finding: Finding, blamed: tuple[int, ...]) -> Iterator[str]:
    """Why a collision that RSS lays on the traffic counts all the same."""
    if not finding.impact or len(blamed) != 1 or blamed[0] not in finding.vehicles:
        return
    frames = frames_between(trace, finding.step - MEMORY, finding.step)
    if frames and blamed[0] in frames[-1].others:
        (own,) = set(finding.vehicles) - set(blamed)
        if could_avoid(frames, own, blamed[0], 0.0):
            yield f"Vehicle {own} could still have avoided it by braking, so it counts."
