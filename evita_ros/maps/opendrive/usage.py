"""Who may use an OpenDRIVE lane, in which directions, and to which side the traffic keeps."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

from apollo_bridge.mapmodel.model import MOTOR_VEHICLES, Side, User
from evita_ros.maps.opendrive.curves import in_order, word

DRIVING_TYPES = frozenset(
    {"driving", "entry", "exit", "onRamp", "offRamp", "connectingRamp", "slipLane"}
    | {"mwyEntry", "mwyExit"}
)
# The standard's other types, which nobody travels or for which we have no road user.
UNUSED_TYPES = frozenset(
    {"border", "curb", "median", "restricted", "roadworks", "tram", "rail"}
    | {"special1", "special2", "special3"}
)


class LaneType(NamedTuple):
    use: str
    users: frozenset[User]
    is_two_way: bool = False


_DRIVING = LaneType("unknown", MOTOR_VEHICLES)
_SIDEWALK = LaneType("sidewalk", frozenset({"pedestrian"}), is_two_way=True)
LANE_TYPES = {
    **{name.lower(): _DRIVING for name in DRIVING_TYPES},
    "bidirectional": _DRIVING._replace(is_two_way=True),
    "shared": LaneType("unknown", MOTOR_VEHICLES | {"bicycle", "pedestrian"}),
    **dict.fromkeys(("bus", "taxi", "hov"), LaneType("busLane", frozenset({"bus"}))),
    "biking": LaneType("bicycleLane", frozenset({"bicycle"})),
    **dict.fromkeys(("sidewalk", "walking"), _SIDEWALK),
    **dict.fromkeys(("shoulder", "stop"), LaneType("shoulder", frozenset())),
    "parking": LaneType("parking", frozenset()),
}
# Our cars drive themselves, and are the simulator's.
_RESTRICTED: dict[str, frozenset[User]] = {
    **dict.fromkeys(("passengercar", "autonomoustraffic", "simulator"), frozenset({"car"})),
    "autonomous traffic": frozenset({"car"}),
    **dict.fromkeys(("truck", "trucks"), frozenset({"truck"})),
    "bus": frozenset({"bus"}),
    "motorcycle": frozenset({"motorcycle"}),
    "bicycle": frozenset({"bicycle"}),
    "pedestrian": frozenset({"pedestrian"}),
}


def type_of(lane: Any) -> LaneType | None:
    return LANE_TYPES.get(word(lane, "type"))


def users_at(lane: Any, usual: frozenset[User], offset: float) -> frozenset[User]:
    """The <access> records that begin together hold together, and replace those before."""
    records = [pair for pair in in_order(lane.iterfind("access"), "sOffset") if pair[0] <= offset]
    allowed, denied = set[str](), set[str]()
    for record in (one for start, one in records if start > records[-1][0] - 1e-3):
        named = {word(record, "restriction"), *(word(one, "type") for one in record)}
        (allowed if word(record, "rule") == "allow" else denied).update(named - {"", "none"})
    if allowed and "throughtraffic" not in allowed:
        usual = _users(allowed)
    return usual - _users(denied)


def _users(names: Iterable[str]) -> frozenset[User]:
    return frozenset(user for name in names for user in _RESTRICTED.get(name, ()))


def _travel_direction(lane: Any) -> str:
    """RoadRunner's own word, from before the standard had `rule` and `direction`."""
    record = lane.find("userData/vectorLane")
    return "" if record is None else word(record, "travelDir")


def runs_forward(road: Any, i: int, lane: Any) -> bool:
    """Whether its traffic goes as `s` does. For a two-way lane, that of its side of the road."""
    direction, travel = word(lane, "direction"), _travel_direction(lane)
    if direction not in ("standard", "reversed") and travel in ("forward", "backward"):
        return travel == "forward"
    return runs_forward_by_standard(road, i, lane)


def runs_forward_by_standard(road: Any, i: int, lane: Any) -> bool:
    return ((i < 0) != (word(road, "rule") == "lht")) != (word(lane, "direction") == "reversed")


def is_two_way(lane: Any, kind: LaneType) -> bool:
    if direction := word(lane, "direction"):
        return kind.is_two_way or direction == "both"
    return kind.is_two_way or _travel_direction(lane) == "bidirectional"


def stated_side(root: Any) -> Side | None:
    """By most roads' `rule`, or else by most lanes' travelDir."""
    rules = [word(road, "rule") for road in root.iterfind("road")]
    keeps_left = Counter(rule == "lht" for rule in rules if rule in ("lht", "rht"))
    if not keeps_left:
        for lane in root.xpath("road/lanes/laneSection/*[self::left or self::right]/lane"):
            if type_of(lane) is _DRIVING and (way := _travel_direction(lane)).endswith("ward"):
                keeps_left[(way == "forward") == (lane.getparent().tag == "left")] += 1
    if keeps_left[True] == keeps_left[False]:
        return None
    return "left" if keeps_left[True] > keeps_left[False] else "right"
