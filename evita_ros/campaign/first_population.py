"""`--from`: stored and hand-edited scenarios for a search to begin with."""

import contextlib
import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from evita_ros.config.settings import RunSettings, Settings
from evita_ros.core.agents.av import AV
from evita_ros.core.agents.human import Human
from evita_ros.core.road import RoadMap
from evita_ros.core.scenario import FASTEST_START, Scenario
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
from evita_ros.search.fairness import fairness_of
from evita_ros.search.region import Region

_ONE_OF_A_CAMPAIGN = re.compile(r"(.+):(\d+)")
_SAME_PLACE = 0.1  # m
_AROUND = 60.0  # m of region beyond the given starts and goals


class Offer(NamedTuple):
    """`scenario` is the reason if it could not be read. `settings` are its file's."""

    name: str
    scenario: Scenario | str
    road: RoadMap | None = None
    notes: tuple[str, ...] = ()
    settings: Mapping[str, object] | None = None


def read(sources: Sequence[str | Path], settings: Settings) -> list[Offer]:
    """Raises InputError."""
    return [offer for source in sources for offer in _offers(str(source), settings)]


def suited_to(offers: Sequence[Offer], road: RoadMap, settings: Settings) -> Settings:
    """To search around scenarios with traffic, what the user has not set follows them."""
    scenarios = [
        scenario
        for _, scenario, own, *_ in offers
        if isinstance(scenario, Scenario) and own and _is_on(road, scenario, own)
    ]
    if not any(one.others or one.lights.recorded for one in scenarios):
        return settings
    avs, sizes = (
        [av for one in scenarios for av in one.avs.values()],
        [len(one.avs) for one in scenarios],
    )
    points = np.array([road.point_at(at) for av in avs for at in (av.start, av.goal)])
    x, y = np.round((points.min(axis=0) + points.max(axis=0)) / 2, 1).tolist()
    radius = math.ceil(np.hypot(*(points - (x, y)).T).max() + _AROUND)
    given = settings.model_fields_set
    least = settings.min_vehicles if "min_vehicles" in given else min(*sizes, settings.max_vehicles)
    changes = {
        "min_vehicles": least,
        "max_vehicles": max(least, *sizes),
        "max_speed": min(max(settings.max_speed, *(av.speed for av in avs)), FASTEST_START),
        "max_pedestrians": max(settings.max_pedestrians, *(len(s.pedestrians) for s in scenarios)),
        "region": str(Region(x, y, radius)),
    }
    return settings.model_copy(update={key: changes[key] for key in changes.keys() - given})


def include(search: Algorithm, scenario: Scenario, settings: Settings) -> str | None:
    """Why the search cannot take it, or None once it has."""
    return search.include(Genome.of(scenario, settings))


def gather(
    offers: Sequence[Offer], search: Algorithm, road: RoadMap, settings: Settings
) -> tuple[list[Scenario], list[Note]]:
    """The scenarios that `search` has taken, and notes on all that it has not.

    Raises InputError.
    """
    taken: list[Scenario] = []
    refusals, remarks = [], defaultdict[str, list[str]](list)
    for name, scenario, own_road, notes, own_settings in offers:
        if isinstance(scenario, str) or own_road is None:
            refusals.append(str(scenario))
            continue
        fitted = _with_planners(scenario, settings.planner_names)
        if why := _misfit(fitted, own_road, road, settings) or include(search, fitted, settings):
            refusals.append(f"{name}: {why}")
            continue
        taken.append(fitted)
        for note in (*notes, *_own_notes(fitted, own_settings or {}, road, settings)):
            remarks[note].append(name)
    if offers and not taken:
        raise InputError(f"--from has no scenario that can be used: {'; '.join(refusals[:5])}")
    told = [NoteCode.FROM_LEFT_OUT(refusal=refusal) for refusal in refusals]
    for note, (first, *others) in remarks.items():
        which = f"{first} and {len(others):,} more" if others else first
        told.append(NoteCode.FROM_FILE(which=which, text=note))
    if len(taken) > (limit := settings.scenario_limit or math.inf):
        told.append(NoteCode.FROM_OVER_LIMIT(count=len(taken), limit=limit))
    return taken, told


def _own_notes(
    scenario: Scenario, own: Mapping[str, object], road: RoadMap, settings: Settings
) -> Iterator[str]:
    if unused := _differing(own, settings):
        yield f"The campaign's settings replace the file's: {', '.join(unused)}."
    if not (scenario.others or scenario.lights.recorded):
        return
    if count := len(scenario.others):
        yield (
            f"The scenarios around it keep its other road users ({count:,}), but may leave one "
            "out, and may skip the first seconds of what was recorded."
        )
    if rules := sorted(set(fairness_of(road, settings)(scenario).values())):
        yield (
            f"Its start breaks the rule {' and '.join(rules)}, as may those near it, so a failure "
            "may not be the planner's fault."
        )


def _offers(source: str, settings: Settings) -> Iterator[Offer]:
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
            offers = [Offer(f"{path}:{one.id}", one.scenario, store.road) for one in records]
    else:
        files = _scenario_files(path) if path.is_dir() else [path]
        offers = [_read(file) for file in files]
    yield from offers or [Offer(source, f"{source}: it holds no scenario")]


def _scenario_files(folder: Path) -> list[Path]:
    files = (file for file in sorted(folder.iterdir()) if file != map_copy(folder))
    return [file for file in files if file.suffix.lower() in (*SCENARIO_READERS, ".pb")]


def _read(file: Path) -> Offer:
    try:
        source = read_scenario(file)
    except InputError as error:
        return Offer(str(file), str(error))
    return Offer(str(file), source.scenario, source.road, source.notes, source.settings)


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


def _is_on(road: RoadMap, scenario: Scenario, own: RoadMap) -> bool:
    """Whether all that it names on its `own` map is at the same place on `road`."""
    lanes, own_lanes = ({**one.lanes, **one.other_lanes} for one in (road, own))
    drivers: list[AV | Human] = [*scenario.avs.values(), *scenario.behaviours(Human).values()]
    for one in drivers:
        known = road.lanes if isinstance(one, AV) else lanes
        for at in filter(None, (one.start, one.goal)):
            if at.lane not in known:
                return False
            if (
                math.dist(*(its[at.lane].point_at(at.s) for its in (lanes, own_lanes)))
                > _SAME_PLACE
            ):
                return False
    return all(walk.crosswalk in road.crosswalks for walk in scenario.pedestrians.values())


def _misfit(scenario: Scenario, own: RoadMap, road: RoadMap, settings: Settings) -> str | None:
    if not _is_on(road, scenario, own):
        return "it is on another map"
    for vehicle, task in scenario.avs.items():
        if task.planner and task.planner not in settings.planner_names:
            return f"vehicle {vehicle} has the planner {task.planner}, which this campaign lacks"
    if len(scenario.pedestrians) > settings.max_pedestrians:
        return f"it has more pedestrians than max_pedestrians, {settings.max_pedestrians}"
    return None
