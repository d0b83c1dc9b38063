"""What an OpenDRIVE signal means, and for which lanes."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from apollo_bridge.mapmodel.model import Turn
from apollo_bridge.mapmodel.remarks import Remarks
from evita_ros.maps.opendrive.curves import UnusableError, number, word
from evita_ros.maps.opendrive.remarks import OpenDriveRemark
from evita_ros.maps.remarks import MapRemark

# An unknown signal may be a light, or a sign that bears on the traffic.
Meaning = Literal[
    "signal",
    "stop_sign",
    "yield_sign",
    "priority",
    "limit",
    "end_of_limit",
    "stop_line",
    "turn_on_red",
    "no_turn_on_red",
    "unknown",
]

# OpenDRIVE's own catalogue takes its numbers for signs from Germany's. Dots are left out.
_GERMAN: dict[str, Meaning] = {
    "205": "yield_sign",
    "206": "stop_sign",
    "274": "limit",
    "2741": "limit",
    "2742": "end_of_limit",
    "278": "end_of_limit",
    "282": "end_of_limit",
    "294": "stop_line",
    "301": "priority",
    "306": "priority",
    "720": "turn_on_red",
}
_GERMAN_COUNTRIES = ("", "opendrive", "de", "deu", "germany")
_AMERICAN: dict[str, Meaning] = {
    "R1-1": "stop_sign",
    "R1-2": "yield_sign",
    "R2-1": "limit",
    **dict.fromkeys(("R10-11", "R10-11A", "R10-11B"), "no_turn_on_red"),
}
_AMERICAN_COUNTRIES = ("us", "usa")
_NO_TYPE = ("-1", "NONE")  # as of a direction sign, or a gantry's display

_ROUND_LIGHTS = ("1000001", "1000009")
# With an arrow by their subtype: heads of two and of three lamps, and single lamps.
_ARROW_LIGHTS = ("1000010", "1000011", "1000008", "1000012", "1000020")
# For pedestrians, cyclists and trams, and those that open and close a lane.
_OTHER_LIGHTS = {f"10000{k:02}" for k in (2, 7, *range(13, 20), 21, 22, 23)} | {"F", "W", "A"}
_ARROWS: dict[str, frozenset[Turn]] = {
    **dict.fromkeys(("10", "60", "80"), frozenset({"left"})),
    **dict.fromkeys(("20", "70", "90"), frozenset({"right"})),
    "30": frozenset({"straight"}),
    "40": frozenset({"straight", "left"}),
    "50": frozenset({"straight", "right"}),
    "100": frozenset({"left", "right"}),
}
_METRES_A_SECOND = {"m/s": 1.0, "mph": 0.44704, **dict.fromkeys(("km/h", "kmh", "kph"), 1 / 3.6)}
LINE_REACH = 30.0  # m between a light or sign and its stop line
_REPEAT = " #"  # between an id that several signals have, and a count


@dataclass(frozen=True, slots=True, kw_only=True)
class Sign:
    """A signal, or a reference to one, on its road."""

    name: str
    code: str  # its country and type
    meaning: Meaning
    s: float
    t: float
    is_reference: bool
    orientation: str
    lanes: tuple[range, ...]  # none means all
    limit: float | None
    turns: frozenset[Turn]
    was_known: bool  # whether 0.1.0 knew its type

    def faces(self, is_forward: bool) -> bool:
        return self.orientation != ("-" if is_forward else "+")

    def holds(self, lane: int, is_forward: bool) -> bool:
        """A validity for one side of the road decides alone, as RoadRunner reverses orientation."""
        if not self.lanes:
            return self.faces(is_forward)
        has_both_sides = min(one[0] for one in self.lanes) < 0 < max(one[-1] for one in self.lanes)
        is_named = any(lane in span for span in self.lanes)
        return is_named and (not has_both_sides or self.faces(is_forward))


def signal_id(name: str) -> str:
    """The id in the file of the light or sign that we know by `name`."""
    return name.partition(_REPEAT)[0]


def speed(element: Any, key: str, usual_unit: str) -> float | None:
    """In m/s."""
    if word(element, key) in ("no limit", "undefined"):
        return None
    if (unit := word(element, "unit") or usual_unit) not in _METRES_A_SECOND:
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
        self._controlled = set(root.xpath("controller/control/@signalId"))
        self._by_name: Mapping[str, Any] = {name: one for one, name in self._names.items()}

    def on(self, road: Any) -> Iterator[Sign]:
        for placed in road.xpath("signals/signal | signals/signalReference"):
            name = self._names.get(placed, placed.get("id", ""))
            if (signal := self._by_name.get(name)) is None:
                self._remarks.add(OpenDriveRemark.ABSENT_SIGNAL, name)
            elif meaning := _meaning(signal, signal.get("id") in self._controlled):
                try:
                    yield _sign(name, meaning, signal, placed)
                except UnusableError as error:
                    self._remarks.add(OpenDriveRemark.UNUSABLE_SIGNAL, name, cause=str(error))
            else:
                kind = _code(signal)
                self._remarks.add(MapRemark.UNUSED_TYPE, name, elements="signals", type=kind)


def _type(signal: Any) -> str:
    return word(signal, "type").replace(".", "").upper()


def _code(signal: Any) -> str:
    return f"{signal.get('country', '')} {signal.get('type', '')}".strip() or "none"


def _meaning(signal: Any, is_controlled: bool) -> Meaning | None:
    """None for one that is known not to bear on how cars drive."""
    kind, country = _type(signal), word(signal, "country")
    if kind in _ROUND_LIGHTS or kind in _ARROW_LIGHTS:
        return "signal"
    has_catalogue = country in _GERMAN_COUNTRIES or country in _AMERICAN_COUNTRIES
    if meaning := _AMERICAN.get(kind) or (_GERMAN.get(kind) if has_catalogue else None):
        return meaning
    if kind in _OTHER_LIGHTS or (kind in _NO_TYPE and not is_controlled):
        return None
    is_foreign = bool(kind) and not has_catalogue
    return "unknown" if word(signal, "dynamic") in ("yes", "true") or is_foreign else None


def _was_known(signal: Any) -> bool:
    is_german = word(signal, "country") in _GERMAN_COUNTRIES
    return _type(signal) in ("1000001", "1000011", *(_GERMAN if is_german else _AMERICAN))


def _limit(signal: Any) -> float:
    if limit := speed(signal, "value", "mph" if _type(signal) in _AMERICAN else "km/h"):
        return limit
    raise UnusableError("lack of a speed")


def _sign(name: str, meaning: Meaning, signal: Any, placed: Any) -> Sign:
    spans = (
        sorted(int(number(span, key)) for key in ("fromLane", "toLane"))
        for span in placed.iterfind("validity")
    )
    arrows = _ARROWS if _type(signal) in _ARROW_LIGHTS else {}
    return Sign(
        name=name,
        code=_code(signal),
        meaning=meaning,
        s=number(placed, "s"),
        t=number(placed, "t", 0.0),
        is_reference=placed is not signal,
        orientation=word(placed, "orientation"),
        lanes=tuple(range(low, high + 1) for low, high in spans),
        limit=_limit(signal) if meaning == "limit" else None,
        turns=arrows.get(word(signal, "subtype"), frozenset()),
        was_known=_was_known(signal),
    )
