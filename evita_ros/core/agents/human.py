"""A lawful human driver or cyclist, who reacts to everyone. `core/traffic` moves them together."""

from dataclasses import dataclass, field
from typing import Literal

from evita_ros.core.road import LanePosition


@dataclass(frozen=True, slots=True, kw_only=True)
class Human:
    """It drives a car, unless its `AgentSpec` has another type.

    It leaves the scene at its `goal`. With none, it chooses its own way from the scenario's seed,
    and leaves where the map ends. It starts `offset` metres to the left of its usual place in the
    lane. `eagerness` is the share of the limit at which it likes to drive, and `time_gap` the
    seconds that it keeps to whoever is ahead.
    """

    start: LanePosition
    speed: float
    goal: LanePosition | None = None
    offset: float = 0.0
    eagerness: float = 1.0
    time_gap: float = 1.5
    kind: Literal["human"] = field(default="human", compare=False, repr=False)
