"""Find a map by its path or by the name of a bundled one, and read it."""

import pkgutil
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from evita_ros.core.spelling import closest
from evita_ros.errors import InputError
from evita_ros.files.home import expanded
from evita_ros.files.xml_reading import check_map_size
from evita_ros.maps.apollo import BASE_MAPS, base_map_in
from evita_ros.maps.remarks import Remark, Remarks, warnings_of
from evita_ros.share import share_folder

if TYPE_CHECKING:
    from evita_ros.core.road import RoadMap
    from evita_ros.maps.document import MapDocument


class MapFormat(NamedTuple):
    name: str
    reader: str  # imported at first use


_FORMATS = {
    ".xml": MapFormat("CommonRoad", "commonroad.document:read_commonroad_map"),
    ".bin": MapFormat("Apollo", "apollo:read_apollo_map"),
    ".txt": MapFormat("Apollo", "apollo:read_apollo_map"),
    ".osm": MapFormat("Lanelet2", "lanelet2.reading:sketch_lanelet2"),
    ".xodr": MapFormat("OpenDRIVE", "opendrive.reading:sketch_opendrive"),
}
# Apollo and Autoware give all maps one file name, so these go by that of their folder.
_STANDARD_NAMES = (*BASE_MAPS, "lanelet2_map.osm")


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
    """But for Apollo's, whose endings say nothing."""
    try:
        files = sorted(folder.iterdir())
    except OSError:
        return []
    endings = {ending for ending, kind in _FORMATS.items() if kind.name != "Apollo"}
    return [file for file in files if file.suffix.lower() in endings and file.name[0] != "."]


def _only_map_in(folder: Path) -> Path:
    files = _maps_in(folder)
    if standard := [file for file in files if file.name.lower() in _STANDARD_NAMES]:
        return standard[0]
    if len(files) == 1:
        return files[0]
    if files:
        names = ", ".join(file.name for file in files[:5]) + ", ..." * (len(files) > 5)
        raise InputError(f"{folder}: is a folder of several maps; name one: {names}")
    raise InputError(
        f"{folder}: is a folder with no {' or '.join(BASE_MAPS)}, and no .xml, .osm or .xodr file"
    )


def map_name(path: Path) -> str:
    return path.resolve().parent.name if path.name.lower() in _STANDARD_NAMES else path.name


def map_suffix(path: Path) -> str:
    """The ending of the file's format. One with an unknown ending is taken for CommonRoad."""
    return suffix if (suffix := path.suffix.lower()) in _FORMATS else ".xml"


def map_format(path: Path) -> str:
    return _FORMATS[map_suffix(path)].name


def read_map_document(path: Path) -> "MapDocument":
    file = find_map(path.absolute()) if path.is_dir() else path
    try:
        check_map_size(file)
        kind = _FORMATS[map_suffix(file)]
        read = pkgutil.resolve_name(f"evita_ros.maps.{kind.reader}")
        if kind.name in ("Lanelet2", "OpenDRIVE"):
            from evita_ros.maps.commonroad.from_draft import reader_of

            read = reader_of(read)
        document: MapDocument = read(file)
        return document
    except InputError:
        if file.suffix.lower() in (".yaml", ".yml"):
            raise InputError(
                f"{file} is YAML, not a map; `evita simulate` runs a scenario, "
                "and --config reads settings"
            ) from None
        refuse_log(file)
        raise


def refuse_log(path: Path) -> None:
    """For a file that turned out not to be what a command wanted."""
    # Imported here because it takes a second.
    from apollo_bridge import find_records

    if path.is_file() and find_records([path]):
        raise InputError(f"{path} is a Cyber record; `evita analyze` judges those") from None


def read_map_file(path: Path) -> MapFile:
    from evita_ros.maps.commonroad.document import open_tree

    document = read_map_document(path)
    return prepared(document, open_tree(document.root, path)[0].lanelet_network, path)


def prepared(document: "MapDocument", network: Any, path: Path) -> MapFile:
    """`network` is commonroad-io's reading of the document."""
    from evita_ros.maps.commonroad.lanes import road_from_network

    remarks = Remarks()
    road = road_from_network(network, str(path), document.source_ids, remarks)
    road = replace(road, junction_outlines=document.junction_outlines)
    return MapFile(road=road, remarks=(*document.remarks, *remarks.all()))


def read_map(path: Path) -> "RoadMap":
    """The road alone: recorded cars and planning problems are left out."""
    return read_map_file(path).road
