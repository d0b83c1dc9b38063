"""What the latched topics say about a scenario and its map."""

import functools
import hashlib
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

from evita_ros.analysis.settings import THRESHOLDS, AnalysisSettings
from evita_ros.core.needs import Need
from evita_ros.core.road import RoadMap
from evita_ros.errors import InputError
from evita_ros.files.documents import validated
from evita_ros.maps.reading import MapFile, map_name, map_suffix, read_map_file

STEP_NS = 100_000_000
LACKS = "lacks"  # among a scenario's settings


@dataclass(frozen=True, kw_only=True)
class MapData:
    """A map's file. `suffix` is the ending of its format."""

    name: str
    suffix: str
    data: bytes = field(repr=False)

    @classmethod
    def of(cls, path: Path) -> Self:
        return cls(name=map_name(path), suffix=map_suffix(path), data=path.read_bytes())

    @classmethod
    def read(cls, path: Path) -> Self:
        """Raises InputError if the file is no map."""
        try:
            file = cls.of(path)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from error
        file.road()
        return file

    @functools.cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    def file(self) -> MapFile:
        """Raises InputError if the file is no map."""
        return _read(self)

    def road(self) -> RoadMap:
        return self.file().road


@functools.lru_cache(maxsize=2)
def _read(file: MapData) -> MapFile:
    with tempfile.TemporaryDirectory() as folder:
        # Only the ending is taken from the message, and only if it is one that we know.
        path = Path(folder, "map" + map_suffix(Path("map" + file.suffix)))
        path.write_bytes(file.data)
        try:
            return read_map_file(path)
        except InputError as error:
            raise InputError(str(error).replace(str(path), f"the map {file.name}")) from error


class Member(NamedTuple):
    """A vehicle under test. The others perceive it as `perception_id`."""

    length: float
    width: float
    route: tuple[int, ...]
    perception_id: int


@dataclass(frozen=True, slots=True, kw_only=True)
class ScenarioInfo:
    """`start` is the simulated time of step 0, in nanoseconds. No `run`: it was not announced."""

    number: int
    start: int
    run: str = ""
    has_world: bool = False
    map_sha256: str = ""
    settings: Mapping[str, object] = field(default_factory=dict)
    vehicles: Mapping[int, Member] = field(default_factory=dict)

    @property
    def routes(self) -> dict[int, tuple[int, ...]]:
        return {i: member.route for i, member in self.vehicles.items()}

    @property
    def lacks(self) -> dict[Need, str]:
        """The needs that its source could not meet, each with the channel that would."""
        stated = self.settings.get(LACKS)
        named = stated if isinstance(stated, dict) else {}
        return {need: str(named[need.name]) for need in Need if need.name in named}

    def stamp(self, step: int) -> int:
        return self.start + step * STEP_NS

    def thresholds(self, overrides: Mapping[str, object]) -> AnalysisSettings:
        """Of the published settings, only the thresholds are taken. Raises InputError."""
        known = {k: v for k, v in self.settings.items() if k in THRESHOLDS}
        return validated(AnalysisSettings, {**known, **overrides}, f"scenario {self.number}")
