"""Whether a simulated scenario is inside an ODD."""

import math

from evita_ros.core.road import RoadMap
from evita_ros.core.scenario import Scenario
from evita_ros.search.domain import Domain
from evita_ros.simulation.settings import SimulationSettings
from evita_ros.suites.odd import Membership, Odd
from evita_ros.suites.values import Conditions, Span


def membership_of(
    road: RoadMap, scenario: Scenario, settings: SimulationSettings, odd: Odd, declared: Conditions
) -> Membership:
    """`declared` stands in for what is neither measured nor simulated."""
    known = {**declared, "visibility": _visibility(settings)}
    return Domain(road, odd).judge(scenario, settings.lane_change_room, known)


def _visibility(settings: SimulationSettings) -> Span:
    """With none set, the air is clear for at least as far as the vehicles see."""
    if settings.visibility is None:
        return Span(settings.sensing_range, math.inf)
    return Span(settings.visibility, settings.visibility)
