"""One planner is shown a finished run again, perhaps altered. Nothing moves by what it answers."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from evita_ros.core.road import ControlKind, RoadMap
from evita_ros.core.scenario import Scenario
from evita_ros.core.trace import Frame, Trace
from evita_ros.planners.contract import Observation
from evita_ros.simulation.agents import PlanFollower
from evita_ros.simulation.drivers import Drivers, PlannerError
from evita_ros.simulation.settings import SimulationSettings


class Showing(NamedTuple):
    """An observation for each step from 0. The plans are wanted from the step `since` on.

    The planner's map lacks the signs of the kind `without`.
    """

    observations: Sequence[Observation]
    since: int
    without: ControlKind | None = None


def replan(
    road: RoadMap,
    scenario: Scenario,
    drivers: Drivers,
    settings: SimulationSettings,
    showing: Showing,
) -> Trace:
    """Of the scenario's only AV. The frames have only plans, and end if the planner fails."""
    ((vehicle, av),) = scenario.avs.items()
    mission = PlanFollower(road, scenario, vehicle, av, drivers.planners[vehicle], settings).mission
    if showing.without:
        mission = replace(mission, road=_without_signs(road, showing.without))
    frames = []
    for seen in showing.observations:
        missions = {vehicle: mission} if av.start_step <= seen.step else {}
        try:
            plans = drivers.plans(seen.step, missions, {vehicle: seen})
        except PlannerError:
            break
        if seen.step >= showing.since:
            tasked = {i: plan.with_task() for i, plan in plans.items()}
            frames.append(Frame(step=seen.step, vehicles={}, plans=tasked))
    return Trace(frames=frames, drives=())


@functools.lru_cache(maxsize=2)
def _without_signs(road: RoadMap, kind: ControlKind) -> RoadMap:
    lanes = {
        i: replace(lane, stop_lines=tuple(line for line in lane.stop_lines if line.kind != kind))
        for i, lane in road.lanes.items()
    }
    return replace(road, lanes=lanes)
