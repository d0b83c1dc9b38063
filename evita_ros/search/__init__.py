"""Generate scenarios from the outcomes of earlier ones. Nothing here knows a simulator."""

from collections.abc import Callable

from evita_ros.model.road import RoadMap
from evita_ros.search.contract import Algorithm
from evita_ros.search.nsga2 import EvitaSearch
from evita_ros.search.settings import SearchSettings

ALGORITHMS: dict[str, Callable[[RoadMap, SearchSettings], Algorithm]] = {"evita": EvitaSearch}
