"""Results as text for people, and as JSON for programs."""

from __future__ import annotations

import json
import math
import sys
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.cells import cell_len

from evita_ros.analysis.rows import finding_row
from evita_ros.cli.terminal import console_on
from evita_ros.core.outcome import CENTRE, MAP_SIZE, Outcome
from evita_ros.core.vehicle import STEP
from evita_ros.printable import counted, printable
from evita_ros.results.summary import Summary
from evita_ros.triage.commands import command_line

if TYPE_CHECKING:
    from evita_ros.analysis.settings import CauseSource
    from evita_ros.results.counts import CauseCount, Totals
    from evita_ros.run.single import Run

_MOST_CAUSES = 10
_SHADES = " ░▒▓█"
_MORE_STEPS = "a larger max_steps lets them drive on"
STATES = {
    "finished": "finished in",
    "stopped": "stopped after",
    "running": "still running, or killed, after",
}
_ENDINGS = {
    "budget": ", when its time was up",
    "planned_steps": ", when its steps were used up",
    "residual_risk": ", when a new cause had become unlikely",
    "exhausted": ", when it found no new scenario",
}


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def print_table(rows: Sequence[Sequence[object]], headers: Sequence[str] = ()) -> None:
    """Nothing is cut or wrapped, as a cell may be a command to copy. Rich takes 1 ms for a row."""
    lines = [
        line
        for row in ([headers, *rows] if headers else rows)
        for line in zip_longest(*(printable(c).expandtabs().split("\n") for c in row), fillvalue="")
    ]
    widths = [max(map(_width, column)) for column in zip_longest(*lines, fillvalue="")]
    texts = [
        "  ".join(c + " " * (w - _width(c)) for c, w in zip(line, widths, strict=False)).rstrip()
        for line in lines
    ]
    if headers and sys.stdout.isatty():
        console_on(sys.stdout, soft_wrap=True).print(texts.pop(0), style="bold")
    print("\n".join(texts))


def _width(text: str) -> int:
    return len(text) if text.isascii() else cell_len(text)


def listed(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in counts.items())


def print_warnings(warnings: Sequence[str]) -> None:
    sys.stdout.flush()
    if not warnings:  # which spares importing rich's console
        return
    console = console_on(sys.stderr, soft_wrap=True)
    for warning in warnings:
        console.print(f"Warning: {printable(warning)}", style="bold red")


def summary_fields(summary: Summary) -> dict[str, Any]:
    """Of a run that may not have been stored."""
    return summary.model_dump() | {"folder": summary.folder or None}


def print_summary(summary: Summary, *, as_json: bool, can_resume: bool = True) -> None:
    if as_json:
        print_json(summary.model_dump())
    else:
        state = f"{STATES[summary.state]} {summary.elapsed_seconds:,.0f} s"
        state += _ENDINGS.get(summary.ended_by or "", "")
        print(f"{summary.map} with the {summary.planner} planner, {state}\n")
        print_causes(summary.causes)
        print_table(_metrics(summary))
        if len(summary.by_planner) > 1:
            print()
            print_table(_by_planner(summary), ("planner", "vehicles", "interactions", "findings"))
        print(f"\n{shaded_map(summary.interaction_map)}")
        if summary.folder:
            print(f"\n{stored_in(summary.folder)} Next:")
            print_table(_next_steps(summary, can_resume))
    print_warnings(summary.warnings)


def print_causes(causes: Sequence[CauseCount]) -> None:
    rows = [
        (
            f"{number:>3}.",
            cause.title + ("" if cause.is_settled else " (not examined)"),
            counted(cause.finding_count, "finding"),
        )
        for number, cause in enumerate(causes[:_MOST_CAUSES], 1)
    ]
    if rows:
        is_cut = len(rows) < len(causes)
        print(counted(len(causes), "cause") + (", of which the worst:" if is_cut else ":"))
        print_table(rows)
        print()


def stored_in(folder: str) -> str:
    report = Path(folder, "report.html")
    return f"Stored in {folder}." + (f" The report is {report}." if report.is_file() else "")


def export_folder(folder: str | Path) -> str:
    """One for each campaign, as all number their scenarios alike."""
    return f"{Path(folder).resolve().name}-exported"


def collision_count(total: int | None, unique: int | None) -> str:
    return "not judged" if total is None else f"{total:,}, {unique:,} unique"


def interaction_count(total: int | None, cells: int | None) -> str:
    return "not judged" if total is None else f"{total:,}, in {cells} of {MAP_SIZE**2} cells"


def interaction_causes(counts: Mapping[str, int], source: CauseSource | None) -> dict[str, str]:
    """A row of a summary. What was near need not be why a plan changed, so it is no cause."""
    if source == "ground_truth":
        return {"By nearness": listed(counts)}
    is_mixed = counts and source in (None, "changed_decisions")
    return {
        "By decision": listed(counts) + ("; by nearness where none was stated" * bool(is_mixed))
    }


def _kinds(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{kind} {count:,}" for kind, count in counts.items())


def _by_planner(summary: Summary) -> list[tuple[str, ...]]:
    return [
        (
            name,
            listed(its.endings),
            f"{its.total_interactions:,}",
            _kinds(its.findings_by_kind) or "none",
        )
        for name, its in summary.by_planner.items()
    ]


def _traffic(summary: Summary) -> str:
    runs = max(summary.executed_scenarios, 1)
    means = (f"{kind} {round(count / runs, 1):g}" for kind, count in summary.traffic.items())
    return f"{', '.join(means)} in a scenario, on average" if summary.traffic else ""


def _metrics(summary: Summary) -> list[tuple[str, str]]:
    generated = max(summary.total_scenarios, 1)
    unrepaired = summary.valid_scenarios - summary.repaired_scenarios
    kinds, excused = _kinds(summary.findings_by_kind), _kinds(summary.excused_by_kind)
    no_findings = "none" if summary.total_vehicles else "not judged"
    rows = {
        "Findings": f"{summary.total_findings:,} ({kinds})" if kinds else no_findings,
        "Not counted": f"{excused}; unavoidable, or of vehicles not under test" if excused else "",
        "Groups": f"{summary.total_groups:,}" if kinds else "",
        "Collisions": collision_count(summary.total_collisions, summary.unique_collisions),
        "Unfair starts": f"{summary.unfair_collisions:,} of those collisions"
        if summary.unfair_collisions
        else "",
        "Interactions": interaction_count(summary.total_interactions, summary.unique_interactions),
        **interaction_causes(summary.interactions_by_cause, summary.cause_source),
        "Coverage": str(summary.coverage or ""),
        "New cause": str(summary.residual_risk or ""),
        "Scenarios": f"{summary.executed_scenarios:,} run, {summary.errors:,} with an error",
        "Valid": f"{summary.valid_scenarios / generated:.1%} of {summary.total_scenarios:,} "
        f"generated, {unrepaired / generated:.1%} before repair",
        "Region": f"{summary.region} (x, y and radius, m)" if summary.region else "",
        "Broken rules": listed(summary.broken_rules),
        "Vehicles": listed(summary.endings),
        "Traffic": _traffic(summary),
        "Timed out": f"{summary.waiting_at_lights:,} of them waited at a light or in its queue; "
        + _MORE_STEPS
        if summary.waiting_at_lights
        else "",
        "Steps": f"{summary.vehicle_steps:,}, {summary.clamped_steps:,} clamped",
        "Not judged": ", ".join(summary.not_judged),
        "Not understood": "; ".join(map(str, summary.map_losses)),
        "Repeats": f"{'yes' if summary.has_repeated else 'no'}: {summary.equal_reruns} of "
        f"{summary.reruns} reruns were the same, bit for bit"
        if summary.reruns
        else "",
        "Digest": summary.digest[:16],
    }
    return [(name, text) for name, text in rows.items() if text]


def shaded_map(counts: Sequence[Sequence[int]]) -> str:
    """As seen from above with the vehicle heading up the page. Each shade is ten times more."""
    lines = [
        "How plans changed: ░ under 10 times, ▒ under 100, ▓ under 1000, █ more",
        f"{'forward':>21}",
    ]
    for forward in reversed(range(MAP_SIZE)):
        levels = (min(len(str(count)), 4) if count else 0 for count in reversed(counts[forward]))
        cells = "".join(_SHADES[level] * 2 if level else " ·" for level in levels)
        lines.append(f" left {cells} right" if forward == CENTRE else f"      {cells}")
    encoding = sys.stdout.encoding or "utf-8"
    return "\n".join([*lines, f"{'back':>19}"]).encode(encoding, "replace").decode(encoding)


def _next_steps(summary: Summary, can_resume: bool) -> list[tuple[str, str]]:
    folder, simplest = summary.folder, summary.simplest_failing_scenario
    if summary.errors == summary.executed_scenarios:
        steps = [("see the numbers", command_line("show", folder, "--json"))]
    elif simplest is None:
        budget = f"{max(10, math.ceil(5 * summary.elapsed_seconds / 60))}m"
        longer = command_line("campaign", "--resume", "--out", folder, "--budget", budget)
        steps = [
            ("look at a run", command_line("replay", folder, 1, "--picture", "run.png")),
            *([("search for longer", longer)] if can_resume else []),
        ]
    else:
        steps = [
            ("find the bugs", command_line("causes", folder)),
            ("list the failures", command_line("groups", folder)),
            ("make them small", command_line("shrink", folder)),
            ("see the simplest", command_line("replay", folder, simplest, "--picture", "run.png")),
            (
                "edit them",
                command_line("export", folder, "--format", "yaml", "--to", export_folder(folder)),
            ),
        ]
    if summary.excused_by_kind:
        steps.append(("see what was not counted", command_line("findings", folder, "--excused")))
    if summary.coverage and summary.errors < summary.executed_scenarios:
        steps.append(("see what is left", command_line("coverage", folder)))
    if can_resume and summary.state != "finished":
        steps.append(("go on", command_line("campaign", "--resume", "--out", folder)))
    return [(f"  {purpose}", line) for purpose, line in steps]


def finding_rows(
    scenario: int, outcome: Outcome, folder: Path | None = None
) -> list[dict[str, Any]]:
    """With the command that replays it, if it is stored in a `folder`."""
    replay = command_line("replay", folder, scenario) if folder and outcome.findings else None
    return [finding_row(scenario, outcome, finding, replay) for finding in outcome.findings]


def nothing_found(summary: Totals) -> str:
    is_judged = summary.total_vehicles if summary.is_campaign else summary.valid_scenarios
    return "No findings." if is_judged else "Nothing was judged."


def print_findings(
    rows: Sequence[Mapping[str, Any]], summary: Totals, *, is_mixed: bool = False
) -> None:
    if not rows:
        print(nothing_found(summary))
        return
    print_table(
        [
            (
                *(row[key] for key in ("scenario", "kind", "step")),
                ", ".join(
                    f"{i} ({name})" if is_mixed and name else str(i)
                    for i, name in zip(row["vehicles"], row["planners"], strict=True)
                ),
                row["signature"],
                row["detail"],
            )
            for row in rows
        ],
        ("scenario", "kind", "step", "vehicles", "signature", "detail"),
    )
    if failure := next((row for row in rows if row["traceback"] and row["replay"]), None):
        print(f"\nThe first planner_failure, with its traceback: {failure['replay']}")


def print_logs(run: Run) -> None:
    """What the planners printed, and how one failed, on standard error."""
    for drive in run.outcome.drives:
        for line in (run.trace.logs.get(drive.vehicle, "") + drive.traceback).splitlines():
            print(f"[av{drive.vehicle}] {line}", file=sys.stderr)


def print_run(run: Run, picture: Path | None) -> None:
    from evita_ros.cli import traffic_screen  # commands that only read must start quickly

    outcome = run.outcome
    print_table(
        [
            (
                f"{drive.vehicle} ({drive.planner})" if outcome.is_mixed else drive.vehicle,
                drive.ending.replace("_", " ")
                + (" at a light" if drive.is_waiting_at_light else ""),
                f"{drive.last_step * STEP:.1f} s",
                f"{drive.distance:.0f} m",
                sum(found.vehicle == drive.vehicle for found in outcome.interactions),
                drive.clamped_steps,
            )
            for drive in outcome.drives
        ],
        ("vehicle", "ending", "after", "driven", "interactions", "clamped steps"),
    )
    print()
    if run.scenario.pedestrians:
        rows = [_pedestrian_row(run, pedestrian) for pedestrian in run.scenario.pedestrians]
        print_table(rows, ("pedestrian", "ending", "crosswalk", "on it"))
        print()
    if rows := list(traffic_screen.traffic_rows(run)):
        print_table(rows, traffic_screen.HEADERS)
        print()
    if any(drive.is_waiting_at_light for drive in outcome.drives):
        print(f"The run ended while vehicles waited at a light; {_MORE_STEPS}.")
    for found in outcome.findings:
        who = "" if found.impact else f" of vehicle {' and '.join(map(str, found.vehicles))}"
        print(f"{found.kind}{who} at step {found.step} ({found.step * STEP:.1f} s): {found.detail}")
    if not outcome.findings:
        print("No findings.")
    for found in outcome.excused:
        print(f"Not counted: {found.kind} at {found.step * STEP:.1f} s: {found.detail}")
    if picture:
        print(f"Drawn in {picture}.")


def _pedestrian_row(run: Run, pedestrian: int) -> tuple[object, ...]:
    steps = [frame.step for frame in run.trace.frames if pedestrian in frame.others]
    if not steps:
        ending = "never set out"
    elif any(found.impact and pedestrian in found.vehicles for found in run.outcome.findings):
        ending = "collided"
    else:
        ending = "still crossing" if pedestrian in run.trace.frames[-1].others else "crossed"
    span = f"{steps[0] * STEP:.1f} to {steps[-1] * STEP:.1f} s" if steps else ""
    return pedestrian, ending, run.scenario.pedestrians[pedestrian].crosswalk, span
