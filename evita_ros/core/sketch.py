"""A run in a few numbers: enough for a search to learn how the planner drives."""

from dataclasses import dataclass, field
from typing import NamedTuple

STRIDE = 5  # steps from one place of a track to the next


class Approach(NamedTuple):
    """How near two vehicles came to failing.

    Attributes:
        step: When their outlines were nearest.
        gap: Between their outlines then, m.
        time_left: The least gap over the speed at which it closed, s.
        standoff: The longest that both stood, close and askew, s.
    """

    step: int
    gap: float
    time_left: float
    standoff: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Sketch:
    """`tracks` has each vehicle's x and y at every `STRIDE` steps, until its drive ended.

    `approaches` has the ids of each two that came near each other, and how near.
    """

    tracks: dict[int, tuple[tuple[float, float], ...]] = field(default_factory=dict)
    approaches: tuple[tuple[int, int, Approach], ...] = ()


NO_SKETCH = Sketch()
