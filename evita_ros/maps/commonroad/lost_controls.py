"""Lanelets that name a sign or light which their file lacks, and the reverse."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from lxml import etree

from apollo_bridge.mapmodel.remarks import RemarkCode, Remarks
from evita_ros.maps.commonroad.signs import LIMIT_SIGNS, SIGNS, sign_name

_REFS = "trafficSignRef | trafficLightRef | stopLine/trafficSignRef | stopLine/trafficLightRef"


class LostControl(RemarkCode):
    BORROWED = "defect", "stop lines name an absent sign or light, and take that of their approach"
    DROPPED = "defect", "lanelets name an absent sign or light, so that rule was dropped"
    UNNAMED = "loss", "lights and signs that no lanelet names, and that so hold nobody"


def fix_lost_controls(root: Any, remarks: Remarks) -> None:
    """A line left with no control takes that of its approach."""
    elements = {one.get("id"): one for one in root.xpath("trafficSign | trafficLight")}
    lanelets = {lanelet.get("id"): lanelet for lanelet in root.iterfind("lanelet")}
    named, lost = {}, {}
    for i, lanelet in lanelets.items():
        refs = dict.fromkeys(link.get("ref") for link in lanelet.xpath(_REFS))
        named[i] = [elements[ref] for ref in refs if ref in elements]
        if absent := [ref for ref in refs if ref not in elements]:
            lost[i] = absent
        # commonroad-io knows only those signs that a lanelet itself names.
        for ref in lanelet.xpath("stopLine/trafficSignRef/@ref"):
            if ref in elements:
                _link(lanelet, elements[ref])

    in_use = {element.get("id") for some in named.values() for element in some}
    for i, element in elements.items():
        names = set(map(sign_name, element.iterfind("trafficSignElement/trafficSignID")))
        if i not in in_use and (_kind(element) or names & LIMIT_SIGNS):
            remarks.add(LostControl.UNNAMED, i, at=_place(element))

    approaches = _approaches(lanelets) if lost else {}
    for i, absent in lost.items():
        if any(map(_kind, named[i])):
            continue
        lanelet, subject = lanelets[i], f"lanelet {i} (names {' and '.join(map(str, absent))})"
        offers = (_control(named[k]) for k in _siblings(i, lanelets, approaches))
        controls = {_kind(offer): offer for offer in offers if offer is not None}
        if len(controls) == 1 and lanelet.xpath("stopLine | trafficLightRef"):
            ((kind, control),) = controls.items()
            _link(lanelet, control)
            taken = f"{subject} takes {str(kind).replace('_', ' ')} {control.get('id')}"
            remarks.add(LostControl.BORROWED, taken)
        else:
            remarks.add(LostControl.DROPPED, subject)


def _place(element: Any) -> list[float] | None:
    place = [element.xpath(f"number(position/point/{axis})") for axis in "xy"]
    return place if all(map(math.isfinite, place)) else None


def _approaches(lanelets: dict[str, Any]) -> dict[str, set[str]]:
    found = defaultdict(set)
    for i, lanelet in lanelets.items():
        found[i].update(lanelet.xpath("predecessor/@ref"))
        for after in lanelet.xpath("successor/@ref"):
            found[after].add(i)
    return found


def _siblings(i: str, lanelets: dict[str, Any], approaches: dict[str, set[str]]) -> Iterator[str]:
    beside = lanelets[i].xpath("(adjacentLeft | adjacentRight)[@drivingDir='same']/@ref")
    return (k for k in lanelets if k in beside or approaches[k] & approaches[i])


def _control(elements: list[Any]) -> Any:
    """A light overrides a sign. An arrow is for its own lane's turn, and is not lent."""
    lent = [one for one in elements if _kind(one) and one.findtext("direction", "all") == "all"]
    return min(lent, key=lambda one: _kind(one) != "light", default=None)


def _kind(element: Any) -> str | None:
    if element.tag == "trafficLight":
        return None if element.findtext("active") == "false" else "light"
    names = map(sign_name, element.iterfind("trafficSignElement/trafficSignID"))
    return next(filter(None, map(SIGNS.get, names)), None)


def _link(lanelet: Any, element: Any) -> None:
    """In the place that the XSD wants: signs, then lights, at the end."""
    link = etree.Element(f"{element.tag}Ref", ref=element.get("id"))
    if link.get("ref") not in lanelet.xpath(f"{link.tag}/@ref"):
        lights = lanelet.findall("trafficLightRef")
        lanelet.insert(lanelet.index(lights[0]) if lights else len(lanelet), link)
