"""What `evita check` prints, and tells a CI server."""

from collections import Counter
from collections.abc import Container, Mapping, Sequence
from pathlib import Path
from typing import Any

from evita_ros.cli.screen import print_json, print_table
from evita_ros.files.junit import Case
from evita_ros.triage.check import Check, GroupCheck, Occurrence
from evita_ros.triage.commands import as_flags, command_line

_STATES = ("still_failing", "new", "not_reproduced", "fixed")


def check_rows(
    folder: Path, check: Check, overrides: Mapping[str, object], accepted: Container[str]
) -> list[dict[str, Any]]:
    def seen(occurrence: Occurrence | None) -> dict[str, Any]:
        if not occurrence:
            return dict.fromkeys(("scenario", "variant", "detail", "replay"))
        (scenario, variant), finding, max_steps, *_ = occurrence
        given = {**overrides, "max_steps": max_steps} if max_steps else overrides
        words = [*(["--variant", variant] if variant else []), *as_flags(given)]
        replay = command_line("replay", folder, scenario, *words)
        return {
            "scenario": scenario,
            "variant": variant,
            "detail": finding.detail,
            "replay": replay,
        }

    rows = [
        {
            "signature": one.group.signature,
            "state": one.state,
            "reason": _reason(one),
            "members_run": len(one.members),
            "variants_run": len(one.variants),
            "runs": one.runs,
            "failed_runs": one.failed_runs,
            "errors": len(one.errors),
            **seen(one.occurrence),
        }
        for one in check.groups
    ]
    rows += (
        {
            "signature": occurrence.finding.signature,
            "state": "new",
            "reason": f"in {occurrence.trial}: {occurrence.finding.detail}",
            **dict.fromkeys(("members_run", "variants_run", "runs", "failed_runs", "errors")),
            **seen(occurrence),
        }
        for occurrence in check.new
    )
    results = check.results(accepted)
    rows = [{**row, "result": results[row["signature"]]} for row in rows]
    return sorted(rows, key=lambda row: _STATES.index(row["state"]))


def _reason(one: GroupCheck) -> str:
    runs = f"{one.failed_runs} of {one.runs} runs fail"
    if one.errors and not one.runs:
        return one.doubt
    if not one.occurrence:
        return f"{runs} (members {len(one.members)}, near variants {len(one.variants)})" + (
            f", but {one.doubt}" if one.doubt else ""
        )
    which = one.occurrence.trial
    if soaked := one.occurrence.soaked:
        return f"it fails in {which} once its process has driven {soaked:,} others, as with a leak"
    return f"{runs}, such as {which}" if one.failed_runs else f"another group's {which} shows it"


def _state(row: Mapping[str, Any]) -> str:
    state = str(row["state"]).replace("_", " ")
    return f"{state}, accepted" if row["result"] == "skipped" else state


def print_check(
    folder: Path, rows: Sequence[dict[str, Any]], planner: str, *, as_json: bool
) -> None:
    counts = Counter(row["state"] for row in rows)
    if as_json:
        print_json({"planner": planner, **{key: counts[key] for key in _STATES}, "groups": rows})
        return
    if not rows:
        print(f"{folder} has no findings to check.")
        return
    print_table([(_state(row), row["signature"], row["reason"]) for row in rows])
    states = ", ".join(f"{counts[key]} {key.replace('_', ' ')}" for key in _STATES if counts[key])
    print(f"\nWith the {planner} planner: {states}.")
    if rows[0]["replay"]:
        print(f"See the first: {rows[0]['replay']}")


def junit_cases(rows: Sequence[dict[str, Any]]) -> list[Case]:
    cases = [
        Case(
            row["signature"],
            row["result"],
            f"{_state(row)}: {row['reason']}",
            f"{row['detail']}\n{row['replay']}" if row["replay"] else "",
        )
        for row in rows
    ]
    return cases or [Case("the campaign has no findings to check", "skipped")]
