"""The report's first lines: what was found, and how far to trust it."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from evita_ros.printable import counted
from evita_ros.report.rows import Row
from evita_ros.report.shell import words
from evita_ros.report.survey import Survey
from evita_ros.results.counts import Totals
from evita_ros.results.gaps import UNFINISHED


@dataclass(frozen=True, slots=True, kw_only=True)
class Headline:
    """`not_judged` has the names of checks, and why they were not made."""

    tone: Literal["failed", "passed", "doubtful"]
    headline: str
    warnings: list[str]
    not_judged: list[tuple[str, str]]


def verdict_of(
    summary: Totals,
    survey: Survey,
    rows: Sequence[Row],
    causes: int,
    known: Collection[str] | None,
) -> Headline:
    """It has passed only if a gate with the baselines' lines `known` would."""
    gaps = summary.gaps(known)
    warnings = [*_unfinished(summary), *summary.warnings]
    if texts := [gap.text for gap in gaps if gap != UNFINISHED]:
        warnings.insert(0, f"This would not pass a gate: {'; '.join(texts)}.")
    tone: Literal["failed", "passed", "doubtful"]
    if rows:
        tone, headline = "failed", f"{counted(causes, 'cause')} of failure"
        if known is not None:
            new = sum(row.is_new for row in rows)
            headline += f", {counted(new, 'new group')}" if new else ", no new group"
    elif not survey.judged or summary.total_findings is None:
        tone, headline = "doubtful", "Nothing was judged"
    elif gaps:
        tone, headline = "doubtful", "No failure found, but not all was judged"
    elif warnings or survey.errors:
        tone, headline = "doubtful", "No failure found, but mind the warnings"
    else:
        tone, headline = "passed", "No failure found"
    not_judged = _not_judged(summary, survey)
    return Headline(tone=tone, headline=headline, warnings=warnings, not_judged=not_judged)


def _unfinished(summary: Totals) -> Iterator[str]:
    what = "campaign" if summary.is_campaign else "analysis"
    if summary.state == "stopped":
        yield f"The {what} was stopped before its end. This is what it had found by then."
    elif summary.state == "running":
        yield f"The {what} is still running, or was killed. This is what it has found so far."
    if summary.errors and not summary.is_campaign:
        yield f"{summary.errors:,} of {counted(summary.executed_scenarios, 'drive')} gave an error."


def _not_judged(summary: Totals, survey: Survey) -> list[tuple[str, str]]:
    read = len(survey.cells) - len(survey.errors)
    noun = "scenario" if summary.is_campaign else "drive"
    kinds = defaultdict[str, list[str]](list)
    for (kind, reason), count in (
        survey.not_judged or dict.fromkeys(summary.not_judged.items(), 0)
    ).items():
        share = f" (in {count:,} of {counted(read, noun)})" if count < read else ""
        kinds[reason + share].append(words(kind))
    return [(", ".join(names), reason) for reason, names in kinds.items()]
