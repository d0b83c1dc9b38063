"""Planning messages, resampled onto the drive's steps."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from apollo_bridge.drive import decisions
from apollo_bridge.drive.model import Decision, Plan, Side, VehicleShape
from apollo_bridge.drive.timeline import Timeline, unit_vectors, wrap
from apollo_bridge.schema import planning_pb
from apollo_bridge.schema.routing_pb import ChangeLaneType
from apollo_bridge.units import MAX_COORDINATE, STEP, Floats

_MAX_HORIZON = 120.0  # s: Apollo plans 8 s ahead, so a later point is damage
_LIMITS = np.array([_MAX_HORIZON, *[MAX_COORDINATE] * 4])
_SIDES: dict[ChangeLaneType, Side] = {ChangeLaneType.LEFT: "left", ChangeLaneType.RIGHT: "right"}


@dataclass(frozen=True, eq=False)
class PlanMessage:
    time: float
    points: Floats  # rows of relative time, x and y of the rear axle, heading, speed
    outline: Plan  # everything but the step and the arrays


def read_plan(message: planning_pb.ADCTrajectory, time: float) -> PlanMessage:
    rows = (
        (point.relative_time, place.x, place.y, place.theta, point.v)
        for point in message.trajectory_point
        if (place := point.path_point) is not None
    )
    points = np.fromiter(chain.from_iterable(rows), np.float64).reshape(-1, 5)
    if not (is_sound := abs(points) < _LIMITS).all():
        points = points[is_sound.all(axis=1)]
    if not (points[1:, 0] > points[:-1, 0]).all():
        points = points[np.unique(points[:, 0], return_index=True)[1]]

    result = message.decision or planning_pb.DecisionResult()
    task = result.main_decision.task if result.main_decision else None
    main = task.value if task else None
    outline = Plan.outline(
        task=task.field if task else "unknown",
        main_stop=decisions.main_stop(main) if isinstance(main, planning_pb.MainStop) else None,
        decisions=decisions.object_decisions(result),
        lane_change=_SIDES.get(main.change_lane_type)
        if isinstance(main, planning_pb.MainCruise | planning_pb.MainStop)
        else None,
        is_estop=isinstance(main, planning_pb.MainEmergencyStop)
        or bool(message.estop and message.estop.is_estop),
        is_replan=message.is_replan,
    )
    return PlanMessage(time, points, outline)


def resample_plans(
    messages: Iterable[PlanMessage],
    timeline: Timeline,
    vehicle: VehicleShape,
    identify: Callable[[Decision], Decision],
) -> tuple[Plan, ...]:
    """The last plan of each step, by header time."""
    in_order = sorted(messages, key=lambda message: message.time)
    last_of_step = {timeline.step_at(message.time): message for message in in_order}
    return tuple(
        resample_plan(message, step, timeline, vehicle, identify)
        for step, message in last_of_step.items()
        if 0 <= step < timeline.num_steps
    )


def resample_plan(
    message: PlanMessage,
    step: int,
    timeline: Timeline,
    vehicle: VehicleShape,
    identify: Callable[[Decision], Decision],
) -> Plan:
    outline = message.outline
    steps, centres, headings, speeds = (
        outline.steps,
        outline.positions,
        outline.headings,
        outline.speeds,
    )
    if len(message.points):
        relative_times, x, y, headings, speeds = message.points.T
        times = relative_times + (message.time - timeline.start)
        steps = timeline.steps_within(max(times[0], step * STEP), times[-1])
        if headings.max() - headings.min() > np.pi:
            headings = np.unwrap(headings)
        grid = steps * STEP
        x, y, headings, speeds = (np.interp(grid, times, each) for each in (x, y, headings, speeds))
        centres = np.column_stack([x, y]) + vehicle.centre_offset * unit_vectors(headings)
    return replace(
        outline,
        step=step,
        main_stop=outline.main_stop and identify(outline.main_stop),
        decisions=tuple(map(identify, outline.decisions)),
        steps=steps,
        positions=centres,
        headings=wrap(headings),
        speeds=speeds,
    )
