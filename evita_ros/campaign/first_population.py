"""`--from`: stored and hand-edited scenarios for a search to begin with."""

import contextlib
import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from evita_ros.config.settings import RunSettings, Settings
from evita_ros.core.road import RoadMap
from evita_ros.core.scenario import Scenario
from evita_ros.core.settings import STORED
from evita_ros.errors import InputError
from evita_ros.files.documents import validated
from evita_ros.files.home import expanded
from evita_ros.results.campaign_store import open_campaign
from evita_ros.results.folder import is_campaign_folder, map_copy
from evita_ros.results.notes import Note, NoteCode
from evita_ros.results.record import Record
from evita_ros.run.single import SCENARIO_READERS, read_scenario
from evita_ros.search.contract import Algorithm, Genome

_ONE_OF_A_CAMPAIGN = re.compile(r"(.+):(\d+)")
_SAME_PLACE = 0.1  # m
_ONLY_PLANNED = "and a search has only planned vehicles and pedestrians on crosswalks"


class _Offer(NamedTuple):
    """`scenario` is the reason if it could not be read."""

    name: str
    scenario: Scenario | str
    road: RoadMap | None = None
    notes: tuple[str, ...] = ()


def include(search: Algorithm, scenario: Scenario) -> str | None:
    """Why the search cannot take it, or None once it has."""
    tasks, walks = tuple(scenario.avs.values()), tuple(scenario.pedestrians.values())
    return search.include(Genome(avs=tasks, lights=scenario.lights, pedestrians=walks))


def gather(
    sources: Sequence[str | Path], search: Algorithm, road: RoadMap, settings: Settings
) -> tuple[list[Scenario], list[Note]]:
    """The scenarios that `search` has taken, and notes on all that it has not.

    Raises InputError.
    """
    taken: list[Scenario] = []
    refusals, remarks = [], defaultdict[str, list[str]](list)
    for source in sources:
        for name, scenario, own_road, notes in _offers(str(source), settings):
            if isinstance(scenario, str) or own_road is None:
                refusals.append(str(scenario))
                continue
            fitted = _with_planners(scenario, settings.planner_names)
            if why := _misfit(fitted, own_road, road, settings) or include(search, fitted):
                refusals.append(f"{name}: {why}")
            else:
                taken.append(fitted)
                for note in notes:
                    remarks[note].append(name)
    if sources and not taken:
        raise InputError(f"--from has no scenario that can be used: {'; '.join(refusals[:5])}")
    told = [NoteCode.FROM_LEFT_OUT(refusal=refusal) for refusal in refusals]
    for note, (first, *others) in remarks.items():
        which = f"{first} and {len(others):,} more" if others else first
        told.append(NoteCode.FROM_FILE(which=which, text=note))
    if len(taken) > (limit := settings.scenario_limit or math.inf):
        told.append(NoteCode.FROM_OVER_LIMIT(count=len(taken), limit=limit))
    return taken, told


def _offers(source: str, settings: Settings) -> Iterator[_Offer]:
    path, number = expanded(source), None
    if not path.exists() and (match := _ONE_OF_A_CAMPAIGN.fullmatch(source)):
        path, number = expanded(match[1]), int(match[2])
    if not path.exists():
        raise InputError(f"--from {source}: no such file or folder")
    if number is not None or is_campaign_folder(path):
        with open_campaign(path) as store:
            if number is None:
                has_findings, most = bool(store.summary.total_findings), settings.population_size
                records = _most_telling(store.records(only_findings=has_findings), most)
            else:
                records = [store.record(number)]
            offers = [_Offer(f"{path}:{one.id}", one.scenario, store.road) for one in records]
    else:
        files = _scenario_files(path) if path.is_dir() else [path]
        offers = [_read(file, settings) for file in files]
    yield from offers or [_Offer(source, f"{source}: it holds no scenario")]


def _scenario_files(folder: Path) -> list[Path]:
    files = (file for file in sorted(folder.iterdir()) if file != map_copy(folder))
    return [file for file in files if file.suffix.lower() in (*SCENARIO_READERS, ".pb")]


def _read(file: Path, settings: Settings) -> _Offer:
    try:
        source = read_scenario(file)
    except InputError as error:
        return _Offer(str(file), str(error))
    if source.num_lost_obstacles:
        traffic = f"it has recorded traffic or other obstacles ({source.num_lost_obstacles:,})"
        return _Offer(str(file), f"{file}: {traffic}, {_ONLY_PLANNED}")
    notes = source.notes
    if unused := _differing(source.settings, settings):
        notes += (f"The campaign's settings replace the file's: {', '.join(unused)}.",)
    return _Offer(str(file), source.scenario, source.road, notes)


def _differing(own: Mapping[str, object], settings: Settings) -> list[str]:
    """A file's numbers may still be text."""
    with contextlib.suppress(InputError):
        typed = validated(RunSettings, own, "--from", STORED)
        return [key for key in own if getattr(typed, key) != getattr(settings, key)]
    return list(own)


def _most_telling(records: Iterator[Record], most: int) -> list[Record]:
    """Each signature's simplest, then the other simple ones; with no finding, the liveliest."""
    ranked = []
    for record in records:
        outcome, size = record.outcome, len(record.scenario.avs)
        rank = size if outcome.findings else -len(outcome.interactions)
        # An outcome is large, and thousands may be passed over.
        slim = replace(record, outcome=replace(outcome, interactions=(), checksums=()))
        ranked.append((rank, record.id, slim))
    seen: set[str] = set()
    firsts, others = list[Record](), list[Record]()
    for _, _, record in sorted(ranked):
        signatures = {finding.signature for finding in record.outcome.findings}
        (others if signatures <= seen else firsts).append(record)
        seen |= signatures
    return [*firsts, *others][:most]


def _with_planners(scenario: Scenario, names: Sequence[str]) -> Scenario:
    """The gene is empty with one planner, and never with several."""
    tasks = {
        i: replace(task, planner=(task.planner or names[0]) if len(names) > 1 else "")
        for i, task in scenario.avs.items()
    }
    return scenario.with_behaviours(tasks)


def _misfit(scenario: Scenario, own: RoadMap, road: RoadMap, settings: Settings) -> str | None:
    if scripted := scenario.agents.keys() - scenario.avs.keys() - scenario.pedestrians.keys():
        return f"it has scripted cars ({len(scripted)}), {_ONLY_PLANNED}"
    for vehicle, task in scenario.avs.items():
        for place in (task.start, task.goal):
            is_known = place.lane in road.lanes
            if not is_known or math.dist(own.point_at(place), road.point_at(place)) > _SAME_PLACE:
                return "it is on another map"
        if task.planner and task.planner not in settings.planner_names:
            return f"vehicle {vehicle} has the planner {task.planner}, which this campaign lacks"
    if any(walk.crosswalk not in road.crosswalks for walk in scenario.pedestrians.values()):
        return "it is on another map"
    if len(scenario.pedestrians) > settings.max_pedestrians:
        return f"it has more pedestrians than max_pedestrians, {settings.max_pedestrians}"
    return None
