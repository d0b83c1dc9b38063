"""Where a vehicle may turn to the near side at a red light, after a full stop."""

import functools
from typing import TypeAlias

from evita_ros.core.junctions import Movement, junctions_of
from evita_ros.core.road import RoadMap
from evita_ros.core.settings import RightOnRed

Turns: TypeAlias = frozenset[tuple[int, ...]]
"""Ways through junctions, each as its lanes there."""


def rule_on(road: RoadMap, rule: RightOnRed) -> RightOnRed:
    """With the map's own law filled in, as an export's map may not keep the country."""
    return "unless_signed" if rule == "by_map" and road.allows_turn_on_red else rule


@functools.lru_cache(maxsize=16)
def lawful_on_red(road: RoadMap, rule: RightOnRed) -> tuple[Movement, ...]:
    """None under `after_stop`, which only excuses."""
    if rule not in ("by_map", "unless_signed"):
        return ()
    is_usual = rule_on(road, rule) == "unless_signed"
    ways = junctions_of(road).movements
    return tuple(way for way in ways if _is_lawful(way, road.side, is_usual))


@functools.lru_cache(maxsize=16)
def turns_on_red(road: RoadMap, rule: RightOnRed) -> Turns:
    """As drivers are told. Lanes that two approaches share count only if both may turn there."""
    lawful = set(lawful_on_red(road, rule))
    if not lawful:
        return frozenset()
    barred = (way for way in junctions_of(road).movements if way.lights and way not in lawful)
    return frozenset(way.lanes for way in lawful) - {way.lanes for way in barred}


def _is_lawful(way: Movement, side: int, is_usual: bool) -> bool:
    """A sign decides. With none, a red arrow forbids the turn that it points to."""
    if not (way.lights and way.is_nearside_turn(side)):
        return False
    return is_usual and not way.has_arrow if way.turn_on_red is None else way.turn_on_red
