"""Bring what commonroad-io writes into line with CommonRoad's XSD, which is stricter."""

import functools
import itertools
import re
from importlib import resources
from typing import Any

from commonroad.scenario.traffic_sign import TrafficSignIDCountries, TrafficSignIDZamunda
from lxml import etree

from evita_ros.errors import InputError
from evita_ros.maps.commonroad.document import drop_dangling_links, map_ids

_SPEED_LIMIT = TrafficSignIDZamunda.MAX_SPEED.value  # commonroad-io reads it in every country
_GERMAN_NAMES = {"STOP_4_WAY": "STOP"}


def positive_ids(root: Any) -> dict[int, int]:
    """An unused id for each element of the map whose own is 0 or less."""
    ids = [int(text) for text in map_ids(root) if re.fullmatch(r"-?\d+", text or "")]
    refused = sorted({number for number in ids if number < 1})
    return dict(zip(refused, itertools.count(max([0, *ids]) + 1)))


def conforming(root: Any) -> bytes:
    """The tree as a file that the XSD accepts."""
    if left_out := _mend_signs(root):
        names = ", ".join(sorted(left_out))
        root.insert(0, etree.Comment(f" Signs left out, as the XSD has no id for them: {names} "))
    drop_dangling_links(root)
    # The writer takes these from sets, in an order that changes from process to process.
    for lanelet in root.iterfind("lanelet"):
        for tag in ("laneletType", "userOneWay", "userBidirectional"):
            elements = lanelet.findall(tag)
            for element, text in zip(elements, sorted(e.text for e in elements), strict=True):
                element.text = text
    schema = _schema()
    if not schema.validate(root):
        raise InputError(
            f"the map {root.get('benchmarkID')} holds something that CommonRoad's XSD refuses; "
            f"export with --format yaml instead. The cause: {schema.error_log[0].message[:200]}"
        )
    etree.indent(root)
    return bytes(etree.tostring(root, xml_declaration=True, encoding="utf-8"))


def _mend_signs(root: Any) -> set[str]:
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


@functools.cache
def _xsd() -> Any:
    path = resources.files("commonroad.common") / "xml_definition_files" / "XML_commonRoad_XSD.xsd"
    return etree.fromstring(path.read_bytes())


@functools.cache
def _schema() -> Any:
    return etree.XMLSchema(_xsd())


def _accepted_signs() -> set[str]:
    return set(_xsd().xpath("*[@name='trafficSignID']/*/*/@value"))
