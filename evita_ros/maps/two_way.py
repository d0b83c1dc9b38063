"""A lane that cars may drive both ways becomes two, of which each is the other reversed."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

from apollo_bridge.mapmodel.model import Lane, Neighbour

_REVERSE = ":reverse"
_MEETING = 0.5  # m


def reverse_name(name: str) -> str:
    return drawn_name(name) if is_reverse(name) else name + _REVERSE


def drawn_name(name: str) -> str:
    return name.removesuffix(_REVERSE)


def is_reverse(name: str) -> bool:
    return name.endswith(_REVERSE)


def reversed_lane(lane: Lane) -> Lane:
    """For those who go against `lane`, and as yet without successors."""

    def turned(one: Neighbour | None) -> Neighbour | None:
        return one and replace(one, is_same_direction=not one.is_same_direction)

    return replace(
        lane,
        left=lane.right[::-1],
        right=lane.left[::-1],
        heights=None if lane.heights is None else lane.heights[::-1],
        successors=(),
        left_neighbour=turned(lane.right_neighbour),
        right_neighbour=turned(lane.left_neighbour),
        left_marking=lane.right_marking,
        right_marking=lane.left_marking,
        turn_on_red=None,
        users=lane.users_against,
        users_against=frozenset(),
    )


def with_reverse_lanes(lanes: Mapping[str, Lane]) -> dict[str, Lane]:
    """The lanes, and then a reverse one for each that has cars among its `users_against`.

    A link to or from such a lane says only that two lanes join. It is driven in each direction
    that both allow, between the ends that meet.
    """
    two_way = {name: lane for name, lane in lanes.items() if "car" in lane.users_against}
    if not two_way:
        return dict(lanes)
    every = dict(lanes)
    for name, lane in two_way.items():
        every[name] = replace(lane, users_against=frozenset())
        every[reverse_name(name)] = reversed_lane(lane)
    successors: dict[str, list[str]] = defaultdict(list)
    for name, lane in lanes.items():
        for after in lane.successors:
            is_plain = after not in lanes or two_way.keys().isdisjoint((name, after))
            for first, second in [(name, after)] if is_plain else _joints(name, after, lanes):
                if is_plain or {first, second} <= every.keys():
                    successors[first].append(second)

    def alongside(one: Neighbour | None) -> Neighbour | None:
        if one and not one.is_same_direction and one.lane in two_way:
            return replace(one, lane=reverse_name(one.lane), is_same_direction=True)
        return one

    return {
        name: replace(
            lane,
            successors=tuple(dict.fromkeys(successors[name])),
            left_neighbour=alongside(lane.left_neighbour),
            right_neighbour=alongside(lane.right_neighbour),
        )
        for name, lane in every.items()
    }


def _joints(name: str, after: str, lanes: Mapping[str, Lane]) -> Iterator[tuple[str, str]]:
    """Both ways across the joint. Where several ends meet, the link means what it says."""
    ends = zip((name, reverse_name(name)), lanes[name].middle[[-1, 0]], strict=True)
    starts = zip((after, reverse_name(after)), lanes[after].middle[[0, -1]], strict=True)
    gaps = {
        (first, second): max(math.dist(end, start), _MEETING)
        for (first, end), (second, start) in itertools.product(ends, starts)
    }
    first, second = min(gaps, key=gaps.__getitem__)
    yield first, second
    yield reverse_name(second), reverse_name(first)
