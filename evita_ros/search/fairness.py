"""The rules of validity, for scenarios that no search has made."""

from collections.abc import Callable

from evita_ros.core.road import RoadMap
from evita_ros.core.scenario import FASTEST_START, Scenario
from evita_ros.search.settings import SearchSettings
from evita_ros.search.shapes import av_gene
from evita_ros.search.traffic.rules import TrafficRules
from evita_ros.search.validity import Rule, Validator


def fairness_of(road: RoadMap, settings: SearchSettings) -> Callable[[Scenario], dict[int, Rule]]:
    """Gives each road user's broken rule."""
    # These bounds shape a search, but make no start unfair.
    lenient = {"min_speed": 0.0, "max_speed": FASTEST_START, "min_goal_distance": 0.0}
    # A person who parks a car in the way means it.
    lenient["block_lanes"] = settings.block_lanes or not settings.max_parked
    settings = settings.model_copy(update=lenient)
    validator = Validator(road, settings)
    traffic = TrafficRules(road, settings, validator)

    def broken_rules(scenario: Scenario) -> dict[int, Rule]:
        vehicles = list(scenario.avs)
        avs = [av_gene(scenario.agents[i]) for i in vehicles]
        broken = {vehicles[i]: rule for i, rule in validator.faults(avs)}
        if not validator.domain.allows_scenario(scenario, settings.lane_change_room):
            broken[vehicles[0]] = Rule.OUTSIDE_ODD
        return broken | traffic.faults(scenario)

    return broken_rules
