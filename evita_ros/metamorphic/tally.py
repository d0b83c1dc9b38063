"""Sum a run's events, in memory that does not grow with them."""

from collections.abc import Iterable

from evita_ros.metamorphic.blindness import Blindness
from evita_ros.metamorphic.results import (
    Counts,
    Event,
    Noise,
    NoiseFloor,
    Omission,
    Rejection,
    Response,
    Summary,
    Trial,
    Verdict,
)
from evita_ros.suites.vocabulary import TRANSFORMATIONS

_NAMED = 10
_UNTESTABLE = ("unreadable", "unknown", "no_road", "error")
_ADVICE = {
    "unknown": "; declare it in the suite's source block, or in a .conditions file beside it",
    "no_road": "; if it does, declare its drivable_area_type in a .conditions file beside it",
}


class Tally:
    def __init__(self, summary: Summary, controlled: Iterable[str] = ()) -> None:
        """`controlled` are the sensors for which the suite has controls."""
        self.summary = summary
        summary.unproven = list(controlled)
        self._source, self._has_case, self._is_untestable = "", False, False
        self._named: dict[tuple[str, ...], Omission] = {}
        self._blindness = Blindness()

    def add(self, event: Event) -> None:
        summary = self.summary
        match event:
            case Trial():
                self._add_trial(event)
            case Rejection(transformation, reason):
                summary.rejected += 1
                summary.by_transformation.setdefault(transformation, Counts()).rejected += 1
                summary.rejections[reason] = summary.rejections.get(reason, 0) + 1
            case Noise(relation, distance, tolerance, unit):
                floor = summary.noise_floor.setdefault(relation, NoiseFloor(unit=unit))
                floor.frames += 1
                floor.over_tolerance += distance is None or distance > tolerance
                floor.largest = max(floor.largest, distance or 0.0)
            case Response():
                self._blindness.add(event)
                summary.blind = self._blindness.reasons()
            case Omission():
                summary.omissions[event.kind] = summary.omissions.get(event.kind, 0) + 1
                self._note_source(event.source, is_untestable=event.kind in _UNTESTABLE)
                if event.transformation:
                    summary.by_transformation.setdefault(event.transformation, Counts())
                # Each of these sources is named, but of the rest only the first with its reason.
                which = event.source if event.kind in ("unreadable", "no_road") else event.reason
                if sum(key[0] == event.kind for key in self._named) < _NAMED:
                    self._named.setdefault((event.kind, which), event)

    def _note_source(
        self, name: str, *, has_case: bool = False, is_untestable: bool = False
    ) -> None:
        """A source's events come together."""
        if name != self._source:
            self._source, self._has_case, self._is_untestable = name, False, False
        has_case |= self._has_case
        is_untestable = (is_untestable or self._is_untestable) and not has_case
        self.summary.sources += has_case - self._has_case
        self.summary.untestable_sources += is_untestable - self._is_untestable
        self._has_case, self._is_untestable = has_case, is_untestable

    def _add_trial(self, trial: Trial) -> None:
        summary, case = self.summary, trial.case
        self._note_source(case.source, has_case=True)
        summary.reused += trial.is_reused
        is_proof = case.verdict == "passed" and case.sensor in summary.unproven
        if is_proof and TRANSFORMATIONS[case.kind].is_control:
            summary.unproven.remove(case.sensor)
        for counts in (
            summary,
            summary.by_transformation.setdefault(case.transformation, Counts()),
        ):
            _count(counts, case.verdict, case.turned_uncertain)
        for check in case.checks:
            counts = summary.by_relation.setdefault(check.relation, Counts())
            _count(counts, check.verdict, case.turned_uncertain)

    def warnings(self) -> list[str]:
        told = [
            f"{one.source}{f', {one.transformation}' if one.transformation else ''}: "
            f"{one.reason.removeprefix(f'{one.source}: ')}{_ADVICE.get(one.kind, '')}"
            for one in self._named.values()
            if one.kind != "exhausted" or not self._has_cases(one.transformation)
        ]
        if told and (more := sum(self.summary.omissions.values()) - len(told)):
            told.append(f"{more:,} more were left out; omissions.jsonl names each.")
        identity = self.summary.by_transformation.get("identity")
        if identity and identity.violations:
            told.append(
                "The subject answers the same input in different ways. "
                "If it remembers earlier frames, give it a reset() method."
            )
        if self.summary.cases:
            told += [
                f"No {sensor} control passed, so nothing shows that the subject heeds its input."
                for sensor in self.summary.unproven
                if sensor not in self.summary.blind
            ]
        return told + (["No case was run, so nothing passed."] if not self.summary.cases else [])

    def _has_cases(self, transformation: str | None) -> bool:
        return self.summary.by_transformation.get(transformation or "", Counts()).cases > 0


def _count(counts: Counts, verdict: Verdict, turned_uncertain: bool) -> None:
    counts.cases += 1
    counts.passed += verdict == "passed"
    counts.violations += verdict == "violation"
    counts.inconclusive += verdict == "inconclusive"
    counts.turned_uncertain += turned_uncertain
