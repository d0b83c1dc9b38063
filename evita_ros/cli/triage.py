"""The commands for the morning after a campaign: groups, report, explain, shrink and check."""

import functools
import time
from typing import TYPE_CHECKING, Annotated

import typer

from evita_ros.cli.gate import GATE_FAILED, Baselines, FailOnFlag, JunitFile, gate_of
from evita_ros.cli.options import (
    Assignments,
    Bridges,
    CampaignFolder,
    InstanceCount,
    JsonFlag,
    Oracles,
    PlannerPythons,
    Planners,
    ResultsFolder,
    TrustFlag,
    WorkerCount,
    assigned,
    code_flags,
    consent_to,
)
from evita_ros.errors import InputError, SetupError

if TYPE_CHECKING:
    from evita_ros.config.settings import RunSettings
    from evita_ros.results.campaign_store import CampaignStore

_OneScenario = Annotated[
    int | None,
    typer.Argument(metavar="ID", help="A scenario; by default each group's first member."),
]
_ONLY_RSS = "--set, which takes only the rss_* settings here"
_Signature = Annotated[
    str | None, typer.Option("--signature", metavar="TEXT", help="Only this signature, or kind.")
]
Repeats = Annotated[
    int | None,
    typer.Option(metavar="N", min=1, help="Runs of each scenario; 5 where runs do not repeat."),
]
Budget = Annotated[
    str | None, typer.Option(metavar="TIME", help="Start no run after a time: 90s, 10m, 1h30m.")
]
FleetAssignments = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change an Apollo setting.")
]


def groups(
    context: typer.Context,
    folder: ResultsFolder,
    as_baseline: Annotated[
        bool, typer.Option("--as-baseline", help="Print a file of signatures for --baseline.")
    ] = False,
    baselines: Baselines = None,
    fail_on: FailOnFlag = None,
    junit: JunitFile = None,
    workers: WorkerCount = None,
    trust: TrustFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """List the distinct failures, each with its simplest scenario.

    A group that a baseline campaign lacks is run on that campaign's planner, which shows whether it
    is a regression.

    Example: evita groups campaigns/first --baseline accepted.txt --fail-on new
    """
    from evita_ros.cli.triage_screen import print_groups, print_signatures
    from evita_ros.results.store import open_store
    from evita_ros.triage.groups import groups_of

    if trust:
        consent_to(context, {}, trust=True)
    with open_store(folder) as store:
        gate, found = gate_of(baselines, fail_on, junit, store.roads), groups_of(store)
        rulings = gate.rulings(store, found, workers)
        if as_baseline:
            print_signatures(found, as_json=as_json)
        else:
            print_groups(store.summary, found, gate.known, rulings, as_json=as_json)
    gate.judge(folder, found, rulings)


def report(
    folder: ResultsFolder,
    baselines: Baselines = None,
    assignments: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change an rss_* setting."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Write DIR/report.html, one file that works offline.

    Example: evita report campaigns/first
    """
    from evita_ros.api import baseline_of
    from evita_ros.cli.screen import print_json
    from evita_ros.files.documents import validated
    from evita_ros.report import write_report
    from evita_ros.results.store import open_store
    from evita_ros.triage.rss.settings import RssSettings

    rss = validated(RssSettings, assigned(assignments), _ONLY_RSS)
    with open_store(folder) as store:
        known = gate_of(baselines, None, None, store.roads).known
        known = baseline_of(store) if known is None else known
    path = write_report(folder, rss=rss, known=known)
    if as_json:
        print_json({"report": str(path)})
    else:
        print(f"Written to {path}. Open it in a browser.")


def explain(
    context: typer.Context,
    folder: ResultsFolder,
    scenario: _OneScenario = None,
    signature: _Signature = None,
    repeats: Repeats = None,
    budget: Budget = None,
    apollo: Bridges = None,
    instances: InstanceCount = None,
    assignments: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change an rss_* or an Apollo setting."),
    ] = None,
    trust: TrustFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Say what led to a failure, who is to blame, and whether it needs other planners.

    Example: evita explain campaigns/first 17 --set rss_response_time=0.5
    """
    from evita_ros.api import report_or_warn
    from evita_ros.cli.triage_screen import print_examined
    from evita_ros.config.settings import seconds_of
    from evita_ros.files.documents import validated
    from evita_ros.interrupts import interrupt_on_signal
    from evita_ros.results.campaign_store import CampaignStore
    from evita_ros.results.store import open_store
    from evita_ros.triage.examination import examine
    from evita_ros.triage.rss.settings import RssSettings
    from evita_ros.triage.runner import open_runner
    from evita_ros.triage.selection import chosen_members, examined_logs

    given, seconds = assigned(assignments), seconds_of(budget)
    of_rss = {key: given.pop(key) for key in list(given) if key.startswith("rss")}
    rss = validated(RssSettings, of_rss, "--set")
    with open_store(folder) as store, interrupt_on_signal():
        if not isinstance(store, CampaignStore):
            validated(RssSettings, given, _ONLY_RSS)
            if apollo or instances or repeats:
                raise InputError(
                    f"{folder} holds logs, which cannot be driven again; "
                    "leave out --apollo, --instances and --repeats"
                )
            print_examined(examined_logs(store, scenario, signature, rss), as_json=as_json)
            return
        given |= assigned(None, fleet_flags(apollo, instances))
        consent_to(context, given, trust=trust)
        settings = fleet_settings(store, given)
        opened = functools.partial(open_runner, store, settings, repeats=repeats, budget=seconds)
        members = chosen_members(store, scenario, signature)
        found = examine(store, members, opened, rss, afresh=repeats is not None)
        if not print_examined(found, as_json=as_json) and members:
            raise SetupError("no trace is stored, and none could be made")
    report_or_warn(folder)


def shrink(
    context: typer.Context,
    folder: CampaignFolder,
    scenario: _OneScenario = None,
    signature: _Signature = None,
    repeats: Repeats = None,
    budget: Budget = None,
    workers: WorkerCount = None,
    apollo: Bridges = None,
    instances: InstanceCount = None,
    assignments: FleetAssignments = None,
    trust: TrustFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Make a failing scenario as small as its failure allows, and store it as a new one.

    Of a scenario's several failures it keeps the most severe. Ctrl-C keeps what has been gained.

    Example: evita shrink campaigns/first 17
    """
    from evita_ros.api import conclude
    from evita_ros.cli.progress import counter
    from evita_ros.cli.triage_screen import print_shrunk
    from evita_ros.config.settings import seconds_of
    from evita_ros.interrupts import stop_on_signal
    from evita_ros.results.campaign_store import open_campaign
    from evita_ros.run.capabilities import capabilities_of
    from evita_ros.triage import shrink as shrinking
    from evita_ros.triage.runner import open_runner
    from evita_ros.triage.selection import chosen_members

    seconds, results = seconds_of(budget), []
    overrides = assigned(assignments, fleet_flags(apollo, instances))
    consent_to(context, overrides, trust=trust)
    with (
        open_campaign(folder) as store,
        stop_on_signal() as stop,
        counter("failures") as on_progress,
    ):
        settings = fleet_settings(store, overrides)
        members = chosen_members(store, scenario, signature)[: 1 if scenario else None]
        if members:
            if not store.is_writable:
                raise InputError(f"{folder} cannot be written; shrink a copy of it")
            workers = min(
                capabilities_of(settings).usual_workers if workers is None else workers,
                len(members),
            )
            with open_runner(
                store, settings, workers=workers, repeats=repeats, budget=seconds, stop=stop
            ) as runner:
                for result in shrinking.shrink(store, runner, members):
                    results.append(result)
                    on_progress(len(results), len(members))
    print_shrunk(folder, results, as_json=as_json)
    if any(result.scenario for result in results):
        conclude(folder, stop)
    elif any(result.errors for result in results):
        raise SetupError("nothing was shrunk, as runs ended in an error")
    if stop.is_set():
        raise KeyboardInterrupt


def check(
    context: typer.Context,
    folder: CampaignFolder,
    planners: Planners = None,
    pythons: PlannerPythons = None,
    baselines: Baselines = None,
    junit: JunitFile = None,
    signature: _Signature = None,
    variants: Annotated[
        int, typer.Option(metavar="N", min=1, help="Near variants that a fixed group must pass.")
    ] = 10,
    repeats: Repeats = None,
    budget: Budget = None,
    workers: WorkerCount = None,
    oracles: Oracles = None,
    apollo: Bridges = None,
    instances: InstanceCount = None,
    assignments: Assignments = None,
    trust: TrustFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Run a campaign's failures against today's planner.

    Each group is still failing, fixed, not reproduced or new. The exit status is 1 if any is still
    failing, or new and in no baseline; or else 3 if any is not reproduced. The folder is left as it
    is.

    Example: evita check campaigns/first --planner my_planner.py:MyPlanner --junit check.xml
    """
    from evita_ros.cli.cause_cases import led_by_causes
    from evita_ros.cli.check_screen import check_rows, junit_cases, print_check
    from evita_ros.cli.progress import counter
    from evita_ros.config.settings import seconds_of
    from evita_ros.files.junit import write_junit
    from evita_ros.interrupts import interrupt_on_signal
    from evita_ros.results.campaign_store import open_campaign
    from evita_ros.results.gaps import waiver_for
    from evita_ros.run.replay import replay_settings
    from evita_ros.triage import check as checking
    from evita_ros.triage.causes.investigation import causes_of
    from evita_ros.triage.groups import groups_of
    from evita_ros.triage.runner import open_runner
    from evita_ros.triage.selection import with_signature

    started, seconds = time.monotonic(), seconds_of(budget)
    code = code_flags(planners, pythons, oracles)
    overrides = assigned(assignments, code | fleet_flags(apollo, instances))
    consent_to(context, overrides, trust=trust)
    with open_campaign(folder) as store, interrupt_on_signal(), counter("groups") as on_progress:
        settings, suite = replay_settings(store, overrides), f"evita.{store.summary.map}"
        accepted = gate_of(baselines, None, None, lambda: [store.road]).known or ()
        found = with_signature(groups_of(store), signature, folder)
        if not store.summary.total_vehicles:
            raise SetupError(f"{folder} has no vehicle that was judged, so nothing can be checked")
        checking.require_oracles(store, settings, found)
        if not found and (gaps := store.summary.gaps(accepted)):
            raise SetupError(f"{folder} has no findings to check, but {gaps[0].text}")
        with open_runner(
            store, settings, is_today=True, workers=workers, repeats=repeats, budget=seconds
        ) as runner:
            result = checking.check(store, runner, found, variants, on_progress)
        result = result.without_old_failures(store, workers)
        causes = causes_of(store) if junit else []
    rows = check_rows(folder, result, overrides, accepted)
    if junit:
        cases = led_by_causes(causes, junit_cases(rows))
        write_junit(junit, suite, cases, time.monotonic() - started)
    print_check(folder, rows, settings.driver, as_json=as_json)
    if any(row["result"] == "failure" for row in rows):
        raise typer.Exit(GATE_FAILED)
    if doubtful := [row for row in rows if row["result"] == "error"]:
        signature, reason = doubtful[0]["signature"], doubtful[0]["reason"]
        raise SetupError(
            f"groups that are not shown to be fixed: {len(doubtful)}. The first: {reason}. "
            f"This line in a --baseline file accepts that: {waiver_for(signature)}"
        )


def fleet_flags(apollo: str | None, instances: int | None) -> dict[str, object]:
    return {"apollo": apollo, "instances": instances}


def fleet_settings(store: "CampaignStore", overrides: dict[str, object]) -> "RunSettings":
    """What is stored beside a campaign's scenarios must be of its planners."""
    from evita_ros.campaign.resume import edit_notes
    from evita_ros.cli.screen import print_warnings
    from evita_ros.run.replay import replay_settings
    from evita_ros.simulation.apollo.settings import FleetSettings

    if unfit := overrides.keys() - FleetSettings.model_fields.keys():
        raise InputError(
            f"--set {min(unfit)}: the campaign's planners and settings are kept here; "
            "`evita check` and `evita replay` run other planners"
        )
    print_warnings([f"{note} `evita check` runs today's." for note in edit_notes(store)])
    return replay_settings(store, overrides)
