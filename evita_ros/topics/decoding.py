"""Messages as the model, from rclpy's classes or rosbags'. Nonsense raises ValueError."""

import json
import math
from collections.abc import Iterable
from typing import Any, get_args

from evita_ros.core.outcome import Cause, Finding, Impact, Interaction
from evita_ros.core.plan import Decision, Plan, PlanStatus
from evita_ros.core.signals import Colour
from evita_ros.core.trace import Drive
from evita_ros.core.vehicle import STANDING, UserKind, VehicleState
from evita_ros.topics.facts import MapData, Member, ScenarioInfo

MOST_HEARD_VEHICLES = 256
MOST_PERCEIVED = 5000  # road users in one message
_USER_KINDS, _COLOURS, _STATUSES = map(get_args, (UserKind, Colour, PlanStatus))
_LONGEST_PLAN = 600.0  # s; comparing two plans takes time in proportion
_LARGEST = 1e9  # of any number in a state, in SI units


def nanoseconds(time: Any) -> int:
    return int(time.sec) * 10**9 + int(time.nanosec)


def check_vehicles(count: int) -> None:
    if count > MOST_HEARD_VEHICLES:
        raise ValueError(f"a scenario has more than the limit of {MOST_HEARD_VEHICLES} vehicles")


def check_perceived(count: int) -> None:
    if count > MOST_PERCEIVED:
        raise ValueError(f"it has {count:,} road users; the limit is {MOST_PERCEIVED:,}")


def map_of(message: Any) -> MapData:
    return MapData(name=message.name, suffix=message.format, data=bytes(message.data))


def info_of(message: Any) -> ScenarioInfo:
    try:
        settings = json.loads(message.settings_json or "{}")
    except RecursionError:
        settings = None
    if not isinstance(settings, dict):
        raise ValueError("a scenario's settings must be a JSON object")
    check_vehicles(len(message.vehicles))
    return ScenarioInfo(
        number=message.scenario,
        start=nanoseconds(message.start),
        run=message.run or "unnamed",
        has_world=message.has_world,
        map_sha256=message.map_sha256,
        settings=settings,
        vehicles={
            each.id: Member(
                each.length, each.width, tuple(map(int, each.route)), each.perception_id
            )
            for each in message.vehicles
        },
    )


def drives_of(message: Any) -> tuple[Drive, ...]:
    return tuple(
        Drive(
            vehicle=each.id,
            ending=each.ending,
            last_step=each.last_step,
            distance=each.distance,
            clamped_steps=each.clamped_steps,
        )
        for each in message.vehicles
        if each.ending
    )


def _checked(state: VehicleState) -> VehicleState:
    numbers = (*state.box, state.speed, state.acceleration, state.curvature)
    if not sum(map(abs, numbers)) < _LARGEST or min(state.length, state.width) < 0:
        raise ValueError("a road user's numbers must be finite, and its size not negative")
    return state


def state_of(user: Any) -> VehicleState:
    state = VehicleState(
        id=user.id,
        kind=user.kind if user.kind in _USER_KINDS else "obstacle",
        x=user.x,
        y=user.y,
        heading=user.heading,
        speed=user.speed,
        acceleration=user.acceleration,
        curvature=user.curvature,
        length=user.length,
        width=user.width,
    )
    return _checked(state)


def state_from_odometry(message: Any, vehicle: int, seconds_later: float) -> VehicleState:
    """Where the vehicle is a moment after the message's stamp. It has no size."""
    pose, twist = message.pose.pose, message.twist.twist
    q, speed, turning = pose.orientation, twist.linear.x, twist.angular.z
    heading = math.atan2(2 * (q.w * q.z + q.x * q.y), 1 - 2 * (q.y * q.y + q.z * q.z))
    state = VehicleState(
        id=vehicle,
        x=pose.position.x + seconds_later * speed * math.cos(heading),
        y=pose.position.y + seconds_later * speed * math.sin(heading),
        heading=heading + seconds_later * turning,
        speed=speed,
        curvature=turning / speed if abs(speed) >= STANDING else 0.0,
        length=0.0,
        width=0.0,
    )
    return _checked(state)


def colours_of(lights: Iterable[Any]) -> dict[int, Colour]:
    return {light.id: light.colour for light in lights if light.colour in _COLOURS}


def plan_of(message: Any) -> Plan | None:
    """None if the vehicle says that it made no plan."""
    if not len(message.times):
        return None
    plan = Plan(
        times=message.times,
        x=message.x,
        y=message.y,
        heading=message.heading,
        speed=message.speed,
        decisions=tuple(Decision(d.action, d.kind, d.name or d.id) for d in message.decisions),
        status=message.status if message.status in _STATUSES else "driving",
        reason=getattr(message, "reason", ""),  # an older bag has none
    )
    if plan.times[-1] - plan.times[0] > _LONGEST_PLAN:
        raise ValueError(f"a plan must not span more than {_LONGEST_PLAN:.0f} s")
    return plan


def interaction_of(message: Any) -> Interaction:
    distance = message.cause_distance
    return Interaction(
        vehicle=message.vehicle,
        step=message.step,
        cause=Cause(
            kind=message.cause_kind,
            id=message.cause_name or message.cause_id,
            distance=None if math.isnan(distance) else distance,
        ),
        change=message.change,
        forward=message.forward,
        left=message.left,
        cell=(message.forward_bin, message.left_bin),
    )


def finding_of(message: Any) -> Finding:
    impacts = (
        Impact(
            struck=each.struck,
            point=each.point,
            speed=each.speed,
            angle=each.angle,
            speed_bin=each.speed_bin,
            angle_bin=each.angle_bin,
        )
        for each in message.impact
    )
    return Finding(
        kind=message.kind,
        step=message.step,
        vehicles=tuple(map(int, message.vehicles)),
        x=message.x,
        y=message.y,
        lane=next(map(int, message.lane), None),
        lane_name=message.lane_name or None,
        place=message.place,
        parties=tuple(map(int, message.parties)),
        manoeuvres=tuple(message.manoeuvres),
        detail=message.detail,
        impact=next(impacts, None),
    )
