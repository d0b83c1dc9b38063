"""A metamorphic run as JUnit: a test case for each source and transformation."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from evita_ros.files import junit
from evita_ros.metamorphic.report import captions
from evita_ros.metamorphic.results import Case, Omission, Summary
from evita_ros.printable import one_line

_MOST_DETAILED = 5
_LONGEST_TEXT = 1000


@dataclass(slots=True)
class _Tally:
    counts: Counter[str] = field(default_factory=Counter)
    """By verdict, and by kind of omission."""
    worst: list[tuple[tuple[bool, float], str]] = field(default_factory=list)
    reasons: dict[str, str] = field(default_factory=dict)
    """The first that was given for each of the other counts."""


class JunitCases:
    """Sums a stream's frames, so that its memory does not grow with them."""

    def __init__(self) -> None:
        self._tallies = defaultdict[tuple[str, str | None], _Tally](_Tally)

    def add(self, event: Case | Omission) -> None:
        tally = self._tallies[event.source, event.transformation]
        if isinstance(event, Omission):
            tally.counts[event.kind] += 1
            reason = f"{_frame(event)}{event.reason}"
            tally.reasons.setdefault(event.kind, _line(reason))
            return
        tally.counts[event.verdict] += 1
        if event.verdict == "violation":
            tally.worst.append((captions.severity(event), _in_words(event)))
            tally.worst.sort(key=lambda one: one[0], reverse=True)
            del tally.worst[_MOST_DETAILED:]
        elif event.verdict == "inconclusive" and event.verdict not in tally.reasons:
            tally.reasons[event.verdict] = _in_words(event)

    def write(self, path: Path, summary: Summary) -> None:
        cases = [
            _test_case(f"{source}: {transformation}" if transformation else source, tally)
            for (source, transformation), tally in self._tallies.items()
        ]
        cases += [
            junit.Case(f"{sensor}: the answers depend on the input", "failure", reason)
            for sensor, reason in summary.blind.items()
        ]
        if summary.state == "stopped":
            cases.append(junit.Case("the run", "error", "It was stopped before its end."))
        elif not summary.cases:
            cases.append(junit.Case("the run", "error", "It had no case, so nothing was tested."))
        junit.write_junit(path, "evita metamorphic", cases, summary.elapsed_seconds)


def _test_case(name: str, tally: _Tally) -> junit.Case:
    counts = ", ".join(f"{kind}: {count:,}" for kind, count in sorted(tally.counts.items()))
    reasons = [f"{kind}: {reason}" for kind, reason in tally.reasons.items()]
    details = "\n".join([*(text for _, text in tally.worst), *reasons])
    if tally.worst:
        return junit.Case(name, "failure", f"{tally.worst[0][1]} ({counts})", details)
    if errors := [reason for kind, reason in tally.reasons.items() if kind in captions.ERRORS]:
        return junit.Case(name, "error", f"{errors[0]} ({counts})", details)
    if tally.counts["passed"]:
        return junit.Case(name, "passed", counts)
    return junit.Case(name, "skipped", f"{next(iter(tally.reasons.values()))} ({counts})", details)


def _in_words(case: Case) -> str:
    checks = [captions.check_in_words(one) for one in case.checks if one.verdict == case.verdict]
    facts = [f"{name} {value}" for name, value in captions.parameters(case).items()]
    facts += [f"seed {case.seed}", *(case.pictures or ())]
    return f"{_frame(case)}{_line('. '.join(checks))} [{_line(', '.join(facts))}]"


def _frame(event: Case | Omission) -> str:
    return "" if event.frame is None else f"frame {event.frame}: "


def _line(text: str) -> str:
    return one_line(text[:_LONGEST_TEXT])
