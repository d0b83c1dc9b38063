"""A metamorphic run's summary on screen."""

from pathlib import Path

from evita_ros.cli.screen import STATES, listed, print_json, print_table, print_warnings, stored_in
from evita_ros.metamorphic.report.captions import amount
from evita_ros.metamorphic.results import Counts, Summary

_COLUMNS = ("cases", "passed", "violations", "inconclusive", "rejected")


def print_run(summary: Summary, folder: Path, *, as_json: bool) -> None:
    if as_json:
        print_json(summary.model_dump())
    else:
        state = f"{STATES[summary.state]} {summary.elapsed_seconds:,.0f} s"
        print(f"{summary.subject} on {summary.input}, {state}\n")
        rows = [*summary.by_transformation.items(), ("all", summary)]
        print_table([(name, *_cells(counts)) for name, counts in rows], ("", *_COLUMNS))
        print()
        print_table([(name, text) for name, text in _remarks(summary).items() if text])
        print(f"\n{stored_in(str(folder))}")
    print_warnings(summary.warnings)


def _cells(counts: Counts) -> list[str]:
    return [f"{getattr(counts, column):,}" for column in _COLUMNS]


def _remarks(summary: Summary) -> dict[str, str]:
    broken = {name: its.violations for name, its in summary.by_relation.items() if its.violations}
    floors = (
        f"{name} up to {amount(floor.largest, floor.unit)}"
        + (
            f" (over the tolerance in {floor.over_tolerance:,} of {floor.frames:,})"
            if floor.over_tolerance
            else ""
        )
        for name, floor in summary.noise_floor.items()
    )
    new, uncertain, reused = summary.new_violations, summary.turned_uncertain, summary.reused
    return {
        **{f"Failed on {sensor}": reason for sensor, reason in summary.blind.items()},
        "Sources": f"{summary.sources:,}",
        "Rejected": "unfair or idle changes, which were drawn again and are no cases"
        if summary.rejected
        else "",
        "Violated": listed(broken),
        "New violations": "" if new is None else f"{new:,}",
        "Turned uncertain": f"{uncertain:,}, where the source was confident" if uncertain else "",
        "Noise floor": ", ".join(floors),
        "Left out": listed(summary.omissions),
        "Reused": f"{reused:,} saved cases" if reused else "",
    }
