"""How to value meetings before any has run. docs/validation.md says what they are tuned on."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from evita_ros.core.geometry import Floats
from evita_ros.search.guided.meetings import ANGLE, CHANGERS, CLOSING, CONTEST, SLOWER, STEP_OF


class Focus(NamedTuple):
    """What is expected of a meeting, and what is made of that.

    Attributes:
        factors: By trait: one where it is 0, a value of it, and the factor from there on.
        later_share: Of its value, which a meeting keeps if one of its two has had another.
        boldness: The power to which its freshness counts.
        thrift: And that to which its cost does.
    """

    factors: Mapping[int, tuple[float, float, float]]
    later_share: float
    boldness: float
    thrift: float

    def hope(self, met: Floats) -> Floats:
        """About 1 for a usual meeting."""
        factors = [
            np.interp(met[:, trait], (0.0, value), (at_zero, from_there))
            for trait, (at_zero, value, from_there) in self.factors.items()
        ]
        return np.asarray(np.prod(factors, axis=0))


CROWDS = Focus(
    {CLOSING: (0.5, 8.0, 1.2), CHANGERS: (1.0, 2.0, 1.5), STEP_OF: (1.8, 70.0, 0.7)}, 1.0, 1.0, 1.0
)
"""Many meetings of all sorts, soon and fast. They show what a planner does not see."""
DUELS = Focus(
    {
        SLOWER: (0.4, 8.0, 1.3),
        ANGLE: (0.75, 0.2, 1.25),
        CONTEST: (0.7, 30.0, 1.3),
        CLOSING: (0.8, 10.0, 1.2),
    },
    0.3,
    0.7,
    1.3,
)
"""Two that both move, and want one place for long. They show where it has no margin."""
