"""A vehicle under test, which a planner drives."""

from dataclasses import dataclass, field
from typing import Literal

from evita_ros.core.road import LanePosition


@dataclass(frozen=True, slots=True, order=True, kw_only=True)
class AV:
    """One planning problem. The offsets are to the left of the lane's centre and direction.

    `planner` names the one of a mixed fleet that drives; by default the first does.
    A vehicle with a `start_step` stands there from step 0, and its planner takes over then.
    """

    start: LanePosition
    speed: float
    goal: LanePosition
    offset: float = 0.0
    heading_offset: float = 0.0
    planner: str = ""
    start_step: int = 0
    kind: Literal["av"] = field(default="av", compare=False, repr=False)
