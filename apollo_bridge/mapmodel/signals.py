"""Which signals show one colour, which must take turns, and for how long."""

from collections.abc import Hashable, Iterable, Sequence
from typing import TypeVar

CLEARANCE = 2.5  # m; cars whose centre lines pass closer than this can touch
GREEN_STEPS, YELLOW_STEPS, ALL_RED_STEPS = 100, 30, 20

Signal = TypeVar("Signal", bound=Hashable)


def group_signals(
    signals: Sequence[Signal],
    same_way: Iterable[Iterable[Signal]],
    same_junction: Iterable[Iterable[Signal]],
) -> tuple[tuple[tuple[Signal, ...], ...], ...]:
    """For each set of signals that work together, its groups, all in the order of `signals`.

    Signals that hold the same way form a group. Groups work together if they share a junction.
    """
    groups = _connected(signals, same_way)
    led_by = {group[0]: group for group in groups}
    return tuple(
        tuple(led_by[signal] for signal in together if signal in led_by)
        for together in _connected(signals, [*groups, *same_junction])
    )


def _connected(
    signals: Sequence[Signal], ties: Iterable[Iterable[Signal]]
) -> list[tuple[Signal, ...]]:
    if not signals:
        return []
    from networkx.utils import UnionFind  # here, as it loads slowly and most maps have no signal

    sets = UnionFind(signals)
    for tie in ties:
        sets.union(*tie)
    members: dict[Signal, list[Signal]] = {}
    for signal in signals:
        members.setdefault(sets[signal], []).append(signal)
    return [tuple(group) for group in members.values()]
