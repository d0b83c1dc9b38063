"""The command that lists the distinct bugs of a folder."""

import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import typer

from evita_ros.cli.options import (
    Bridges,
    InstanceCount,
    JsonFlag,
    ResultsFolder,
    TrustFlag,
    WorkerCount,
    assigned,
    consent_to,
)
from evita_ros.cli.triage import Budget, FleetAssignments, fleet_flags, fleet_settings
from evita_ros.errors import EvitaError, InputError

if TYPE_CHECKING:
    from evita_ros.results.counts import Totals
    from evita_ros.triage.causes.listing import RootCause

_LINE = 100  # characters
_MOST_SIGNATURES = 3


def causes(
    context: typer.Context,
    folder: ResultsFolder,
    budget: Budget = None,
    workers: WorkerCount = None,
    apollo: Bridges = None,
    instances: InstanceCount = None,
    assignments: FleetAssignments = None,
    trust: TrustFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """List the distinct bugs behind the findings, the worst first.

    It experiments on the campaign's planners, and shrinks one scenario for each cause. Both are
    stored, so Ctrl-C loses nothing. Logs are judged by their planners' own decisions.

    Example: evita causes campaigns/first
    """
    from evita_ros.api import report_or_warn
    from evita_ros.cli.progress import counter
    from evita_ros.config.settings import seconds_of
    from evita_ros.interrupts import stop_on_signal
    from evita_ros.results.campaign_store import CampaignStore
    from evita_ros.results.store import open_store
    from evita_ros.triage.causes.investigation import causes_of, settle

    seconds, overrides = seconds_of(budget), assigned(assignments, fleet_flags(apollo, instances))
    consent_to(context, overrides, trust=trust)
    with open_store(folder) as store, stop_on_signal() as stop:
        if isinstance(store, CampaignStore):
            settings = fleet_settings(store, overrides)
            try:
                with counter("scenarios examined") as on_progress:
                    found = settle(
                        store,
                        settings,
                        workers=workers,
                        budget=seconds,
                        stop=stop,
                        on_progress=on_progress,
                    )
            except EvitaError:  # what needs no planner can still be told
                _print_causes(store.summary, causes_of(store), as_json=as_json)
                raise
        elif overrides:
            raise InputError(
                f"{folder} holds logs, which cannot be driven again; "
                "leave out --apollo, --instances and --set"
            )
        else:
            found = causes_of(store)
        summary = store.summary
    _print_causes(summary, found, as_json=as_json)
    if summary.is_campaign and found:
        report_or_warn(folder)
    if stop.is_set():
        raise KeyboardInterrupt


def _print_causes(summary: "Totals", found: Sequence["RootCause"], *, as_json: bool) -> None:
    from evita_ros.cli.screen import nothing_found, print_json, print_warnings
    from evita_ros.triage.commands import command_line

    if as_json:
        print_json([cause_row(number, cause) for number, cause in enumerate(found, 1)])
    elif not found:
        print(nothing_found(summary))
    else:
        print("\n\n".join(_in_words(number, cause) for number, cause in enumerate(found, 1)))
        print(f"\nA ticket for the first: {command_line('ticket', summary.folder, 1)}")
    print_warnings(summary.warnings)


def cause_row(number: int, cause: "RootCause") -> dict[str, Any]:
    worst, smallest = cause.worst, cause.smallest
    return {
        "number": number,
        "id": cause.id,
        "title": cause.title,
        "signatures": cause.signatures,
        "planner": cause.mechanism.planner or None,
        "needs": cause.needs,
        "evidence": cause.evidence,
        "is_settled": cause.is_settled,
        "finding_count": len(cause.found),
        "origin_count": len(cause.chains),
        "examined_count": len(cause.examined),
        "scenario_count": cause.run_count,
        "worst": {
            "scenario": worst.scenario,
            "signature": worst.finding.signature,
            "detail": worst.finding.detail,
        },
        "smallest": {
            "scenario": smallest.scenario,
            "signature": smallest.finding.signature,
            "vehicle_count": smallest.vehicles,
            "step": smallest.finding.step,
        },
        "findings_by_signature": {group.signature: len(group.found) for group in cause.groups},
    }


def _in_words(number: int, cause: "RootCause") -> str:
    from evita_ros.core.vehicle import STEP
    from evita_ros.printable import counted

    smallest, worst, noun = cause.smallest, cause.worst, cause.noun
    signatures = [group.signature for group in cause.groups]
    more = len(signatures) - _MOST_SIGNATURES
    lines = cause.facts | {
        "worst": f"{noun} {worst.scenario}: {worst.finding.detail}",
        "smallest": f"{noun} {smallest.scenario}, with "
        f"{counted(smallest.vehicles, 'vehicle')}, at {smallest.finding.step * STEP:.1f} s",
        "groups": ", ".join(signatures[:_MOST_SIGNATURES])
        + (f" and {more:,} more" if more > 0 else ""),
    }
    told = (
        textwrap.fill(
            text,
            _LINE,
            initial_indent=f"   {label:<10}",
            subsequent_indent=" " * 13,
            break_on_hyphens=False,
            break_long_words=False,
        )
        for label, text in lines.items()
        if text
    )
    return "\n".join([f"{number}. {cause.title}", *told])
