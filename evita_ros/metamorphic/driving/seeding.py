"""The simulator derives a planner's seed from its vehicle's id, which a follow-up may change."""

import functools
import json
from collections.abc import Mapping
from dataclasses import replace

from evita_ros.config.settings import RunSettings
from evita_ros.core.plan import Plan
from evita_ros.core.scenario import Scenario
from evita_ros.core.settings import SensorSettings
from evita_ros.planners.calls import release
from evita_ros.planners.contract import Concurrent, Mission, Observation
from evita_ros.planners.loading import LoadedPlanner, load_planner
from evita_ros.planners.settings import Choice
from evita_ros.simulation.agents import mission_seed


def seeds_of(scenario: Scenario) -> dict[int, int]:
    return {i: mission_seed(scenario, i) for i in scenario.avs}


def with_seeds(settings: RunSettings, seeds: Mapping[int, int]) -> RunSettings:
    """Each planner keeps its name, options, senses and interpreter."""
    options = {
        choice.name: {
            **{
                key: value
                for key, value in choice.options.items()
                if key in SensorSettings.model_fields
            },
            "choice": json.dumps(choice),
            "seeds": dict(seeds),
        }
        for choice in settings.planners
    }
    planner = ",".join(f"{name}={__name__}:{Reseeded.__name__}" for name in options)
    changes = {"planner": planner, "planner_options": options, "planner_python": None}
    return settings.model_copy(update=changes)


@functools.cache
def _loaded(choice: str) -> LoadedPlanner:
    return load_planner(Choice(*json.loads(choice)))


class Reseeded(Concurrent):
    """Passes every call on to a planner, whose mission gets the vehicle's entry in `seeds`."""

    def __init__(self, choice: str, seeds: dict[int, int]) -> None:
        self._planner, self._seeds = _loaded(choice).new(), seeds

    def join(self, run: object) -> None:
        if isinstance(self._planner, Concurrent):
            self._planner.join(run)

    def reset(self, mission: Mission) -> None:
        self._planner.reset(replace(mission, seed=self._seeds[mission.start.id]))

    def observe(self, observation: Observation) -> None:
        if isinstance(self._planner, Concurrent):
            self._planner.observe(observation)

    def plan(self, observation: Observation) -> Plan:
        return self._planner.plan(observation)

    def close(self) -> None:
        release(self._planner)
