"""Whether a new group is a regression, or an old failure that a search had not yet reached."""

import contextlib
import logging
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from evita_ros.config.settings import MACHINE_SETTINGS, RunSettings
from evita_ros.config.trust import code_in, oracles_in
from evita_ros.core.outcome import Finding, Outcome
from evita_ros.core.scenario import Scenario
from evita_ros.core.settings import STORED
from evita_ros.errors import DiskFullError, EvitaError, SetupError
from evita_ros.files.documents import validated
from evita_ros.planners import PLANNERS
from evita_ros.planners.settings import PlannerSettings
from evita_ros.results.campaign_store import CampaignStore, open_campaign
from evita_ros.results.folder import is_campaign_folder
from evita_ros.results.store import Store
from evita_ros.results.trace_quota import TraceQuota
from evita_ros.run.capabilities import capabilities_of
from evita_ros.run.pool import Pool, check_workers, open_pool
from evita_ros.run.sameness import step_driven_differently
from evita_ros.triage.baseline import Age, Ruling, Rulings
from evita_ros.triage.diff.failures import is_alike
from evita_ros.triage.groups import Group, Member

_log = logging.getLogger("evita_ros")
_FIRST_THAT_HOLDS: tuple[Age, ...] = ("old", "regression", "undecided")
_MOST_MEMBERS = 5  # of a group, the simplest
_PROBES, _DEAR_PROBES = 10, 2  # of the baseline's own scenarios
_SAME_PLACE = 30.0  # m
_OF_THE_PLANNER = {*PlannerSettings.model_fields, *MACHINE_SETTINGS, "under_test"}


def rulings_on(
    store: Store, groups: Sequence[Group], baselines: Sequence[Path], workers: int | None = None
) -> Rulings:
    """A group is old if any baseline's planner has it. Only a campaign has a planner."""
    check_workers(workers)
    folders = [path for path in baselines if path.is_dir() and is_campaign_folder(path)]
    if not (groups and folders):
        return Rulings({})
    if not isinstance(store, CampaignStore):
        return Rulings({}, [f"No new group was run on a baseline: {store.folder} holds logs."])
    found: dict[str, Ruling] = {}
    warnings: list[str] = []
    for folder in folders:
        rest = [g for g in groups if g.signature not in found or found[g.signature].age != "old"]
        for signature, ruling in _by_baseline(store, rest, folder, workers, warnings):
            both = found.get(signature, ruling), ruling
            found[signature] = min(both, key=lambda one: _FIRST_THAT_HOLDS.index(one.age))
    return Rulings(found, warnings)


def _by_baseline(
    store: CampaignStore,
    groups: Sequence[Group],
    folder: Path,
    workers: int | None,
    warnings: list[str],
) -> Iterator[tuple[str, Ruling]]:
    if not groups:
        return
    try:
        with open_campaign(folder) as baseline:
            members = [_simplest(group) for group in groups]
            scenarios = {
                m.scenario: store.record(m.scenario).scenario for its in members for m in its
            }
            rulings = _driven(store, members, scenarios, baseline, workers)
            if any(one.age == "old" for one in rulings) and (doubt := _unverified(baseline)):
                warnings.append(doubt)
    except DiskFullError:
        raise
    except EvitaError as error:
        warnings.append(f"No new group was run on the planner of {folder}: {error}")
        rulings = [Ruling("undecided", f"the planner of {folder} could not be run")] * len(groups)
    yield from zip((group.signature for group in groups), rulings, strict=True)


def are_old(
    store: CampaignStore, failures: Sequence[tuple[Scenario, Finding]], workers: int | None
) -> list[bool]:
    """Whether the campaign's planner, as it was, has each too.

    Not if it cannot be run, or if what runs in its place may be today's.
    """
    if not failures:
        return []
    members = [[Member(scenario=id(one), finding=found, vehicles=0)] for one, found in failures]
    scenarios = {id(one): one for one, _ in failures}  # each is driven once
    try:
        if _unverified(store):
            raise SetupError(f"{store.folder} does not hold all its code")
        rulings = _driven(store, members, scenarios, store, workers)
    except DiskFullError:
        raise
    except EvitaError as error:
        _log.warning(f"The campaign's planner may have the variants' new failures too: {error}")
        return [False] * len(failures)
    return [ruling.age == "old" for ruling in rulings]


def _driven(
    store: CampaignStore,
    members: Sequence[Collection[Member]],
    scenarios: Mapping[int, Scenario],
    baseline: CampaignStore,
    workers: int | None,
) -> list[Ruling]:
    """Only the planner is the baseline's. The scenarios, limits and oracles are of `store`."""
    own = store.settings.model_dump(include=set(RunSettings.model_fields))
    values = own | baseline.settings.model_dump(include=_OF_THE_PLANNER)
    settings = validated(RunSettings, values, "its settings", STORED)
    oracles, files = oracles_in(settings), dict(store.beginning.files)
    planners = [code for code in code_in(settings) if code not in oracles]
    copies = baseline.beginning.files
    files |= {code.file: copies[code.file] for code in planners if code.file in copies}
    baseline.provenance.require_trust(planners, files)
    store.provenance.require_trust(oracles, store.beginning.files)

    with _pool(store, settings, files, workers, len(scenarios)) as pool:
        outcomes = _outcomes(pool, scenarios)
        rulings = [_ruling(its, outcomes, baseline.folder) for its in members]
        if not any(one.age == "old" for one in rulings):
            return rulings
        is_own = values == baseline.settings.model_dump(include=set(RunSettings.model_fields))
        is_own &= store.map_path.read_bytes() == baseline.map_path.read_bytes()
        change = _changed_import(baseline) or (_changed_driving(baseline, pool) if is_own else "")
    if not (change or is_own):
        baseline.require_trust(baseline.settings, copies)
        with _pool(baseline, baseline.settings, copies, workers, _PROBES) as pool:
            change = _changed_driving(baseline, pool)
    # Today's code in the baseline's place would make every regression look old.
    doubt = Ruling("undecided", f"the planner of {baseline.folder} is not as it was: {change}")
    return [doubt if change and one.age == "old" else one for one in rulings]


def _pool(
    store: CampaignStore,
    settings: RunSettings,
    files: Mapping[str, bytes],
    workers: int | None,
    scenarios: int,
) -> contextlib.AbstractContextManager[Pool]:
    workers = min(workers or capabilities_of(settings).usual_workers, scenarios)
    return open_pool(store.road, settings, store.map_path, files=files, workers=workers)


def _outcomes(pool: Pool, scenarios: Mapping[int, Scenario]) -> dict[int, Outcome]:
    def outcome_of(scenario: Scenario) -> Outcome:
        result = pool.execute(scenario, TraceQuota(is_full=True))
        is_whole = result.scenario == scenario
        return result.outcome if is_whole else Outcome(error="it has too few Apollo instances")

    return dict(zip(scenarios, pool.map(outcome_of, scenarios.values()), strict=True))


def _simplest(group: Group) -> list[Member]:
    """One for each scenario. A shrunk one was fitted to today's planner."""
    firsts = {member.scenario: member for member in reversed(group.found)}
    return sorted(firsts.values(), key=lambda member: member.rank)[:_MOST_MEMBERS]


def _ruling(members: Collection[Member], outcomes: Mapping[int, Outcome], folder: Path) -> Ruling:
    """A failure that the baseline's planner has in only a few of these has become commoner."""
    failing = [m.scenario for m in members if _shows(outcomes[m.scenario], m.finding)]
    rest = [m.scenario for m in members if m.scenario not in failing]
    errors = [outcomes[number].error for number in rest if outcomes[number].error]
    share = f" ({len(failing)} of {len(members)} scenarios fail)" if len(members) > 1 else ""
    if len(failing) >= len(rest):
        return Ruling("old", f"the planner of {folder} has it too in scenario {failing[0]}{share}")
    if 2 * (len(failing) + len(errors)) >= len(members):
        return Ruling("undecided", f"a run of {folder}'s planner ended in an error: {errors[0]}")
    sound = next(number for number in rest if not outcomes[number].error)
    return Ruling("regression", f"the planner of {folder} lacks it in scenario {sound}{share}")


def _shows(outcome: Outcome, failure: Finding) -> bool:
    """A few metres on, the same failure may have another place or manoeuvre."""
    return any(
        found.signature == failure.signature
        or (
            is_alike(found, failure)
            and math.hypot(found.x - failure.x, found.y - failure.y) < _SAME_PLACE
        )
        for found in outcome.findings
    )


def _changed_import(baseline: CampaignStore) -> str:
    changed = baseline.changed_imports()
    return f"it imports {changed[0]}, which has changed" if changed else ""


def _changed_driving(baseline: CampaignStore, pool: Pool) -> str:
    """On scenarios from all along its search."""
    count = baseline.summary.executed_scenarios
    most = _DEAR_PROBES if baseline.settings.has_apollo else _PROBES
    spread = map(baseline.record, range(count, 0, -math.ceil(count / most) or -1))
    records = {record.id: record for record in spread if not record.outcome.error}
    if not records:
        raise SetupError("it has no run that shows how its planner drove")
    outcomes = _outcomes(pool, {number: record.scenario for number, record in records.items()})
    for number, record in records.items():
        if step_driven_differently(record.outcome, outcomes[number]) is not None:
            return f"it now drives its own scenario {number} differently"
    return ""


def _unverified(baseline: CampaignStore) -> str:
    """Of a planner that neither a copy nor a hash vouches for."""
    has_hashes = baseline.find("imports") is not None
    if all(
        choice.source in PLANNERS or (":" in choice.source and has_hashes and not choice.python)
        for choice in baseline.settings.planners
    ):
        return ""
    return (
        f"{baseline.folder} does not hold all the code of its planner, {baseline.settings.driver}. "
        "That drove a few of its own scenarios just as before, and is taken to be unchanged. If it "
        "has been replaced since, a rare regression may pass for an old failure."
    )
