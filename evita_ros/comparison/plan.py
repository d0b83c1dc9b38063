"""Which campaigns a comparison consists of."""

import contextlib
import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evita_ros import user_code
from evita_ros.comparison.conditions import conditions_of
from evita_ros.config.settings import LIMITS, Given, Settings
from evita_ros.core.road import RoadMap
from evita_ros.core.spelling import did_you_mean
from evita_ros.errors import InputError
from evita_ros.files.documents import validated
from evita_ros.maps.reading import find_map, read_map
from evita_ros.results.campaign_store import original_name
from evita_ros.search import ALGORITHMS
from evita_ros.search.region import find_region

DEFAULT_SCENARIOS = 200
RUNS_FOLDER = "runs"
_LEAN = {"explain_time": 0, "max_stored_traces": 0}
_SAME_ON_ALL_MAPS = ("seed", "planner", "backend", *LIMITS)


@dataclass(frozen=True, slots=True, kw_only=True)
class Site:
    """A map, and the first repetition's settings on it for each algorithm, chosen or not."""

    name: str
    path: Path
    sha256: str
    road: RoadMap
    settings: Mapping[str, Settings]


@dataclass(frozen=True, slots=True)
class Trial:
    """One campaign that is to be run."""

    site: Site
    settings: Settings

    def folder(self, out: Path) -> Path:
        return (
            out / RUNS_FOLDER / self.site.name / self.settings.algorithm / str(self.settings.seed)
        )

    def __str__(self) -> str:
        return f"{self.settings.algorithm} on {self.site.name}, seed {self.settings.seed}"


@dataclass(frozen=True, slots=True, kw_only=True)
class Plan:
    """`files` are the user's planners and oracles, as they were when it was made."""

    sites: Sequence[Site]
    algorithms: Sequence[str]
    repetitions: int
    settings: Settings
    files: Mapping[str, bytes]

    def trials(self) -> Iterator[Trial]:
        """Repetition by repetition, so that a comparison is balanced wherever it is stopped."""
        for seed in range(self.settings.seed, self.settings.seed + self.repetitions):
            for site in self.sites:
                for algorithm in self.algorithms:
                    yield Trial(site, site.settings[algorithm].model_copy(update={"seed": seed}))

    def conditions(self, settings: Settings) -> dict[str, Any]:
        return conditions_of(settings, self.files)


def make_plan(
    maps: Sequence[str],
    algorithms: Sequence[str],
    repetitions: int,
    config: Path | None,
    overrides: Mapping[str, object],
) -> Plan:
    """A key of `overrides` that is for one map has the form MAP:KEY. Raises InputError."""
    if repetitions < 1:
        raise InputError(f"repetitions is {repetitions}: it must be at least 1")
    if unknown := [name for name in algorithms if name not in ALGORITHMS]:
        raise InputError(
            f"--algorithm {unknown[0]}: the choices are {', '.join(ALGORITHMS)}"
            + did_you_mean(unknown[0], ALGORITHMS)
        )
    chosen, paths = list(dict.fromkeys(algorithms or ALGORITHMS)), _named(maps)
    shared, own = _by_map(overrides, list(paths))
    given = Given.read(config, {})

    def settings_for(algorithm: str, changes: Mapping[str, object]) -> Settings:
        # A limit in the file or on the command line takes the place of this one.
        base = {**_LEAN, "scenarios": DEFAULT_SCENARIOS}
        own = {**shared, **changes, "algorithm": algorithm}
        settings = given._replace(overrides=own).settings(base)
        if settings.residual_risk:
            raise InputError("residual_risk would give the searches unequal budgets; leave it out")
        return settings

    settings = settings_for(Settings().algorithm, {})
    validated(Settings, {"seed": settings.seed + repetitions - 1}, "the last repetition")
    sites = []
    for name, path in paths.items():
        road = read_map(path)
        its = {}
        for one in chosen:
            try:
                # These fail now, and not after hours on the other maps.
                its[one] = settings_for(one, own[name]).for_search(road)
                find_region(road, its[one])
            except InputError as error:
                raise InputError(f"{one} on {name}: {error}") from error
        for other in ALGORITHMS.keys() - chosen:
            with contextlib.suppress(InputError):  # the settings need not suit its defaults
                its[other] = settings_for(other, own[name]).for_search(road)
        sha256 = hashlib.sha256(path.read_bytes()).hexdigest()
        sites.append(Site(name=name, path=path, sha256=sha256, road=road, settings=its))
    sources = [code for site in sites for one in site.settings.values() for code in one.sources]
    return Plan(
        sites=sites,
        algorithms=chosen,
        repetitions=repetitions,
        settings=settings,
        files=user_code.read_files([*settings.sources, *sources]),
    )


def _named(maps: Sequence[str]) -> dict[str, Path]:
    paths: dict[str, Path] = {}
    for path in map(find_map, maps):
        name = original_name(path).lstrip(".").split(".")[0]
        if name in paths:
            raise InputError(f"{paths[name]} and {path} are both called {name}; rename one")
        paths[name] = path
    return paths


def _by_map(
    overrides: Mapping[str, object], names: Sequence[str]
) -> tuple[dict[str, object], dict[str, dict[str, object]]]:
    """Those for all maps, and those for each."""
    shared: dict[str, object] = {}
    own: dict[str, dict[str, object]] = {name: {} for name in names}
    for given, value in overrides.items():
        name, colon, key = given.rpartition(":")
        if key == "algorithm":
            raise InputError(f"--set {given}: name the searches with --algorithm")
        if colon and name not in own:
            raise InputError(f"--set {given}: the maps are called {', '.join(names)}")
        if colon and key in _SAME_ON_ALL_MAPS:
            raise InputError(f"--set {given}: {key} must be the same on all maps")
        (own[name] if colon else shared)[key] = value
    return shared, own
