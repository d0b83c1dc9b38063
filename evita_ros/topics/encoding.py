"""The model as messages. `New` makes them, so that rclpy's classes and rosbags' both serve."""

import json
import math
from array import array
from collections.abc import Iterable, Mapping
from typing import Any, Protocol

import numpy as np

from evita_ros.core.outcome import Finding, Interaction
from evita_ros.core.plan import Decision, Plan
from evita_ros.core.signals import Colour
from evita_ros.core.trace import Drive
from evita_ros.core.vehicle import VehicleState
from evita_ros.topics.facts import MapData, ScenarioInfo
from evita_ros.topics.table import (
    FINDINGS,
    INTERACTIONS,
    MAP,
    ODOMETRY,
    SCENARIO,
    TRAFFIC_LIGHTS,
)

FRAME = "map"
_END_OF_TIME = 2**31 * 10**9 - 1  # ns; a Time's seconds have 32 bits
_NO_COVARIANCE = np.zeros(36)


class New(Protocol):
    """Makes a message from all its fields. A sequence of numbers is an `array.array`."""

    def __call__(self, type_name: str, /, **fields: Any) -> Any: ...


def time_message(new: New, stamp: int) -> Any:
    seconds, nanoseconds = divmod(min(stamp, _END_OF_TIME), 10**9)
    return new("builtin_interfaces/msg/Time", sec=seconds, nanosec=nanoseconds)


def header(new: New, stamp: int) -> Any:
    return new("std_msgs/msg/Header", stamp=time_message(new, stamp), frame_id=FRAME)


def placing(new: New, info: ScenarioInfo, step: int) -> dict[str, Any]:
    """The three fields with which our messages begin."""
    return {"header": header(new, info.stamp(step)), "scenario": info.number, "step": step}


def map_message(new: New, file: MapData, stamp: int) -> Any:
    return new(
        MAP.type,
        header=header(new, stamp),
        name=file.name,
        format=file.suffix,
        sha256=file.sha256,
        data=array("B", file.data),
    )


def scenario_message(
    new: New,
    info: ScenarioInfo,
    last_step: int | None = None,
    drives: Iterable[Drive] = (),
    error: str = "",
) -> Any:
    """The start, or with `last_step` the end."""
    driven = {drive.vehicle: drive for drive in drives}
    vehicles = []
    for i, member in info.vehicles.items():
        drive = driven.get(i)
        vehicles.append(
            new(
                "evita_ros/msg/ScenarioVehicle",
                id=i,
                perception_id=member.perception_id,
                length=float(member.length),
                width=float(member.width),
                route=array("q", member.route),
                ending=drive.ending if drive else "",
                last_step=drive.last_step if drive else 0,
                distance=float(drive.distance) if drive else 0.0,
                clamped_steps=int(drive.clamped_steps) if drive else 0,
            )
        )
    return new(
        SCENARIO.type,
        **placing(new, info, last_step or 0),
        run=info.run,
        start=time_message(new, info.start),
        has_ended=last_step is not None,
        error=error,
        has_world=info.has_world,
        map_sha256=info.map_sha256,
        settings_json=json.dumps(dict(info.settings)),
        vehicles=vehicles,
    )


def road_user(new: New, state: VehicleState) -> Any:
    return new(
        "evita_ros/msg/RoadUser",
        id=int(state.id),
        kind=state.kind,
        x=float(state.x),
        y=float(state.y),
        heading=float(state.heading),
        speed=float(state.speed),
        acceleration=float(state.acceleration),
        curvature=float(state.curvature),
        length=float(state.length),
        width=float(state.width),
    )


def lights(new: New, colours: Mapping[int, Colour]) -> list[Any]:
    return [new("evita_ros/msg/Light", id=i, colour=colour) for i, colour in colours.items()]


def traffic_lights_message(new: New, world: Any, vehicle: int) -> Any:
    """What a World message shows to one of its vehicles."""
    return new(
        TRAFFIC_LIGHTS.type,
        header=world.header,
        scenario=world.scenario,
        step=world.step,
        vehicle=vehicle,
        lights=world.lights,
    )


def _id_and_name(element: int | str) -> tuple[int, str]:
    return (0, element) if isinstance(element, str) else (int(element), "")


def _decision(new: New, decision: Decision) -> Any:
    number, name = _id_and_name(decision.id)
    return new(
        "evita_ros/msg/Decision", action=decision.action, kind=decision.kind, id=number, name=name
    )


def decision_fields(new: New, plan: Plan | None) -> dict[str, Any]:
    """The fields that Plan and Decisions share."""
    if plan is None:
        return {"status": "idle", "decisions": []}
    return {"status": plan.status, "decisions": [_decision(new, d) for d in plan.decisions]}


def state_fields(plan: Plan | None) -> dict[str, Any]:
    """What a Plan message takes from a plan besides its `decision_fields`."""
    names = ("times", "x", "y", "heading", "speed")
    arrays = {name: array("d", getattr(plan, name).tobytes() if plan else b"") for name in names}
    return {**arrays, "reason": plan.reason if plan else ""}


def odometry_message(new: New, state: VehicleState, stamp: int) -> Any:
    def geometry(name: str, **fields: Any) -> Any:
        return new(f"geometry_msgs/msg/{name}", **fields)

    half = state.heading / 2
    pose = geometry(
        "Pose",
        position=geometry("Point", x=float(state.x), y=float(state.y), z=float(state.z)),
        orientation=geometry("Quaternion", x=0.0, y=0.0, z=math.sin(half), w=math.cos(half)),
    )
    twist = geometry(
        "Twist",
        linear=geometry("Vector3", x=float(state.speed), y=0.0, z=0.0),
        angular=geometry("Vector3", x=0.0, y=0.0, z=float(state.speed * state.curvature)),
    )
    return new(
        ODOMETRY.type,
        header=header(new, stamp),
        child_frame_id=f"av{state.id}",
        pose=geometry("PoseWithCovariance", pose=pose, covariance=_NO_COVARIANCE),
        twist=geometry("TwistWithCovariance", twist=twist, covariance=_NO_COVARIANCE),
    )


def interaction_message(new: New, info: ScenarioInfo, found: Interaction) -> Any:
    number, name = _id_and_name(found.cause.id)
    return new(
        INTERACTIONS.type,
        **placing(new, info, found.step),
        vehicle=found.vehicle,
        cause_kind=found.cause.kind,
        cause_id=number,
        cause_name=name,
        cause_distance=math.nan if found.cause.distance is None else float(found.cause.distance),
        change=float(found.change),
        forward=float(found.forward),
        left=float(found.left),
        forward_bin=found.cell[0],
        left_bin=found.cell[1],
        direction=found.direction or "",
    )


def finding_message(new: New, info: ScenarioInfo, found: Finding) -> Any:
    impacts = [
        new(
            "evita_ros/msg/Impact",
            struck=impact.struck,
            point=impact.point,
            speed=float(impact.speed),
            angle=float(impact.angle),
            speed_bin=impact.speed_bin,
            angle_bin=impact.angle_bin,
        )
        for impact in filter(None, [found.impact])
    ]
    return new(
        FINDINGS.type,
        **placing(new, info, found.step),
        kind=found.kind,
        vehicles=array("q", found.vehicles),
        x=float(found.x),
        y=float(found.y),
        lane=array("q", [] if found.lane is None else [found.lane]),
        lane_name=found.lane_name or "",
        place=found.place,
        parties=array("q", found.parties),
        manoeuvres=list(found.manoeuvres),
        signature=found.signature,
        detail=found.detail,
        impact=impacts,
    )
