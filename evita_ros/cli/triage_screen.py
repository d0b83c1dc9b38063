"""What `evita groups`, `explain` and `shrink` print."""

from __future__ import annotations

import sys
import textwrap
from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evita_ros.cli.screen import (
    export_folder,
    nothing_found,
    print_json,
    print_table,
    print_warnings,
)
from evita_ros.core.vehicle import STEP
from evita_ros.printable import unfiltered
from evita_ros.results.counts import Totals
from evita_ros.triage.commands import command_line
from evita_ros.triage.groups import Group

if TYPE_CHECKING:
    from evita_ros.triage.baseline import Rulings
    from evita_ros.triage.examination import Examined
    from evita_ros.triage.shrink import Shrunk

_LINE = 100  # characters


def print_groups(
    summary: Totals,
    groups: Sequence[Group],
    known: Collection[str] | None,
    rulings: Rulings,
    *,
    as_json: bool,
) -> None:
    ages = {signature: ruling.age for signature, ruling in rulings.by_signature.items()}
    rows = [{**_group_row(one, known), "ruling": ages.get(one.signature)} for one in groups]
    if as_json:
        print_json(rows)
    elif not rows:
        print(nothing_found(summary))
    else:
        print_table(
            [
                (
                    f"{row['finding_count']:,}" + (" new" if row["is_new"] else ""),
                    row["scenario"],
                    row["vehicle_count"],
                    row["signature"],
                )
                for row in rows
            ],
            ("findings", "simplest scenario", "its vehicles", "signature"),
        )
        print(f"\nWhat led to each: {command_line('explain', summary.folder)}")
    print_warnings(summary.warnings)


def _group_row(group: Group, known: Collection[str] | None) -> dict[str, Any]:
    finding = group.first.finding
    return {
        "signature": group.signature,
        "title": group.title,
        "kind": finding.kind,
        "later_impact": finding.is_later_impact,
        "is_new": None if known is None else not group.is_among(known),
        "finding_count": len(group.found),
        "scenario": group.first.scenario,
        "vehicle_count": group.first.vehicles,
        "findings_by_planner": dict(group.planners),
        "collision_classes": [
            {"point": point, "speed_bin": speed, "angle_bin": angle, "finding_count": count}
            for (point, speed, angle), count in group.collision_classes.most_common()
        ],
        "members": [
            {
                "scenario": member.scenario,
                "step": member.finding.step,
                "vehicle_count": member.vehicles,
                "shrunk_from": member.shrunk_from,
            }
            for member in group.members
        ],
    }


def print_signatures(groups: Sequence[Group], *, as_json: bool) -> None:
    """Sorted, so that a kept file changes little."""
    signatures = sorted(group.signature for group in groups)
    if as_json:
        print_json(signatures)
    else:
        exact = sys.stdout if sys.stdout.isatty() else unfiltered(sys.stdout)  # it is read back
        print("".join(f"{signature}\n" for signature in signatures), end="", file=exact)


def print_examined(examined: Iterable[Examined], *, as_json: bool) -> int:
    """Each as it comes. Returns how many there were."""
    rows: list[dict[str, Any]] = []
    for evidence, explanation in examined:
        member, test = evidence.member, evidence.scripted
        finding = member.finding
        if not as_json:
            where = f"scenario {member.scenario}" + (f" ({member.file})" if member.file else "")
            print(
                ("\n" if rows else "")
                + f"{finding.signature}, {where}, {finding.step * STEP:.1f} s"
            )
            told = [*explanation.chain, finding.detail, *explanation.responsibility]
            for sentence in [*told, *explanation.closeness, *([test.sentence] if test else [])]:
                print(textwrap.fill(sentence, _LINE, initial_indent="  ", subsequent_indent="    "))
        rows.append(
            {
                "scenario": member.scenario,
                "signature": finding.signature,
                "step": finding.step,
                "vehicles": finding.vehicles,
                "detail": finding.detail,
                **asdict(explanation),
                "scripted_test": asdict(test) if test else None,
            }
        )
    if as_json:
        print_json(rows)
    elif not rows:
        print("Nothing to explain.")
    return len(rows)


def print_shrunk(folder: Path, results: Sequence[Shrunk], *, as_json: bool) -> None:
    if as_json:
        print_json([asdict(result) for result in results])
        return
    if not results:
        print("No findings.")
        return
    headers = ("original", "scenario", "vehicles_before", "vehicles_after", "fails after")
    print_table(list(map(_shrunk_row, results)), (*headers, "signature", ""))
    if first := next((result.scenario for result in results if result.scenario), None):
        print("\nNext:")
        edit = ("--scenario", first, "--format", "yaml", "--to", export_folder(folder))
        print_table(
            [
                ("  see why", command_line("explain", folder, first)),
                ("  edit it", command_line("export", folder, *edit)),
            ]
        )


def _shrunk_row(result: Shrunk) -> tuple[object, ...]:
    if result.scenario is None:
        return result.original, "-", result.vehicles_before, "-", "-", result.signature, result.note
    remarks = [
        f"pedestrians {result.pedestrians_before} to {result.pedestrians_after}"
        if result.pedestrians_before
        else "",
        f"other road users {result.others_before} to {result.others_after}"
        if result.others_before
        else "",
        f"fails in {result.failed_runs} of {result.runs} runs" if result.runs > 1 else "",
        result.note,
    ]
    return (
        result.original,
        result.scenario,
        result.vehicles_before,
        result.vehicles_after,
        f"{result.seconds_after} s, was {result.seconds_before}",
        result.signature,
        "; ".join(filter(None, remarks)),
    )
