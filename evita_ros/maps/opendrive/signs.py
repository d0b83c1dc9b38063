"""What an OpenDRIVE signal means, and for which lanes."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from apollo_bridge.mapmodel.model import Turn
from apollo_bridge.mapmodel.remarks import Remarks
from evita_ros.maps.opendrive.curves import UnusableError, number
from evita_ros.maps.opendrive.remarks import OpenDriveRemark
from evita_ros.maps.remarks import MapRemark

Meaning = Literal[
    "signal", "stop_sign", "yield_sign", "priority", "limit", "end_of_limit", "stop_line"
]

# OpenDRIVE's own catalogue takes its numbers for signs from Germany's.
_GERMAN: dict[str, Meaning] = {
    "205": "yield_sign",
    "206": "stop_sign",
    "274": "limit",
    "278": "end_of_limit",
    "282": "end_of_limit",
    "294": "stop_line",
    "301": "priority",
    "306": "priority",
}
_GERMAN_COUNTRIES = ("", "opendrive", "de", "deu", "germany")
_AMERICAN: dict[str, Meaning] = {"R1-1": "stop_sign", "R1-2": "yield_sign", "R2-1": "limit"}
_LIGHT, _ARROW = "1000001", "1000011"
_ARROWS: dict[str, frozenset[Turn]] = {
    "10": frozenset({"left"}),
    "20": frozenset({"right"}),
    "30": frozenset({"straight"}),
    "40": frozenset({"straight", "left"}),
    "50": frozenset({"straight", "right"}),
}
_METRES_A_SECOND = {"m/s": 1.0, "km/h": 1 / 3.6, "mph": 0.44704}
_REPEAT = " #"  # between an id that several signals have, and a count


@dataclass(frozen=True, slots=True, kw_only=True)
class Sign:
    """A signal, or a reference to one, on its road."""

    name: str
    meaning: Meaning
    s: float
    t: float
    is_reference: bool
    orientation: str
    lanes: tuple[range, ...]  # none means all
    limit: float | None
    turns: frozenset[Turn]

    def holds(self, lane: int, is_forward: bool) -> bool:
        faces_away = self.orientation == ("-" if is_forward else "+")
        return not faces_away and (not self.lanes or any(lane in span for span in self.lanes))


def signal_id(name: str) -> str:
    """The id in the file of the light or sign that we know by `name`."""
    return name.partition(_REPEAT)[0]


def speed(element: Any, key: str, usual_unit: str) -> float | None:
    """In m/s."""
    if element.get(key) in ("no limit", "undefined"):
        return None
    if (unit := element.get("unit") or usual_unit) not in _METRES_A_SECOND:
        raise UnusableError(f"a speed in {unit:.20}")
    return max(number(element, key), 0.0) * _METRES_A_SECOND[unit] or None


class Signals:
    def __init__(self, root: Any, remarks: Remarks) -> None:
        self._remarks, counts = remarks, Counter[str]()
        self._names: dict[Any, str] = {}
        for signal in root.iterfind("road/signals/signal"):
            name = signal.get("id", "")
            counts[name] += 1
            self._names[signal] = name
            if counts[name] > 1:
                self._names[signal] += f"{_REPEAT}{counts[name]}"
                remarks.add(OpenDriveRemark.SHARED_SIGNAL_ID, name)
        self._by_name: Mapping[str, Any] = {name: one for one, name in self._names.items()}

    def on(self, road: Any) -> Iterator[Sign]:
        for placed in road.xpath("signals/signal | signals/signalReference"):
            name = self._names.get(placed, placed.get("id", ""))
            if (signal := self._by_name.get(name)) is None:
                self._remarks.add(OpenDriveRemark.ABSENT_SIGNAL, name)
            elif meaning := _meaning(signal):
                try:
                    yield _sign(name, meaning, signal, placed)
                except UnusableError as error:
                    self._remarks.add(OpenDriveRemark.UNUSABLE_SIGNAL, name, cause=str(error))
            else:
                kind = f"{signal.get('country', '')} {signal.get('type', '')}".strip() or "none"
                self._remarks.add(MapRemark.UNUSED_TYPE, name, elements="signals", type=kind)


def _meaning(signal: Any) -> Meaning | None:
    kind = signal.get("type", "").replace(".", "")
    if kind in (_LIGHT, _ARROW):
        return "signal"
    is_german = signal.get("country", "").lower() in _GERMAN_COUNTRIES
    return (_GERMAN if is_german else _AMERICAN).get(kind)


def _sign(name: str, meaning: Meaning, signal: Any, placed: Any) -> Sign:
    spans = (
        sorted(int(number(span, key)) for key in ("fromLane", "toLane"))
        for span in placed.iterfind("validity")
    )
    unit = "mph" if signal.get("type") in _AMERICAN else "km/h"
    arrows = _ARROWS if signal.get("type", "").replace(".", "") == _ARROW else {}
    return Sign(
        name=name,
        meaning=meaning,
        s=number(placed, "s"),
        t=number(placed, "t", 0.0),
        is_reference=placed is not signal,
        orientation=placed.get("orientation", "none"),
        lanes=tuple(range(low, high + 1) for low, high in spans),
        limit=speed(signal, "value", unit) if meaning == "limit" else None,
        turns=arrows.get(signal.get("subtype", ""), frozenset()),
    )
