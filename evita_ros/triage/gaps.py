"""What results leave unjudged. The gate, its JUnit file and the report all ask here."""

from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple

from evita_ros.analysis.monitor import INTERACTIONS
from evita_ros.analysis.oracles.harsh import HarshBrakingOracle
from evita_ros.core.needs import Lack
from evita_ros.core.outcome import PLANNER_FAILURE
from evita_ros.logs.summary import LogSummary
from evita_ros.results.summary import Summary

_ANY_CHECK = HarshBrakingOracle.kind  # it needs the least
_NOT_THE_PLANNERS = ("manual_driving", "after_collision")
_VEHICLES_PER_ARRIVAL = 10  # at most, of one planner
_RUNS_PER_CRASH = 10  # at least
_LEAST_WAY = 1.0  # m


class Gap(NamedTuple):
    """`waiver` is the line of a baseline that accepts it; None if nothing can."""

    waiver: str | None
    text: str


UNFINISHED = Gap(None, "it was not run to its end")


def waiver_for(name: str) -> str:
    return f"not_judged:{name}"


def gaps_of(summary: Summary | LogSummary) -> list[Gap]:
    """No failure could have shown there, so none of them is a pass."""
    unfinished = [] if summary.state == "finished" else [UNFINISHED]
    found = list(_of_campaign(summary) if isinstance(summary, Summary) else _of_logs(summary))
    final = [gap for gap in found if not gap.waiver]  # the others mostly follow from these
    return [*unfinished, *(final or found)]


def open_gaps(summary: Summary | LogSummary, known: Collection[str] | None) -> list[Gap]:
    """Those that the baselines' lines `known` do not accept."""
    return [gap for gap in gaps_of(summary) if gap.waiver not in (known or ())]


def _of_campaign(summary: Summary) -> Iterator[Gap]:
    if not summary.total_vehicles:
        yield Gap(None, "no vehicle was judged")
        return
    yield from _cut_short(summary, summary.endings.get("failed", 0), "scenarios")
    for kind, reason in summary.lacks.items():
        if _is_missed(kind, reason):
            yield Gap(waiver_for(kind), f"{kind} was not judged: {reason}")
    endings = {name: its.endings for name, its in summary.by_planner.items()}
    for planner, its in (endings or {summary.planner: summary.endings}).items():
        arrived = its.get("arrived", 0)
        vehicles = arrived + its.get("timed_out", 0)  # any other ending comes with a finding
        if vehicles >= _VEHICLES_PER_ARRIVAL and arrived * _VEHICLES_PER_ARRIVAL < vehicles:
            text = f"only {arrived:,} vehicles of {planner} arrived; {vehicles - arrived} timed out"
            yield Gap(waiver_for("arrivals"), text)
            return
    if summary.has_stalled:
        yield Gap(waiver_for("arrivals"), "most vehicles did no more than roll to a halt")


def _of_logs(summary: LogSummary) -> Iterator[Gap]:
    total, judged = summary.executed_scenarios, [one for one in summary.results if one.is_judged]
    if not judged:
        outcomes = (one.outcome for one in summary.results)
        causes = (one.error or one.not_judged.get(_ANY_CHECK) for one in outcomes)
        yield Gap(None, f"no drive was judged: {next(filter(None, causes), 'none has a step')}")
        return
    failed = summary.findings_by_kind.get(PLANNER_FAILURE, 0)
    yield from _cut_short(summary, failed, "drives")
    rows = zip(summary.results, summary.drives, strict=True)
    driven = sum(row["distance"] >= _LEAST_WAY for one, row in rows if one.is_judged)
    if empty := total - summary.errors - driven:
        text = f"{empty:,} of {total:,} drives have no driving to judge"
        yield Gap(waiver_for("empty_drives") if driven else None, text)
    lacks = (item for one in judged for item in one.outcome.not_judged.items())
    missed = [item for item in lacks if _is_missed(*item)]
    reasons = dict(reversed(missed))
    for kind, count in Counter(kind for kind, _ in missed).items():
        text = f"{kind} was not judged in {count:,} of {total:,} drives: {reasons[kind]}"
        yield Gap(waiver_for(kind), text)
    spans = Counter(span.reason for one in judged for span in one.left_out)
    for reason, count in spans.items():
        if reason not in _NOT_THE_PLANNERS:
            yield Gap(waiver_for(reason), f"stretches left out as {reason}: {count:,}")
    if summary.unread_parts:
        text = f"parts of the logs could not be read: {summary.unread_parts:,}; see the warnings"
        yield Gap(waiver_for("unread_parts"), text)


def _cut_short(summary: Summary | LogSummary, failed: int, noun: str) -> Iterator[Gap]:
    """A planner's failure is a finding, which a baseline may accept; but not in many runs."""
    errors, total = summary.errors, summary.executed_scenarios
    is_most = 2 * (errors + failed) >= total
    if errors:
        waiver = None if is_most else waiver_for("errors")
        yield Gap(waiver, f"{errors:,} of {total:,} {noun} ended in an error")
    if (failed > 1 and failed * _RUNS_PER_CRASH > total) or (failed and is_most):
        waiver = None if is_most else waiver_for("cut_short")
        yield Gap(waiver, f"a planner's failure cut {failed:,} of {total:,} {noun} short")


def _is_missed(kind: str, lack: Lack) -> bool:
    return kind != INTERACTIONS and not lack.is_harmless
