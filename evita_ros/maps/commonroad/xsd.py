"""Bring what commonroad-io writes into line with CommonRoad's XSD, which is stricter."""

import itertools
import re
from typing import Any

from lxml import etree

from apollo_bridge.mapmodel.commonroad import xsd
from evita_ros.maps.commonroad.document import drop_dangling_links, map_ids
from evita_ros.maps.commonroad.signs import (
    CODES,
    SPEED_LIMIT,
    STATED_COUNTRY,
    german_code,
    make_signs_german,
    sign_name,
)


def positive_ids(root: Any) -> dict[int, int]:
    """An unused id for each element of the map whose own is 0 or less."""
    ids = [int(text) for text in map_ids(root) if re.fullmatch(r"-?\d+", text or "")]
    refused = sorted({number for number in ids if number < 1})
    return dict(zip(refused, itertools.count(max([0, *ids]) + 1)))


def conform(root: Any) -> None:
    """Rid a map of the signs and links that the XSD refuses."""
    root.attrib.pop(STATED_COUNTRY, None)
    if left_out := _fix_signs(root):
        names = ", ".join(sorted(left_out))
        root.insert(0, etree.Comment(f" Signs left out, as the XSD has no id for them: {names} "))
    drop_dangling_links(root)


def _fix_signs(root: Any) -> set[str]:
    """Returns the names of the signs that had to go.

    The XSD lacks the stop and yield signs of most countries, so a map with one gets German signs.
    """
    accepted = _accepted_signs()
    twins = (german_code(sign_name(c)) for c in root.iterfind(CODES) if c.text not in accepted)
    if any(twin in accepted and twin != SPEED_LIMIT for twin in twins):
        make_signs_german(root)
    left_out = set()
    for code in [code for code in root.iterfind(CODES) if code.text not in accepted]:
        if (name := sign_name(code)) == "MAX_SPEED":
            code.text = SPEED_LIMIT
        else:
            left_out.add(name)
            code.getparent().getparent().remove(code.getparent())
    return left_out


def _accepted_signs() -> set[str]:
    return set(xsd().xpath("*[@name='trafficSignID']/*/*/@value"))
