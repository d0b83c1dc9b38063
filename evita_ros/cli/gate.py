"""Fail a build on groups of failures: the flags, the verdict and its JUnit file."""

import enum
import sys
from collections import Counter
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
    from evita_ros.results.store import Store
    from evita_ros.triage.baseline import Rulings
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
    FailOn | None,
    typer.Option(
        help="Exit with 1 for a group that neither a baseline nor its planner has, or for any."
    ),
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
    baselines: Sequence[Path] = ()

    def rulings(
        self, store: "Store", groups: Sequence["Group"], workers: int | None = None
    ) -> "Rulings":
        """Of the new groups, which are driven by the planners of the baselines that have any."""
        from evita_ros.triage.baseline import Rulings

        new = [group for group in groups if not group.is_among(self.known or ())]
        if self.fail_on == FailOn.ANY or not (new and any(map(Path.is_dir, self.baselines))):
            return Rulings({})
        if store.summary.state == "stopped":
            return Rulings({}, ["No new group was run on a baseline, as this was stopped."])
        from evita_ros.interrupts import interrupt_on_signal
        from evita_ros.triage.regressions import rulings_on

        with interrupt_on_signal():
            return rulings_on(store, new, self.baselines, workers)

    def judge(
        self,
        folder: Path,
        groups: Sequence["Group"] | None = None,
        rulings: "Rulings | None" = None,
        *,
        workers: int | None = None,
        on_old: Callable[[Path, Collection[str]], None] | None = None,
    ) -> None:
        """Ends the command if the gate fails. `on_old` hears of old failures, newly found."""
        from evita_ros.results.store import open_store
        from evita_ros.triage.groups import groups_of

        if self.known is None and not (self.fail_on or self.junit):
            return
        with open_store(folder) as store:
            summary, known = store.summary, self.known or ()
            groups = groups_of(store) if groups is None else groups
            rulings = rulings or self.rulings(store, groups, workers)
            new = [group for group in groups if not group.is_among(known)]
            failing = [group for group in new if not rulings.is_old(group)]
            failing = list(groups) if self.fail_on == FailOn.ANY else failing
            if self.junit:
                _write_junit(self.junit, store, groups, failing, rulings, known)
        if on_old and (old := [group.signature for group in new if rulings.is_old(group)]):
            on_old(folder, old)
        if self.known is not None or self.fail_on:
            _print_new(len(groups), new, rulings)
            _print_gaps(summary.gaps(), known)
        if failing and self.fail_on:
            print(
                f"The gate --fail-on {self.fail_on} fails. Groups: {len(failing)}.", file=sys.stderr
            )
            raise typer.Exit(GATE_FAILED)
        if self.fail_on and (unaccepted := summary.gaps(known)):
            raise _refusal(unaccepted)


def gate_of(
    baselines: Sequence[Path] | None,
    fail_on: FailOn | None,
    junit: Path | None,
    roads: Callable[[], Sequence["RoadMap"]],
) -> Gate:
    from evita_ros.triage.baseline import known_signatures

    known = known_signatures(baselines, roads) if baselines else None
    return Gate(known, fail_on, junit, baselines or ())


def _print_new(total: int, new: Sequence["Group"], rulings: "Rulings") -> None:
    from evita_ros.cli.screen import print_warnings

    print_warnings(rulings.warnings)
    print(f"\nNew groups: {len(new)} of {total}.", file=sys.stderr)
    for group in sorted(new, key=rulings.is_old):
        ruling = rulings.by_signature.get(group.signature)
        told = f"  {ruling.age}: {ruling.reason}" if ruling else ""
        print(f"  {group.signature}  (scenario {group.first.scenario}){told}", file=sys.stderr)
    if ages := Counter(ruling.age for ruling in rulings.by_signature.values()):
        print(
            f"Regressions: {ages['regression']}. Old failures, newly found: {ages['old']}."
            + (f" Undecided, and so still new: {ages['undecided']}." if ages["undecided"] else ""),
            file=sys.stderr,
        )


def _write_junit(
    path: Path,
    store: "Store",
    groups: Sequence["Group"],
    failing: Sequence["Group"],
    rulings: "Rulings",
    known: Collection[str],
) -> None:
    from evita_ros.cli.cause_cases import led_by_causes
    from evita_ros.files.junit import write_junit
    from evita_ros.triage.causes.investigation import causes_of

    summary, failed = store.summary, {group.signature for group in failing}
    cases = [
        _case(store.folder, group, rulings, is_failing=group.signature in failed)
        for group in groups
    ]
    cases = led_by_causes(causes_of(store), cases)
    cases.append(_case_of_gaps(summary, summary.gaps(), summary.gaps(known)))
    write_junit(path, f"evita.{summary.map or 'logs'}", cases, summary.elapsed_seconds)


def _case(folder: Path, group: "Group", rulings: "Rulings", *, is_failing: bool) -> "Case":
    from evita_ros.files.junit import Case
    from evita_ros.triage.commands import command_line

    first = group.first
    message = f"{group.title}. Findings: {len(group.found):,}."
    details = f"Scenario {first.scenario}, step {first.finding.step}: {first.finding.detail}"
    if first.source is None:
        details += f"\n{command_line('replay', folder, first.scenario)}"
    if ruling := rulings.by_signature.get(group.signature):
        message = f"{ruling.age.capitalize()}: {ruling.reason}. {message}"
    elif not is_failing:
        message = f"In the baseline. {message}"
    return Case(group.signature, "failure" if is_failing else "skipped", message, details)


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
