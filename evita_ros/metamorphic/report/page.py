"""report.html, for a metamorphic run's folder."""

import base64
from collections.abc import Iterable
from pathlib import Path

from evita_ros.metamorphic.report import captions
from evita_ros.metamorphic.report.selection import choose_cases, choose_omissions
from evita_ros.metamorphic.results import Case, Omission, Summary
from evita_ros.printable import counted
from evita_ros.report.shell import write_page


def write_report(
    path: Path, summary: Summary, cases: Iterable[Case], omissions: Iterable[Omission]
) -> None:
    """Each stream is read once, and little of it is kept."""
    shown, counts = choose_cases(cases)
    omitted = choose_omissions(omissions)
    failures = {
        kind: one.counts.total() + one.unlisted
        for kind, one in omitted.items()
        if kind in captions.ERRORS
    }
    tone, headline = _verdict(summary, is_whole=summary.state == "finished" and not failures)
    write_page(
        path,
        "metamorphic.html",
        ["metamorphic.css", "metamorphic.js"],
        summary=summary,
        tone=tone,
        headline=headline,
        shown=shown,
        counts=counts,
        omitted=omitted,
        failures=failures,
        embedded=lambda name: _embedded(path.parent / name),
        captions=captions,
        worded=captions.amount,
    )


def _verdict(summary: Summary, is_whole: bool) -> tuple[str, str]:
    cases = counted(summary.cases, "case")
    if summary.blind:
        return "failed", "The subject does not heed its input"
    if summary.violations:
        return "failed", f"{counted(summary.violations, 'violation')} in {cases}"
    if not summary.cases:
        return "unsure", "Nothing was tested"
    if not summary.passed:
        return "unsure", "No case was conclusive"
    if not is_whole:
        return "unsure", f"No violation in {cases}, but the run is incomplete"
    if summary.inconclusive >= summary.passed:
        return "unsure", f"No violation in {cases}, but {summary.inconclusive:,} inconclusive"
    return "passed", f"No violation in {cases}"


def _embedded(picture: Path) -> str | None:
    try:
        return f"data:image/jpeg;base64,{base64.b64encode(picture.read_bytes()).decode()}"
    except OSError:  # The case is still worth showing, and says that its picture is missing.
        return None
