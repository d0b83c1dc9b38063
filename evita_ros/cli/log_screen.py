"""Analysed logs as text for people, and as JSON for programs."""

from __future__ import annotations

import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evita_ros.cli.screen import (
    STATES,
    collision_count,
    interaction_causes,
    interaction_count,
    listed,
    nothing_found,
    print_causes,
    print_json,
    print_table,
    print_warnings,
    shaded_map,
    stored_in,
)
from evita_ros.core.vehicle import STEP
from evita_ros.results.counts import CauseCount
from evita_ros.results.log_summary import LogSummary
from evita_ros.results.summary import Summary
from evita_ros.triage.commands import command_line

if TYPE_CHECKING:
    from evita_ros.analysis.settings import CauseSource
    from evita_ros.core.outcome import Outcome
    from evita_ros.results.store import Store

_MOST_ROWS = 10


def print_log_summary(
    summary: LogSummary, causes: Sequence[CauseCount] = (), *, as_json: bool
) -> None:
    if as_json:
        print_json(summary.model_dump())
    else:
        _print_report(summary, causes)
    print_warnings(summary.warnings)


def print_log_findings(summary: LogSummary, *, as_json: bool) -> None:
    if as_json:
        print_json(summary.findings)
    elif summary.findings:
        print_table(_finding_rows(summary), _FINDING_HEADERS)
    else:
        print(nothing_found(summary))
    print_warnings(summary.warnings)
    gaps = {
        "drives still to do": summary.total_scenarios - summary.executed_scenarios,
        "drives not read": summary.errors,
        "checks not judged in some or all drives": len(
            {kind for drive in summary.drives for kind in drive["not_judged"]}
        ),
    }
    if any(gaps.values()):
        text = "; ".join(f"{what}: {count}" for what, count in gaps.items() if count)
        print(f"{text.capitalize()}. See {command_line('show', summary.folder)}", file=sys.stderr)


def cause_heading(judged: Iterable[tuple[CauseSource | None, Outcome]]) -> str:
    """What was near need not be why a plan changed, so only a decision's object is a cause.

    Each outcome comes with its setting, which older folders of logs lack.
    """
    words = set()
    for source, outcome in judged:
        has_stated = any(" " in kind for kind in outcome.decisions)  # the others are statuses
        if source == "ground_truth" or (source == "changed_decisions" and not has_stated):
            words.add("nearest")
        else:
            is_doubtful = source is None or (source == "changed_decisions" and outcome.is_mixed)
            words |= {"cause", "nearest"} if is_doubtful else {"cause"}
    return " or ".join(sorted(words))


def heading_in(store: Store) -> str:
    source = summary.cause_source if isinstance(summary := store.summary, Summary) else None
    if source == "ground_truth":
        return "nearest"  # which spares a second reading of a night's scenarios
    entries = (one for one in store.entries(only_findings=False) if one.outcome.interactions)
    return cause_heading((e.drive.cause_source if e.drive else source, e.outcome) for e in entries)


def print_interactions(rows: Sequence[dict[str, Any]], heading: str) -> None:
    if not rows:
        print("No interactions.")
        return
    is_from_logs = "file" in rows[0]
    print_table(
        [
            (
                *(row[key] for key in ("scenario", "step", "vehicle")),
                f"{row['cause']['kind']} {row['cause']['id']}",
                *(f"{row[key]:.2f}" for key in ("change", "forward", "left")),
                row["direction"] or "",
                *([_near(row["file"])] if is_from_logs else []),
            )
            for row in rows
        ],
        ("scenario", "step", "vehicle", heading, *_CHANGE_HEADERS) + ("file",) * is_from_logs,
    )


def _print_report(summary: LogSummary, causes: Sequence[CauseCount]) -> None:
    where = f"on {summary.map}" if summary.map else "with no map"
    print(f"Logs {where}, {STATES[summary.state]} {summary.elapsed_seconds:,.0f} s\n")
    print_causes(causes)
    print_table(_metrics(summary))
    if summary.total_interactions:
        print(f"\n{shaded_map(summary.interaction_map)}")
    # Without a folder, this is the only place where the findings can be seen.
    findings = _finding_rows(summary)
    more = command_line("findings", summary.folder)
    _section("Findings", findings, _FINDING_HEADERS, more if summary.folder else None)
    if summary.interactions:
        print("\nInteractions:")
        with_any = {row["scenario"] for row in summary.interactions}
        drives = zip(summary.results, summary.drives, strict=True)
        results = (one for one, row in drives if row["scenario"] in with_any)
        heading = cause_heading((one.cause_source, one.outcome) for one in results)
        print_interactions(summary.interactions, heading)
    _section("Not judged", _not_judged_rows(summary), (), None)
    _section("Left out", _left_out_rows(summary), _LEFT_OUT_HEADERS, "--json")
    _section("Not read", [(_near(d["error"]),) for d in summary.drives if d["error"]], (), None)
    _section("Notes", _note_rows(summary), (), "--json")
    if summary.folder:
        rest = " The same command does the rest." if summary.state == "stopped" else ""
        print(f"\n{stored_in(summary.folder)}{rest}")


def _section(
    title: str, rows: Sequence[Sequence[object]], headers: Sequence[str], more: str | None
) -> None:
    """If `more` tells where to find all of the rows, only the first are shown."""
    if rows:
        print(f"\n{title}:")
        shown = rows[:_MOST_ROWS] if more else rows
        print_table([("", *row) for row in shown], ("", *headers) if headers else ())
        if len(shown) < len(rows):
            print(f"  and {len(rows) - len(shown):,} more: see {more}")


def _metrics(summary: LogSummary) -> list[tuple[str, str]]:
    kinds = ", ".join(f"{kind} {count:,}" for kind, count in summary.findings_by_kind.items())
    no_findings = "none" if summary.valid_scenarios else "not judged"
    drives = {
        "judged": summary.valid_scenarios,
        "with nothing to judge": summary.executed_scenarios
        - summary.valid_scenarios
        - summary.errors,
        "not read": summary.errors,
        "still to do": summary.total_scenarios - summary.executed_scenarios,
    }
    sources = {one.cause_source for one in summary.results if not one.outcome.error}
    source = sources.pop() if len(sources) == 1 else None
    earlier = f" ({summary.skipped_scenarios:,} from before)" if summary.skipped_scenarios else ""
    rows = {
        "Findings": f"{summary.total_findings:,} ({kinds})" if kinds else no_findings,
        "Collisions": collision_count(summary.total_collisions, summary.unique_collisions),
        "Interactions": interaction_count(summary.total_interactions, summary.unique_interactions),
        **interaction_causes(summary.interactions_by_cause, source),
        "Drives": listed({what: count for what, count in drives.items() if count}) + earlier,
        "Vehicles": f"{summary.total_vehicles:,}, judged for {summary.vehicle_steps * STEP:,.0f} s",
        "Not understood": "; ".join(map(str, summary.map_losses)),
        "Digest": summary.digest[:16],
    }
    return [(name, text) for name, text in rows.items() if text]


def _near(text: str) -> str:
    """Paths as seen from the current folder, where they lie in it."""
    here = f"{Path.cwd()}/"
    return f" {text}".replace(f" {here}", " ")[1:] if here != "//" else text


_FINDING_HEADERS = ("scenario", "kind", "file", "seconds", "utc", "vehicles", "lane", "detail")
_CHANGE_HEADERS = ("change, m", "forward, m", "left, m", "direction")
_LEFT_OUT_HEADERS = ("reason", "file", "seconds", "utc")


def _finding_rows(summary: LogSummary) -> list[tuple[object, ...]]:
    return [
        (
            row["scenario"],
            row["kind"],
            _near(row["file"]),
            row["seconds"],
            row["utc"],
            ", ".join(map(str, row["vehicles"])) + _perceived_as(row["perceived_ids"]),
            row["lane_name"] or ("" if row["lane"] is None else row["lane"]),
            row["detail"],
        )
        for row in summary.findings
    ]


def _perceived_as(ids: Sequence[int | str]) -> str:
    """A UUID is known by its beginning."""
    first = (one[:8] if isinstance(one, str) else str(one) for one in ids[:3])
    return f" (id {', '.join(first)}{', ...' * (len(ids) > 3)})" if ids else ""


def _left_out_rows(summary: LogSummary) -> list[tuple[object, ...]]:
    """Doubtful contacts last, as a noisy log has many."""
    rows = (row for drive in summary.drives for row in drive["left_out"])
    return [
        (
            row["reason"].replace("_", " "),
            _near(row["file"]),
            f"{row['from_seconds']} to {row['to_seconds']}",
            row["utc"],
        )
        for row in sorted(rows, key=lambda row: row["reason"] == "doubtful_contact")
    ]


def _note_rows(summary: LogSummary) -> list[tuple[str]]:
    """What many files share is said once, and last, so that one file's damage stands out."""
    files_of = defaultdict(list)
    for note in (note for result in summary.results for note in result.notes):
        files_of[note.fields["text"]].append(_near(str(note.fields["file"])))
    return [
        (files[0] + (f" and {len(files) - 1:,} more" if files[1:] else "") + f": {text}",)
        for text, files in sorted(files_of.items(), key=lambda item: len(item[1]))
    ]


def _not_judged_rows(summary: LogSummary) -> list[tuple[str, str]]:
    counts = Counter(item for drive in summary.drives for item in drive["not_judged"].items())
    read = summary.executed_scenarios - summary.errors
    kinds = defaultdict(list)
    for (kind, reason), count in counts.items():
        kinds[reason + (f" ({count:,} of {read:,} drives)" if count < read else "")].append(kind)
    return [(reason, ", ".join(names)) for reason, names in kinds.items()]
