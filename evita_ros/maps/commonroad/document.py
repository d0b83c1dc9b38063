"""A CommonRoad file as an XML tree, fixed so that commonroad-io opens what real maps hold."""

import contextlib
import logging
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from lxml import etree

from apollo_bridge.mapmodel.remarks import Link, RemarkCode, Remarks
from evita_ros.errors import InputError
from evita_ros.maps.commonroad.lost_controls import fix_lost_controls
from evita_ros.maps.commonroad.signs import fix_signs
from evita_ros.maps.formats import read_root

_VERSIONS = ("2018b", "2020a")
_MAP_ELEMENTS = "lanelet | trafficSign | trafficLight | intersection | intersection/incoming"
_OBSTACLES = "obstacle | staticObstacle | dynamicObstacle | environmentObstacle | phantomObstacle"
_UNLIT = "<cycle><cycleElement><duration>1</duration><color>inactive</color></cycleElement></cycle>"


class CommonRoadRemark(RemarkCode):
    DANGLING_LINK = "flaw", "links to absent elements were dropped"
    UNREADABLE_LIMIT = "loss", "signs whose speed limit cannot be read"
    UNKNOWN_SIGN = "loss", "signs whose code CommonRoad has for no country"
    OBSTACLE = "left_out", "obstacles and recorded cars"
    PLANNING_PROBLEM = "left_out", "planning problems, which `evita simulate` runs"


@contextlib.contextmanager
def quietly() -> Iterator[None]:
    """commonroad-io warns about much that is ordinary in real maps."""
    logger = logging.getLogger("commonroad")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.setLevel(level)


def read_tree(path: Path, remarks: Remarks) -> Any:
    """The root, with no link to an absent element and a cycle for every light."""
    if path.suffix.lower() == ".pb":
        raise InputError(
            f"{path}: CommonRoad's protobuf files are not read; save it as XML with commonroad-io "
            "(release 2024.3 opens the single-file kind)"
        )
    root = read_root(path, "commonRoad")
    if (version := root.get("commonRoadVersion", "missing")) not in _VERSIONS:
        raise InputError(f"{path}: commonRoadVersion is {version}, not {' or '.join(_VERSIONS)}")
    _refuse_twice_used_ids(root, path)
    fix_signs(root)
    fix_lost_controls(root, remarks)
    for link in drop_dangling_links(root):
        remarks.add(CommonRoadRemark.DANGLING_LINK, link)
    for light in root.xpath("trafficLight[not(cycle)]"):
        light.insert(0, etree.fromstring(_UNLIT))
    return root


def _refuse_twice_used_ids(root: Any, path: Path) -> None:
    """commonroad-io would drop the second lanelet in silence."""
    for name, count in Counter(root.xpath("lanelet/@id")).most_common(1):
        if count > 1:
            raise InputError(f"{path}: {count} lanelets have the id {name:.40}")


def read_road_tree(path: Path, remarks: Remarks) -> Any:
    """The road alone, so that a faulty recorded car or planning problem does no harm."""
    root = read_tree(path, remarks)
    for obstacle in take_obstacles(root):
        remarks.add(CommonRoadRemark.OBSTACLE, obstacle.get("id"))
    for problem in remove(root, "planningProblem"):
        remarks.add(CommonRoadRemark.PLANNING_PROBLEM, problem.get("id"))
    return root


def open_tree(root: Any, path: Path) -> tuple[Any, Any]:
    """commonroad-io's scenario and planning problems."""
    # Imported here because it takes half a second, and workers get the prepared map.
    from commonroad.common.file_reader import CommonRoadFileReader

    try:
        with quietly():
            return tuple(CommonRoadFileReader(etree.tostring(root)).open())
    except Exception as error:  # the reader has no error of its own, and fails in many ways
        cause = " ".join(str(error).split())[:200]
        raise InputError(
            f"{path}: a damaged CommonRoad file ({type(error).__name__}: {cause})"
        ) from error


def remove(root: Any, xpath: str) -> list[Any]:
    elements = list(root.xpath(xpath))
    for element in elements:
        element.getparent().remove(element)
    return elements


def take_obstacles(root: Any) -> list[Any]:
    """Remove the obstacles, and return them."""
    return remove(root, _OBSTACLES)


def map_ids(root: Any) -> list[str]:
    return [element.get("id") for element in root.xpath(_MAP_ELEMENTS)]


def _links(parents: list[Any]) -> list[Any]:
    # One XPath for this takes seconds on a town: libxml2 merges its node sets in quadratic time.
    return [link for parent in parents for link in parent.iterfind(".//*[@ref]")]


def drop_dangling_links(root: Any) -> list[Link]:
    """Also what is then left hollow, and signs that no lanelet names. Returns the links."""
    dropped = []
    while True:
        present = set(map_ids(root))
        for link in _links(root.xpath("lanelet | intersection")):
            if link.get("ref") not in present:
                owner = next(link.iterancestors("lanelet", "intersection"))
                dropped.append(Link(owner.get("id"), link.get("ref")))
                link.getparent().remove(link)
        hollow = (
            "intersection/incoming[not(incomingLanelet)] | intersection[not(incoming)] | "
            "intersection/crossing[not(crossingLanelet)] | trafficSign[not(trafficSignElement)]"
        )
        if not remove(root, hollow):
            break
    named = set(root.xpath("lanelet/trafficSignRef/@ref"))
    for sign in root.findall("trafficSign"):
        if sign.get("id") not in named:
            root.remove(sign)
    for link in root.xpath("lanelet/stopLine/trafficSignRef"):
        if link.get("ref") not in named:
            link.getparent().remove(link)
    return dropped


def renumber(root: Any, new_ids: Mapping[int, int]) -> None:
    """Change ids of the map's elements, and every link to them."""
    texts = {str(old): str(new) for old, new in new_ids.items()}
    for attribute, elements in (("id", root.xpath(_MAP_ELEMENTS)), ("ref", _links([root]))):
        for element in elements:
            if element.get(attribute) in texts:
                element.set(attribute, texts[element.get(attribute)])
