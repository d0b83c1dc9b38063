"""Generate scenarios from the outcomes of earlier ones. Nothing here knows a simulator."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from evita_ros.core.lazy import deferred

if TYPE_CHECKING:  # --help lists the searches, and must load none of this
    from evita_ros.core.road import RoadMap
    from evita_ros.search.contract import Algorithm
    from evita_ros.search.settings import SearchSettings

ALGORITHMS: dict[str, Callable[[RoadMap, SearchSettings], Algorithm]] = {
    "evita": deferred("evita_ros.search.evita:EvitaSearch"),
    "random": deferred("evita_ros.search.random_search:RandomSearch"),
    "doppeltest": deferred("evita_ros.search.doppeltest.search:DoppelTestSearch"),
    "guided": deferred("evita_ros.search.guided.search:GuidedSearch"),
}
DEFAULT_ALGORITHM = "guided"

ALGORITHM_DEFAULTS: dict[str, dict[str, object]] = {
    "doppeltest": {
        "crossover_probability": 0.8,
        "max_pedestrians": 5,
        "min_walk_speed": 1.25,
        "max_walk_speed": 3.0,
        "latest_walk_step": 300,
    },
}
"""The settings whose defaults an algorithm changes."""
WITH_PERMISSIVE_TURNS = frozenset({"guided"})
"""Apart from those, or the default search's would count as given, and a resume would refuse it."""
AT_ANY_SPEED = frozenset({"guided", "random"})
