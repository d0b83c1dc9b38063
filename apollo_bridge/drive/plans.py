"""Planning messages, resampled onto the drive's steps."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from apollo_bridge.drive import decisions
from apollo_bridge.drive.model import Decision, Plan, Side, VehicleShape
from apollo_bridge.drive.timeline import Timeline, unit_vectors, wrap
from apollo_bridge.schema import planning_pb
from apollo_bridge.schema.routing_pb import ChangeLaneType
from apollo_bridge.units import MAX_COORDINATE, STEP, Floats

_MAX_HORIZON = 120.0  # s: Apollo plans 8 s ahead, so a later point is damage
_SIDES: dict[ChangeLaneType, Side] = {ChangeLaneType.LEFT: "left", ChangeLaneType.RIGHT: "right"}


@dataclass(frozen=True, eq=False)
class PlanMessage:
    time: float
    points: Floats  # rows of relative time, x and y of the rear axle, heading, speed
    outline: Plan  # everything but the step and the arrays


def read_plan(message: planning_pb.ADCTrajectory, time: float) -> PlanMessage:
    points = np.array(
        [
            (point.relative_time, place.x, place.y, place.theta, point.v)
            for point in message.trajectory_point
            if (place := point.path_point)
        ]
    ).reshape(-1, 5)
    points = points[(abs(points) < MAX_COORDINATE).all(axis=1) & (abs(points[:, 0]) < _MAX_HORIZON)]
    _, in_order = np.unique(points[:, 0], return_index=True)

    result = message.decision or planning_pb.DecisionResult()
    task = result.main_decision.task if result.main_decision else None
    main = task.value if task else None
    outline = Plan(
        step=0,
        task=task.field if task else "unknown",
        main_stop=decisions.main_stop(main) if isinstance(main, planning_pb.MainStop) else None,
        decisions=decisions.object_decisions(result),
        lane_change=_SIDES.get(main.change_lane_type)
        if isinstance(main, planning_pb.MainCruise | planning_pb.MainStop)
        else None,
        is_estop=isinstance(main, planning_pb.MainEmergencyStop)
        or bool(message.estop and message.estop.is_estop),
        is_replan=message.is_replan,
        steps=np.empty(0, dtype=np.int64),
        positions=np.empty((0, 2)),
        headings=np.empty(0),
        speeds=np.empty(0),
    )
    return PlanMessage(time, points[in_order], outline)


def resample_plans(
    messages: Iterable[PlanMessage],
    timeline: Timeline,
    vehicle: VehicleShape,
    identify: Callable[[Decision], Decision],
) -> tuple[Plan, ...]:
    """The last plan of each step, by header time."""
    in_order = sorted(messages, key=lambda message: message.time)
    last_of_step = {timeline.step_at(message.time): message for message in in_order}
    plans = []
    for step, message in last_of_step.items():
        if 0 <= step < timeline.num_steps:
            outline = message.outline
            plan = replace(
                outline,
                step=step,
                main_stop=outline.main_stop and identify(outline.main_stop),
                decisions=tuple(map(identify, outline.decisions)),
            )
            plans.append(_with_points(plan, message, timeline, vehicle))
    return tuple(plans)


def _with_points(
    plan: Plan, message: PlanMessage, timeline: Timeline, vehicle: VehicleShape
) -> Plan:
    if not len(message.points):
        return plan
    relative_times, x, y, headings, speeds = message.points.T
    times = relative_times + (message.time - timeline.start)
    steps = timeline.steps_within(max(times[0], plan.step * STEP), times[-1])
    x, y, headings, speeds = (
        np.interp(steps * STEP, times, column) for column in (x, y, np.unwrap(headings), speeds)
    )
    centres = np.column_stack([x, y]) + vehicle.centre_offset * unit_vectors(headings)
    return replace(plan, steps=steps, positions=centres, headings=wrap(headings), speeds=speeds)
