"""Bring what commonroad-io writes into line with CommonRoad's XSD, which is stricter."""

import itertools
import re
from typing import Any

from commonroad.scenario.traffic_sign import TrafficSignIDCountries, TrafficSignIDZamunda
from lxml import etree

from apollo_bridge.mapmodel.commonroad import xsd
from evita_ros.maps.commonroad.document import drop_dangling_links, map_ids

_SPEED_LIMIT = TrafficSignIDZamunda.MAX_SPEED.value  # commonroad-io reads it in every country
_GERMAN_NAMES = {"STOP_4_WAY": "STOP"}


def positive_ids(root: Any) -> dict[int, int]:
    """An unused id for each element of the map whose own is 0 or less."""
    ids = [int(text) for text in map_ids(root) if re.fullmatch(r"-?\d+", text or "")]
    refused = sorted({number for number in ids if number < 1})
    return dict(zip(refused, itertools.count(max([0, *ids]) + 1)))


def conform(root: Any) -> None:
    """Rid a map of the signs and links that the XSD refuses."""
    if left_out := _fix_signs(root):
        names = ", ".join(sorted(left_out))
        root.insert(0, etree.Comment(f" Signs left out, as the XSD has no id for them: {names} "))
    drop_dangling_links(root)


def _fix_signs(root: Any) -> set[str]:
    """Returns the names of the signs that had to go.

    The XSD lacks the stop and yield signs of most countries. A map with such a sign moves to
    CommonRoad's made-up country ZAM, whose signs are the German ones.
    """
    accepted, benchmark = _accepted_signs(), root.get("benchmarkID")
    country = benchmark.removeprefix("C-")[:3]
    catalogue = TrafficSignIDCountries.get(country, TrafficSignIDZamunda)
    names = {sign.value: sign.name for sign in catalogue}
    german = {sign.name: sign.value for sign in TrafficSignIDZamunda if sign.value in accepted}
    signs = [
        (element, names.get(element.text, "UNKNOWN"))
        for element in root.iterfind("trafficSign/trafficSignElement/trafficSignID")
    ]
    twins = {name: german.get(_GERMAN_NAMES.get(name, name)) for _, name in signs}
    is_moved = any(
        element.text not in accepted and twins[name] not in (None, _SPEED_LIMIT)
        for element, name in signs
    )
    if is_moved:
        root.set("benchmarkID", benchmark.replace(country, "ZAM", 1))
    left_out = set()
    for element, name in signs:
        if is_moved or element.text not in accepted:
            element.text = twins[name]
        if element.text is None:
            left_out.add(name)
            sign_element = element.getparent()
            sign_element.getparent().remove(sign_element)
    return left_out


def _accepted_signs() -> set[str]:
    return set(xsd().xpath("*[@name='trafficSignID']/*/*/@value"))
