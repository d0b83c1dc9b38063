"""Find a map by its path or by the name of a bundled one, and read it."""

import functools
import importlib
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from apollo_bridge.mapmodel.remarks import Remark, Remarks
from evita_ros.core.spelling import closest
from evita_ros.errors import InputError
from evita_ros.files.home import expanded
from evita_ros.files.openscenario import refuse_openscenario
from evita_ros.files.xml_reading import check_map_size
from evita_ros.maps.apollo import base_map_in
from evita_ros.maps.formats import COMMONROAD, FORMATS, format_of, one_of, suffixes
from evita_ros.maps.remarks import warnings_of
from evita_ros.share import share_folder

if TYPE_CHECKING:
    from apollo_bridge.mapmodel.model import MapModel
    from evita_ros.core.road import RoadMap


@dataclass(frozen=True, slots=True, kw_only=True)
class MapFile:
    road: "RoadMap"
    remarks: tuple[Remark, ...]

    @property
    def notes(self) -> tuple[str, ...]:
        return warnings_of(self.remarks)


def bundled_maps() -> dict[str, Path]:
    """Of a map that comes in both formats, the Apollo one, which also names its elements."""
    files = sorted((share_folder() / "maps").glob("*.xml"))
    return {path.stem: base_map_in(path.with_suffix("")) or path for path in files}


def find_map(name: str | Path, folder: Path = Path()) -> Path:
    """The file or map folder `name`, relative to `folder`, or else the bundled map."""
    path, bundled = folder / expanded(name), bundled_maps()
    if path.is_file():
        return path
    if base_map := base_map_in(path):
        return base_map
    # Before a folder's other files, as `--out town` must not change what `town` means.
    if str(name) in bundled:
        return bundled[str(name)]
    if path.is_dir():
        return _only_map_in(path)
    nearby = {file.name: Path(name).with_name(file.name) for file in _maps_in(path.parent)}
    known = {Path(file).stem.lower(): choice for file, choice in nearby.items()}
    known |= {one: Path(one) for one in bundled}
    meant = closest(path.stem, known)
    hint = f" (did you mean {known[meant]}?)" if meant else ""
    raise InputError(f"{path}: no such map file{hint}; the bundled maps are {', '.join(bundled)}")


def _maps_in(folder: Path) -> list[Path]:
    """Those that their ending shows to be one."""
    try:
        files = sorted(folder.iterdir())
    except OSError:
        return []
    endings = {suffix for one in FORMATS if one.has_own_suffix for suffix in one.suffixes}
    return [file for file in files if file.suffix.lower() in endings and file.name[0] != "."]


def _only_map_in(folder: Path) -> Path:
    files = _maps_in(folder)
    if standard := [file for file in files if _has_standard_name(file)]:
        return standard[0]
    if len(files) == 1:
        return files[0]
    if files:
        names = [file.name for file in files]
        listed = ", ".join([*names[:5], "..."] if len(names) > 5 else names)
        raise InputError(f"{folder}: is a folder of several maps; name one: {listed}")
    named = one_of(name for one in FORMATS if not one.has_own_suffix for name in one.standard_names)
    endings = suffixes(one for one in FORMATS if one.has_own_suffix)
    raise InputError(f"{folder}: is a folder with no {named}, and no {endings} file")


def _has_standard_name(path: Path) -> bool:
    return path.name.lower() in format_of(path).standard_names


def map_name(path: Path) -> str:
    return path.resolve().parent.name if _has_standard_name(path) else path.name


def map_suffix(path: Path) -> str:
    """The ending of the file's format. One with an unknown ending is taken for CommonRoad."""
    suffix = path.suffix.lower()
    return suffix if suffix in format_of(path).suffixes else COMMONROAD.suffixes[0]


def map_format(path: Path) -> str:
    return format_of(path).name


def read_model(path: Path, remarks: Remarks) -> "MapModel":
    file = find_map(path.absolute()) if path.is_dir() else path
    try:
        check_map_size(file)
        reader = importlib.import_module(f"evita_ros.maps.{format_of(file).module}")
        model: MapModel = reader.read_model(file, remarks)
    except InputError:
        if file.suffix.lower() in (".yaml", ".yml"):
            raise InputError(
                f"{file} is YAML, not a map; `evita simulate` runs a scenario, "
                "and --config reads settings"
            ) from None
        refuse_openscenario(file)
        refuse_log(file)
        raise
    return model


def refuse_log(path: Path) -> None:
    """For a file that turned out not to be what a command wanted."""
    from apollo_bridge import find_records

    if path.is_file() and find_records([path]):
        raise InputError(f"{path} is a Cyber record; `evita analyze` judges those") from None


def read_map_file(path: Path) -> MapFile:
    return _bundled_file(path) if path in bundled_maps().values() else _map_file(path)


@functools.cache
def _bundled_file(path: Path) -> MapFile:
    """These never change, and a road keeps its paths and its surface for the next campaign."""
    return _map_file(path)


def _map_file(path: Path) -> MapFile:
    from evita_ros.maps.road import road_of  # here, as most commands only look for a map

    remarks = Remarks()
    road = road_of(read_model(path, remarks), str(path), remarks)
    return MapFile(road=road, remarks=remarks.all())


def read_map_with(path: Path, uses: Collection[str]) -> "RoadMap":
    """With the lanes of these types open to cars, whatever the file says."""
    from evita_ros.maps.road import road_of

    model = read_model(path, Remarks())
    opened = {
        name: replace(lane, users=lane.users | {"car"})
        for name, lane in model.lanes.items()
        if lane.use in uses
    }
    return road_of(replace(model, lanes={**model.lanes, **opened}), str(path), Remarks())


def read_map(path: Path) -> "RoadMap":
    """The road alone: recorded cars and planning problems are left out."""
    return read_map_file(path).road
