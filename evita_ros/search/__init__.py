"""Generate scenarios from the outcomes of earlier ones. Nothing here knows a simulator."""

from collections.abc import Callable

from evita_ros.core.road import RoadMap
from evita_ros.search.contract import Algorithm
from evita_ros.search.doppeltest.search import DoppelTestSearch
from evita_ros.search.evita import EvitaSearch
from evita_ros.search.guided.search import GuidedSearch
from evita_ros.search.random_search import RandomSearch
from evita_ros.search.settings import SearchSettings

ALGORITHMS: dict[str, Callable[[RoadMap, SearchSettings], Algorithm]] = {
    "evita": EvitaSearch,
    "random": RandomSearch,
    "doppeltest": DoppelTestSearch,
    "guided": GuidedSearch,
}

ALGORITHM_DEFAULTS: dict[str, dict[str, object]] = {
    "doppeltest": {
        "crossover_probability": 0.8,
        "max_pedestrians": 5,
        "min_walk_speed": 1.25,
        "max_walk_speed": 3.0,
        "latest_walk_step": 300,
    }
}
"""The settings whose defaults an algorithm changes."""
