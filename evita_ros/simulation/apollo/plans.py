"""A running instance's plans, step by step."""

from collections.abc import Mapping
from dataclasses import replace

import apollo_bridge as apollo
from apollo_bridge.drive.plans import PlanMessage, read_plan, resample_plan
from apollo_bridge.drive.timeline import Timeline
from apollo_bridge.schema.planning_pb import ADCTrajectory
from evita_ros.core.vehicle import VehicleState
from evita_ros.simulation.apollo.states import sighting_of


def plan_at(
    step: int,
    message: ADCTrajectory,
    time: float,
    shape: apollo.VehicleShape,
    perceived: Mapping[int, VehicleState],
) -> apollo.Plan:
    """`time` counts from step 0. `perceived` has the road users by their ids in perception."""
    return placed_plan(step, read_plan(message, time), shape, perceived)


def placed_plan(
    step: int,
    message: PlanMessage,
    shape: apollo.VehicleShape,
    perceived: Mapping[int, VehicleState],
) -> apollo.Plan:

    def identify(decision: apollo.Decision) -> apollo.Decision:
        is_real = decision.cause == "obstacle"
        user = perceived.get(int(decision.object_id)) if is_real else None
        if user is None:
            return decision
        kind = sighting_of(user).kind
        return replace(decision, track=user.id, cause="obstacle" if kind == "unknown" else kind)

    return resample_plan(message, step, Timeline(0.0, step + 1), shape, identify)
