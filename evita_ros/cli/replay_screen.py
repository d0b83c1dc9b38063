"""What `evita replay` prints."""

import sys
from dataclasses import asdict
from pathlib import Path

from evita_ros.cli.screen import (
    finding_rows,
    print_json,
    print_logs,
    print_run,
    print_table,
    print_warnings,
)
from evita_ros.core.outcome import Outcome
from evita_ros.run.recurrence import Repetition
from evita_ros.run.single import Run


def print_replay(
    folder: Path,
    scenario: int,
    run: Run,
    step: int | None,
    picture: Path | None,
    variant: int | None,
    *,
    as_json: bool,
) -> None:
    print_logs(run)
    if as_json:
        verdict = {"scenario": scenario, "reproduced": step is None, "first_differing_step": step}
        if variant:  # which has no stored run to be compared with
            verdict |= {"reproduced": None, "first_differing_step": None}
        rows = finding_rows(scenario, run.outcome, None if variant else folder)
        print_json({**verdict, "findings": rows})
    else:
        print_run(run, picture)
        if not variant:
            print(_comparison(step))


def _comparison(step: int | None) -> str:
    return "\nreproduced" if step is None else f"\ndiffers from the stored run at step {step}"


def report_run(count: int, outcome: Outcome) -> None:
    kinds = ", ".join(dict.fromkeys(found.kind for found in outcome.findings))
    print(f"run {count}: {outcome.error or kinds or 'no finding'}", file=sys.stderr)


def print_repetition(
    folder: Path,
    scenario: int,
    repetition: Repetition,
    picture: Path | None,
    variant: int | None,
    *,
    as_json: bool,
) -> None:
    """Where runs differ, it is `reproduced` if every stored finding came again at least once."""
    runs, recurrences = repetition.runs, repetition.recurrences
    step, has_recurred = (
        repetition.first_differing_step,
        all(e.runs for e in recurrences if e.was_stored),
    )
    print_logs(repetition.closest)
    if as_json:
        print_json(
            {
                "scenario": scenario,
                "reproduced": step is None if repetition.is_exact and not variant else has_recurred,
                "first_differing_step": None if variant else step,
                "is_exact": repetition.is_exact,
                "runs": runs,
                "errors": len(repetition.errors),
                "recurrences": [asdict(each) for each in recurrences],
                "findings": finding_rows(scenario, repetition.closest.outcome, folder),
            }
        )
    elif repetition.is_exact:
        print_run(repetition.closest, picture)
        if not variant:
            print(_comparison(step) + (f", in {runs} equal runs" if runs > 1 else ""))
    else:
        print("The run most like the stored one:")
        print_run(repetition.closest, picture)
        print()
        rows = [
            (
                each.kind,
                ", ".join(map(str, each.vehicles)),
                f"{each.runs} of {runs} runs",
                "stored" if each.was_stored else "new",
            )
            for each in recurrences
        ]
        if rows:
            print_table(rows, ("finding", "vehicles", "came in", "is"))
        else:
            print(f"No finding, as in the stored run, in {runs} of {runs} runs.")
    failed = (f"A run ended in an error, and is not counted: {why}" for why in repetition.errors)
    print_warnings([*failed, *repetition.notes])
