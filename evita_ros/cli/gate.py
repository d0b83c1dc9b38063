"""Fail a build on groups of failures: the flags, the verdict and its JUnit file."""

import enum
import sys
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from evita_ros.errors import InputError, SetupError
from evita_ros.files.sealed_files import JUNIT
from evita_ros.files.whole_file import followed

if TYPE_CHECKING:
    from evita_ros.core.road import RoadMap
    from evita_ros.files.junit import Case
    from evita_ros.results.counts import Totals
    from evita_ros.results.gaps import Gap
    from evita_ros.triage.groups import Group

GATE_FAILED = 1


class FailOn(enum.StrEnum):
    NEW = "new"
    ANY = "any"


def _check_junit(path: Path | None) -> Path | None:
    """Before the run, so that none is wasted."""
    if path and path.is_dir():
        raise InputError(f"--junit {path} is a folder; name a file, such as {path / 'junit.xml'}")
    if path and path.suffix.lower() != ".xml":
        raise InputError(f"--junit {path}: the name must end in .xml")
    if path:
        JUNIT.check(followed(path))
    return path


Baselines = Annotated[
    list[Path] | None,
    typer.Option(
        "--baseline",
        metavar="PATH",
        help="What is accepted: an earlier DIR, or a file of signatures and not_judged:NAME "
        "lines. May be repeated.",
    ),
]
FailOnFlag = Annotated[
    FailOn | None, typer.Option(help="Exit with 1 for a group that no baseline has, or for any.")
]
JunitFile = Annotated[
    Path | None,
    typer.Option("--junit", metavar="FILE", callback=_check_junit, help="Write JUnit XML."),
]


class Gate(NamedTuple):
    """`known` is None without a baseline."""

    known: Collection[str] | None
    fail_on: FailOn | None
    junit: Path | None

    def judge(self, folder: Path, groups: Sequence["Group"] | None = None) -> None:
        """Ends the command if the gate fails."""
        from evita_ros.files.junit import write_junit
        from evita_ros.results.store import open_store
        from evita_ros.triage.groups import groups_of

        if self == (None, None, None):
            return
        with open_store(folder) as store:
            summary, known = store.summary, self.known or ()
            groups = groups_of(store) if groups is None else groups
        gaps, unaccepted = summary.gaps(), summary.gaps(known)
        excused = () if self.fail_on == FailOn.ANY else known
        failing = [group for group in groups if not group.is_among(excused)]
        if self.junit:
            cases = [_case(folder, group, group.is_among(excused)) for group in groups]
            cases.append(_case_of_gaps(summary, gaps, unaccepted))
            write_junit(
                self.junit, f"evita.{summary.map or 'logs'}", cases, summary.elapsed_seconds
            )
        if self.known is not None or self.fail_on:
            new = [group for group in groups if not group.is_among(known)]
            sys.stdout.flush()
            print(f"\nNew groups: {len(new)} of {len(groups)}.", file=sys.stderr)
            for group in new:
                print(f"  {group.signature}  (scenario {group.first.scenario})", file=sys.stderr)
            _print_gaps(gaps, known)
        if failing and self.fail_on:
            print(
                f"The gate --fail-on {self.fail_on} fails. Groups: {len(failing)}.", file=sys.stderr
            )
            raise typer.Exit(GATE_FAILED)
        if unaccepted and self.fail_on:
            raise _refusal(unaccepted)


def gate_of(
    baselines: Sequence[Path] | None,
    fail_on: FailOn | None,
    junit: Path | None,
    roads: Callable[[], Sequence["RoadMap"]],
) -> Gate:
    from evita_ros.triage.baseline import known_signatures

    return Gate(known_signatures(baselines, roads) if baselines else None, fail_on, junit)


def _case(folder: Path, group: "Group", is_excused: bool) -> "Case":
    from evita_ros.files.junit import Case
    from evita_ros.triage.commands import command_line

    first = group.first
    message = f"{group.title}. Findings: {len(group.found):,}."
    details = f"Scenario {first.scenario}, step {first.finding.step}: {first.finding.detail}"
    if first.source is None:
        details += f"\n{command_line('replay', folder, first.scenario)}"
    if is_excused:
        return Case(group.signature, "skipped", f"In the baseline. {message}", details)
    return Case(group.signature, "failure", message, details)


def _case_of_gaps(summary: "Totals", gaps: Sequence["Gap"], unaccepted: Sequence["Gap"]) -> "Case":
    from evita_ros.files.junit import Case

    name, text = "every scenario was judged", "; ".join(gap.text for gap in unaccepted or gaps)
    if unaccepted:
        return Case(name, "error", text, "\n".join(summary.warnings))
    if gaps:
        return Case(name, "skipped", f"In the baseline: {text}")
    return Case(name, "passed", f"Scenarios: {summary.executed_scenarios:,}.")


def _print_gaps(gaps: Sequence["Gap"], known: Collection[str]) -> None:
    if gaps:
        print("Not judged:", file=sys.stderr)
    for waiver, text in gaps:
        accepted = ", accepted" if waiver in known else ""
        print(f"  {waiver}  ({text}){accepted}" if waiver else f"  {text}", file=sys.stderr)


def _refusal(gaps: Sequence["Gap"]) -> SetupError:
    if final := [gap.text for gap in gaps if not gap.waiver]:
        return SetupError(f"the gate cannot pass: {'; '.join(final)}")
    return SetupError(
        "the gate cannot pass on what was not judged. To accept that, put these in a --baseline "
        f"file, one on each line: {' '.join(dict.fromkeys(str(gap.waiver) for gap in gaps))}"
    )
