"""Find a map by its path or by the name of a bundled one, and read it."""

from pathlib import Path

from evita_ros.errors import InputError
from evita_ros.formats.commonroad_map import road_from_network
from evita_ros.formats.commonroad_xml import open_tree, read_map_tree
from evita_ros.model.road import RoadMap
from evita_ros.share import share_folder


def bundled_maps() -> dict[str, Path]:
    return {path.stem: path for path in sorted((share_folder() / "maps").glob("*.xml"))}


def find_map(name: str | Path, folder: Path = Path()) -> Path:
    """The file `name`, relative to `folder`, or else the bundled map of that name."""
    path, bundled = folder / Path(name).expanduser(), bundled_maps()
    if path.is_file():
        return path
    if str(name) in bundled:
        return bundled[str(name)]
    cause = "is a folder, not a map file" if path.is_dir() else "no such map file"
    raise InputError(f"{path}: {cause}; the bundled maps are {', '.join(bundled)}")


def read_map(path: Path) -> RoadMap:
    """The road alone: recorded cars and planning problems are left out."""
    scene, _ = open_tree(read_map_tree(path), path)
    return road_from_network(scene.lanelet_network, str(path))
