"""A map that is OpenDRIVE already, with its lights as esmini needs them to be switched."""

import functools
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from evita_ros.core.road import RoadMap
from evita_ros.files.xml_reading import read_xml
from evita_ros.files.xml_tree import document
from evita_ros.maps.opendrive.signs import signal_id

THREE_LAMPS = ("red", "yellow", "green")
_ARROWS = ("-1", *map(str, range(10, 101, 10)))
# ASAM's catalogue, by type and subtype: the colours from the top.
_LAMPS: dict[tuple[str, str], tuple[str, ...]] = {
    ("1000001", "-1"): THREE_LAMPS,
    **{("1000011", arrow): THREE_LAMPS for arrow in _ARROWS[1:6]},
    ("1000009", "10"): ("red", "yellow"),
    ("1000009", "20"): ("yellow", "green"),
    ("1000009", "30"): ("red", "green"),
    **{("1000010", arrow): ("yellow", "green") for arrow in ("10", "20")},
    **{("1000020", arrow): ("red",) for arrow in _ARROWS},
    **{("1000008", arrow): ("yellow",) for arrow in _ARROWS},
    **{("1000012", arrow): ("green",) for arrow in _ARROWS},
}
_LARGEST_ID = 10**9  # esmini's are of 32 bits


class Light(NamedTuple):
    id: str
    lamps: tuple[str, ...] = THREE_LAMPS


@functools.lru_cache(maxsize=1)
def opendrive_copy(path: Path, road: RoadMap) -> tuple[bytes, Mapping[int, Light]]:
    """The file's own bytes, if its lights need no change, and those lights by our numbers."""
    numbers = {line.id for line in road.stop_lines if line.kind == "light"}
    if not numbers:
        return path.read_bytes(), {}
    root = read_xml(path)
    before, signals = document(root), list(root.iter("{*}signal"))
    taken = (int(one.get("id")) for one in signals if _is_number(one.get("id", "")))
    free, lights = max(taken, default=0), {}
    for number in sorted(numbers):
        name = signal_id(road.source_ids.get(number, str(number)))
        own = [one for one in signals if one.get("id") == name and _is_light(one)]
        lamps = [_standardised(one) for one in own]
        if own and not _is_number(name):
            free += 1
            name = _renamed(root, name, str(free))
        lights[number] = Light(name, *lamps[:1])
    after = document(root)
    return path.read_bytes() if after == before else after, lights


def _is_number(name: str) -> bool:
    return name.isascii() and name.isdecimal() and int(name) < _LARGEST_ID


def _is_light(signal: Any) -> bool:
    return any(signal.get("type", "").strip().replace(".", "") == kind for kind, _ in _LAMPS)


def _standardised(signal: Any) -> tuple[str, ...]:
    """Returns its lamps. esmini aborts on a light with a value, as all of RoadRunner's have."""
    kind = signal.get("type").strip().replace(".", ""), signal.get("subtype", "-1")
    if kind not in _LAMPS:
        kind = "1000001", "-1"
    signal.attrib.update({"type": kind[0], "subtype": kind[1], "dynamic": "yes"})
    signal.set("country", "OpenDRIVE")
    for key in ("countryRevision", "value"):
        signal.attrib.pop(key, None)
    return _LAMPS[kind]


def _renamed(root: Any, old: str, new: str) -> str:
    for element in root.iter("{*}signal", "{*}signalReference", "{*}dependency", "{*}control"):
        key = "signalId" if element.get("signalId") else "id"
        if element.get(key) == old:
            element.set(key, new)
    return new
