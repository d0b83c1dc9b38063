"""Run one scenario: from a file, or again from a campaign."""

import contextlib
import time
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from evita_ros import user_code
from evita_ros.config.settings import (
    MACHINE_SETTINGS,
    RunSettings,
    Settings,
    code_beside,
    commands_in,
    with_planner_changes,
)
from evita_ros.config.trust import Provenance, code_in, consent
from evita_ros.core.agents.av import AV
from evita_ros.core.outcome import Outcome
from evita_ros.core.road import RoadMap
from evita_ros.core.routes import find_route
from evita_ros.core.scenario import MOST_VEHICLES, Scenario
from evita_ros.core.trace import Trace
from evita_ros.errors import InputError
from evita_ros.files.documents import validated
from evita_ros.files.openscenario import refuse_openscenario
from evita_ros.maps.reading import map_name, refuse_log
from evita_ros.maps.side import with_side
from evita_ros.results.exported_code import with_originals
from evita_ros.results.folder import check_unused
from evita_ros.results.gaps import loss_notes
from evita_ros.results.map_losses import losses_along
from evita_ros.results.notes import Note, NoteCode, relayed
from evita_ros.results.record import Beginning, Record
from evita_ros.results.summary import Summary, Tally
from evita_ros.results.trace_arrays import pack_trace
from evita_ros.results.writing import create_store
from evita_ros.run.odd import membership_of
from evita_ros.run.pool import open_pool
from evita_ros.scenarios.commonroad import read_commonroad_scenario
from evita_ros.scenarios.file import ScenarioFile
from evita_ros.scenarios.lights import LightsEntry
from evita_ros.scenarios.starts import check_room
from evita_ros.scenarios.yaml_file import read_yaml_scenario
from evita_ros.search.contract import Attempts
from evita_ros.search.fairness import fairness_of
from evita_ros.search.narrowing import odd_notes
from evita_ros.search.validity import Rule

SCENARIO_READERS = {
    ".xml": read_commonroad_scenario,
    ".yaml": read_yaml_scenario,
    ".yml": read_yaml_scenario,
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Run:
    road: RoadMap
    scenario: Scenario
    trace: Trace
    outcome: Outcome


def read_scenario(path: Path) -> ScenarioFile:
    if path.is_dir():
        raise InputError(
            f"{path} is a folder; name a scenario's file, or use `evita replay` on a campaign"
        )
    if path.suffix.lower() == ".pb":
        return read_commonroad_scenario(path)  # which says how to convert it
    if path.suffix.lower() not in SCENARIO_READERS:
        refuse_openscenario(path)
        refuse_log(path)
        raise InputError(
            f"{path}: a scenario's name must end in one of {', '.join(SCENARIO_READERS)}"
        )
    return SCENARIO_READERS[path.suffix.lower()](path)


def open_scenario(path: Path, overrides: Mapping[str, object]) -> tuple[ScenarioFile, Settings]:
    source, settings, provenance = _opened(path, overrides)
    with consent(overrides):
        provenance.require_trust(provenance.code, {})
    return source, settings


def _opened(
    path: Path, overrides: Mapping[str, object]
) -> tuple[ScenarioFile, Settings, Provenance]:
    source = read_scenario(path)
    named, originals = with_originals(source.settings, path.parent)
    own = code_beside(named, path.parent)
    if foreign := {*MACHINE_SETTINGS & own.keys(), *commands_in(own.get("planner_options"))}:
        raise InputError(f"{path}: {min(foreign)} cannot be set in a scenario's file; use --set")
    where = f"{path} and --set" if overrides else f"{path}: settings"
    settings = _run_settings(with_planner_changes(own, overrides), where).for_map(source.road)
    source = replace(source, road=with_side(source.road, settings.traffic_side))
    if "planner" not in overrides and not settings.is_all_apollo:
        for vehicle, av in source.scenario.avs.items():
            if av.planner and av.planner not in settings.planner_names:
                raise InputError(
                    f"{path}: vehicle {vehicle} has the planner {av.planner}, but the setting "
                    f"planner names only {' and '.join(settings.planner_names)}"
                )
    return source, settings, _provenance(path, settings, originals)


def note_export_as_own(path: Path, origin: Provenance) -> None:
    """An export of someone else's campaign does not make its code the user's own."""
    if origin.code and origin.is_trusted:
        _opened(path, {})[2].note_as_own()


def _provenance(path: Path, settings: Settings, originals: Collection[str]) -> Provenance:
    """A scenario's file is the user's own in the folder that they exported it to, edited or not.

    Code that lies in that folder is theirs only as it was exported, as another's folder may take
    its place. The `originals` of its copies are theirs however they are edited.
    """
    folder, code, copies = path.resolve().parent, code_in(settings), {}
    for file in (one.file for one in code if one.file and one.file not in originals):
        if any(each.is_relative_to(folder) for each in (Path(file), Path(file).resolve())):
            with contextlib.suppress(OSError):  # loading it will say so
                copies[file] = Path(file).read_bytes()
    return Provenance(path, str(folder), code, copies)


def simulate(
    path: Path, overrides: Mapping[str, object], out: Path | None, *, debug: bool = False
) -> tuple[Run, Summary]:
    """With `out`, the run is stored there as a campaign of one scenario."""
    started = time.monotonic()
    check_unused(out)
    source, settings = open_scenario(path, overrides)
    settings = settings.with_map_folder(source.map_path)
    broken = _broken_rules(source, settings, path)
    files = user_code.read_files(settings.sources)
    with open_pool(source.road, settings, source.map_path, files=files, debug=debug) as pool:
        trace, outcome = pool.run(source.scenario)
    attempts = Attempts(1, int(not broken), 0, {rule.value: 1 for rule in broken.values()})
    record = Record(
        id=1, scenario=source.scenario, attempts=attempts, outcome=outcome, fitness=None
    )

    tally = Tally(
        folder=str(out or ""), map_name=map_name(source.map_path), planner=settings.driver
    )
    tally.cause_source = settings.cause_source
    tally.add(record)
    tally.map_losses = losses_along(source.map_remarks, trace)
    tally.notes += loss_notes(tally.map_losses, has_region=False)
    tally.notes += relayed([*source.notes, *odd_notes(source.road, settings), *pool.notes])
    tally.notes += [
        (NoteCode.UNFAIR if i in source.scenario.avs else NoteCode.UNFAIR_OTHER)(vehicle=i, rule=r)
        for i, r in broken.items()
    ][:MOST_VEHICLES]
    tally.notes += _late_users(source.scenario, trace)
    summary = tally.summary("finished", time.monotonic() - started)
    if out:
        with create_store(
            out, source.map_path, settings, Beginning(files=files), map_content=source.map_content
        ) as store:
            store.note_imports()
            store.add_logs(record, trace.logs, pool.logs)
            store.add(record, pack_trace(trace), summary)
    return Run(road=source.road, scenario=source.scenario, trace=trace, outcome=outcome), summary


def _late_users(scenario: Scenario, trace: Trace) -> Iterator[Note]:
    for drive in trace.drives:
        if (step := scenario.avs[drive.vehicle].start_step) and step >= drive.last_step:
            yield NoteCode.LATE_VEHICLE(vehicle=drive.vehicle, start=step, last=drive.last_step)
    for number, walk in scenario.pedestrians.items():
        if trace.frames and not trace.states_of(number):
            last = trace.frames[-1].step
            code = NoteCode.LATE_PEDESTRIAN if walk.start_step > last else NoteCode.NO_SAFE_GAP
            yield code(number=number, start=walk.start_step, last=last)


def _run_settings(values: Mapping[str, object], where: str) -> Settings:
    for key in values:
        if (name := key.removeprefix("lights.")) in LightsEntry.model_fields:
            raise InputError(
                f"{where}: {name} is not a setting; write it under `lights:` in the scenario's "
                "YAML file, or in its sidecar"
            )
        if key in Settings.model_fields and key not in RunSettings.model_fields:
            raise InputError(f"{where}: {key} is a setting of a campaign, not of one scenario")
    run = validated(RunSettings, values, where)
    given = run.model_dump(exclude_unset=True)
    return Settings(**given, **{"min_vehicles": 1} if run.has_apollo else {})


def _broken_rules(source: ScenarioFile, settings: Settings, path: Path) -> dict[int, Rule]:
    """A person may want an unfair scenario, but not one that is outside its ODD or has no route."""
    odd, declared = settings.suite.odd, settings.suite.source
    membership = membership_of(source.road, source.scenario, settings, odd, declared)
    if membership.status == "outside":
        raise InputError(f"{path}: {membership.reason}; `--set odd=` runs it with no ODD")
    broken = fairness_of(source.road, settings)(source.scenario)
    for vehicle, rule in broken.items():
        if rule == Rule.NO_ROUTE:
            cause = _why_no_route(source.road, source.scenario.avs[vehicle], settings)
            raise InputError(f"{path}: vehicle {vehicle} has no route to its goal{cause}")
    check_room(source.road, source.scenario, settings, path)
    return broken


def _why_no_route(road: RoadMap, av: AV, settings: Settings) -> str:
    if find_route(road, av.start, av.goal, 0.0):
        return f", with {settings.lane_change_room:g} m for each lane change (lane_change_room)"
    return (
        f": in the direction of travel, no lanes lead from lane {av.start.lane} at "
        f"{av.start.s:g} m to lane {av.goal.lane} at {av.goal.s:g} m; "
        "`evita map MAP --picture FILE` shows the directions"
    )
