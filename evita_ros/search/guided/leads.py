"""What a run leaves to follow up: failures that are still rare, and pairs that nearly failed."""

import math
from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass

from evita_ros.core.outcome import Finding, Outcome
from evita_ros.core.sketch import Approach, Sketch
from evita_ros.search.contract import Genome
from evita_ros.search.guided.prospects import cost

# A collision of a new class or group is worth 1.
_KNOWN_CLASS, _OTHER_FINDING, _CLOSE_CALL = 0.15, 0.25, 0.2
_GIVEN = 1.0
_ALONE = 0.3  # the share of that for a finding of one vehicle
_FAMILIAR = 30  # collisions of one group, which halve the worth of one more
_USUAL = 3  # findings of its kind, or calls as close, which do so
_GAP, _TIME_LEFT, _STANDOFF = 0.5, 0.5, 8.0  # m, s and s: the scales of closeness
_LEVELS = 20  # of closeness
_CLOSER = 1.15  # times its parent's worth, for a lead that has come further
_FADING = 0.6  # of a lead's promise, with each miss
_USUAL_VEHICLES, _DEAREST = 3, 1.5  # in a child that counts as one miss; the most misses for one
_CHEAPEST, _THRIFT = 0.7, 0.6  # a lead's cost counts from there, and to this power


@dataclass(slots=True, eq=False)
class Lead:
    """What became of the `parties`, by their ids, at `step`."""

    genome: Genome
    parties: frozenset[int]
    step: int
    worth: float
    is_new: bool = False
    misses: float = 0.0

    @property
    def promise(self) -> float:
        price = max(cost(self.step), _CHEAPEST) ** _THRIFT
        return float(self.worth * _FADING**self.misses / price)

    def spend(self, vehicles: int) -> None:
        """On a child. A cheap one uses up less of its promise."""
        self.misses += min(vehicles * cost(self.step) / _USUAL_VEHICLES, _DEAREST)


def lead_of_given(genome: Genome, outcome: Outcome, sketch: Sketch) -> Lead:
    """The user's own scenario is searched around even if it ran well, as after a fix."""
    last = max((drive.last_step for drive in outcome.drives), default=0)
    nearest = min((one for *_, one in sketch.approaches), key=lambda one: one.gap, default=None)
    return Lead(genome, frozenset(), nearest.step if nearest else last, _GIVEN)


class Leads:
    """Counts the failures, so that one more case of a known one is worth little.

    Attributes:
        drought: The runs since the last failure of a new group or class.
    """

    def __init__(self) -> None:
        self._counts = Counter[Hashable]()
        self.drought = 0

    def of(
        self, genome: Genome, outcome: Outcome, sketch: Sketch, parent: Lead | None
    ) -> list[Lead]:
        """The best for each set of parties. One that is not new inherits its parent's misses."""
        leads = sorted(self._all(genome, outcome, sketch), key=lambda lead: lead.worth)
        self.drought = 0 if any(lead.is_new for lead in leads) else self.drought + 1
        best = list({lead.parties: lead for lead in leads}.values())
        for lead in best:
            if parent and not lead.is_new:
                lead.misses = parent.misses - (lead.worth > _CLOSER * parent.worth)
        if parent and any(lead.is_new and 2 * lead.worth >= parent.worth for lead in best):
            parent.misses -= 1 / 2
        return best

    def _all(self, genome: Genome, outcome: Outcome, sketch: Sketch) -> Iterator[Lead]:
        for finding in outcome.findings:
            parties = frozenset(finding.parties or finding.vehicles)
            yield Lead(genome, parties, finding.step, *self._worth(finding, len(parties)))
        # A meeting that does not count must not pass for the closest call of all.
        settled = [set(one.vehicles) for one in outcome.findings if one.impact]
        settled += (set(one.parties or one.vehicles) for one in outcome.excused)
        for *pair, approach in sketch.approaches:
            if set(pair) not in settled:
                yield Lead(genome, frozenset(pair), approach.step, self._worth_of_call(approach))

    def _worth(self, finding: Finding, parties: int) -> tuple[float, bool]:
        """And whether it is new."""
        counts, group, kind = self._counts, finding.signature, (finding.kind,)
        is_new = not counts[group]
        if finding.impact:
            is_new |= not counts[finding.impact.collision_class]
            worth = (1.0 if is_new else _KNOWN_CLASS) / (1 + counts[group] / _FAMILIAR)
            counts[finding.impact.collision_class] += 1
        else:
            worth = _OTHER_FINDING / (1 + counts[group]) / (1 + counts[kind] / _USUAL)
            worth *= _ALONE if parties == 1 else 1.0
        counts.update((group, kind))
        return worth, is_new

    def _worth_of_call(self, approach: Approach) -> float:
        """Some planners pass each other by a hair as a matter of course."""
        near = (math.exp(-approach.gap / _GAP) + math.exp(-approach.time_left / _TIME_LEFT)) / 2
        closeness = max(near, min(approach.standoff / _STANDOFF, 1.0))
        level = int(closeness * _LEVELS)
        as_close = sum(self._counts[higher] for higher in range(level, _LEVELS + 1))
        self._counts[level] += 1
        return _CLOSE_CALL * closeness / (1 + as_close / _USUAL)
