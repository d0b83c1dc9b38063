"""A trace as Cyber records, one for each vehicle, with ten messages a second on each channel."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from protobuf import Message, Oneof

from apollo_bridge import ApolloDataError, RecordWriter, VehicleShape
from apollo_bridge.live import messages
from apollo_bridge.schema import channels, planning_pb, routing_pb
from apollo_bridge.schema.common_pb import Header, PathPoint, TrajectoryPoint
from evita_ros.core.plan import CRUISE, Decision, Plan
from evita_ros.core.road import RoadMap
from evita_ros.core.trace import Drive, Trace
from evita_ros.core.vehicle import STEP
from evita_ros.errors import SetupError
from evita_ros.simulation.apollo.states import sighting_of

# A trace has no date. These keep the scenarios of a campaign apart, and equal in every export.
_FIRST_TIME, _BETWEEN_SCENARIOS = 1_000_000_000, 4000  # s
_DATES = 1_999_993  # what 63 bits of nanoseconds hold; no round number, as shrunk ones begin at one
_PREFIXES = {"light": "TL_", "stop_sign": "SS_", "yield_sign": "YS_", "crosswalk": "CW_"}
_ACTIONS: dict[str, Any] = {
    "stop": planning_pb.ObjectStop,
    "follow": planning_pb.ObjectFollow,
    "yield": planning_pb.ObjectYield,
    "overtake": planning_pb.ObjectOvertake,
    "nudge": planning_pb.ObjectNudge,
}
_TASKS: dict[str, Any] = {
    "driving": Oneof("cruise", planning_pb.MainCruise()),
    "emergency_stop": Oneof("estop", planning_pb.MainEmergencyStop()),
    "no_route": Oneof("not_ready", planning_pb.MainNotReady()),
    "idle": Oneof("mission_complete", planning_pb.MainMissionComplete()),
}


def record_files(number: int, road: RoadMap, trace: Trace, shape: VehicleShape) -> dict[str, bytes]:
    files, start = {}, _FIRST_TIME + number % _DATES * _BETWEEN_SCENARIOS
    with tempfile.TemporaryDirectory() as folder:
        for drive in trace.drives:
            path, declared = Path(folder, f"av{drive.vehicle}.record.00000"), set()
            try:
                with RecordWriter(path) as writer:
                    for channel, step, message in _messages(road, trace, drive, shape, start):
                        if channel not in declared:
                            declared.add(channel)
                            writer.declare(channel, message.desc().type_name)
                        writer.write(channel, (10 * start + step) * 10**8, message.to_binary())
            except ApolloDataError as error:
                raise SetupError(str(error)) from error
            files[f"{number}/{path.name}"] = path.read_bytes()
    return files


def _messages(
    road: RoadMap, trace: Trace, drive: Drive, shape: VehicleShape, start: float
) -> Iterator[tuple[str, int, Message[Any]]]:
    lanes = [routing_pb.LaneSegment(id=_name(road, i)) for i in trace.routes.get(drive.vehicle, ())]
    way = routing_pb.RoadSegment(passage=[routing_pb.Passage(segment=lanes)])
    is_routed = False
    for frame in (frame for frame in trace.frames if drive.vehicle in frame.vehicles):
        step, own = frame.step, frame.vehicles[drive.vehicle]
        stamp = messages.header(start + step * STEP, step)
        seen = {one.id: sighting_of(one) for one in frame.seen_by(own.id)}
        colours = {_name(road, light): colour for light, colour in frame.lights.items()}
        plan = frame.plans.get(drive.vehicle)
        if not is_routed and not (plan and plan.status == "idle"):
            is_routed, header = True, messages.header(start + step * STEP, 0)
            response = routing_pb.RoutingResponse(header=header, road=[way])
            yield channels.ROUTING_RESPONSE, step, response
        yield channels.POSE, step, messages.pose(stamp, sighting_of(own), shape, own.curvature)
        yield channels.CHASSIS, step, messages.chassis(stamp, own.speed)
        yield channels.OBSTACLES, step, messages.obstacles(stamp, seen)
        yield channels.TRAFFIC_LIGHTS, step, messages.lights(stamp, colours)
        if plan and plan.status in _TASKS:
            # Until it sets off, Apollo is not ready. It has completed no mission.
            task = _TASKS[plan.status if is_routed else "no_route"]
            yield channels.PLANNING, step, _planning(stamp, step, plan, task, road, shape)
        elif drive.ending == "arrived" and step == drive.last_step:
            done = planning_pb.DecisionResult(
                main_decision=planning_pb.MainDecision(task=_TASKS["idle"])
            )
            yield channels.PLANNING, step, planning_pb.ADCTrajectory(header=stamp, decision=done)


def _planning(
    stamp: Header, step: int, plan: Plan, task: Any, road: RoadMap, shape: VehicleShape
) -> planning_pb.ADCTrajectory:
    points = []
    for time, x, y, heading, speed in np.transpose(plan.columns).tolist():
        axle_x, axle_y = messages.rear_axle(x, y, heading, shape)
        place = PathPoint(x=axle_x, y=axle_y, theta=heading)
        points.append(TrajectoryPoint(path_point=place, v=speed, relative_time=time - step * STEP))
    decision = planning_pb.DecisionResult(
        main_decision=planning_pb.MainDecision(task=task),
        object_decision=planning_pb.ObjectDecisions(
            decision=[_decision(each, road) for each in plan.decisions if each != CRUISE]
        ),
    )
    return planning_pb.ADCTrajectory(header=stamp, trajectory_point=points, decision=decision)


def _decision(decision: Decision, road: RoadMap) -> planning_pb.ObjectDecision:
    prefix = _PREFIXES.get(decision.kind)
    tag: Any = Oneof(decision.action, _ACTIONS[decision.action]())
    return planning_pb.ObjectDecision(
        id=prefix + _name(road, decision.id) if prefix else str(decision.id),
        object_decision=[planning_pb.ObjectDecisionType(object_tag=tag)],
    )


def _name(road: RoadMap, element: int | str) -> str:
    return element if isinstance(element, str) else road.source_ids.get(element, str(element))
