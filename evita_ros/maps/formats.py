"""The map formats. Endings, help texts and messages all follow from `FORMATS`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from evita_ros.errors import InputError
from evita_ros.files.openscenario import refuse_openscenario
from evita_ros.files.xml_reading import read_xml
from evita_ros.maps.apollo import BASE_MAPS


class MapFormat(NamedTuple):
    """`module`, under `evita_ros.maps`, has `read_model(path, remarks)`, and is imported late."""

    name: str
    suffixes: tuple[str, ...]
    module: str
    root_tag: str | None = None  # of an XML format
    # What its makers call every map, which therefore goes by the name of its folder.
    standard_names: tuple[str, ...] = ()
    has_own_suffix: bool = True  # or else a file with its ending may be anything


COMMONROAD = MapFormat("CommonRoad", (".xml",), "commonroad.reading", "commonRoad")
FORMATS = (
    COMMONROAD,
    MapFormat("Apollo", (".bin", ".txt"), "apollo", standard_names=BASE_MAPS, has_own_suffix=False),
    MapFormat("Lanelet2", (".osm",), "lanelet2.reading", "osm", ("lanelet2_map.osm",)),
    MapFormat("OpenDRIVE", (".xodr",), "opendrive.reading", "OpenDRIVE"),
)


def format_of(path: Path) -> MapFormat:
    """A file with an unknown ending is taken for CommonRoad."""
    return next((one for one in FORMATS if path.suffix.lower() in one.suffixes), COMMONROAD)


def one_of(words: Iterable[str]) -> str:
    *others, last = words
    return f"{', '.join(others)} or {last}" if others else last


def suffixes(formats: Iterable[MapFormat]) -> str:
    return one_of(suffix for one in formats for suffix in one.suffixes)


def described(formats: Iterable[MapFormat] = FORMATS) -> str:
    """For help texts."""
    return one_of(f"{one.name} ({', '.join(one.suffixes)})" for one in formats)


def read_root(path: Path, root_tag: str) -> Any:
    """The root element of a map in XML. A file of another format is refused."""
    root, expected = read_xml(path), next(one for one in FORMATS if one.root_tag == root_tag)
    if (tag := root.tag.rpartition("}")[2]) != root_tag:
        refuse_openscenario(path)
        message = f"{path}: not in the {expected.name} format: its root element is <{tag}>"
        if found := next((one for one in FORMATS if one.root_tag == tag), None):
            message += f". For {found.name}, end its name in {found.suffixes[0]}"
        raise InputError(message)
    return root
