"""The topics of Autoware that are read, under all the names and types that they have had."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from evita_ros.topics.autoware import layouts


@dataclass(frozen=True, slots=True, eq=False)
class Role:
    """`names` has the best first; a `*` stands for a module. `readers` are by type."""

    names: tuple[str, ...]
    readers: dict[str, Callable[[bytes], Any]]

    @property
    def name(self) -> str:
        return self.names[0]


def _alike(
    name: str, read: Callable[[bytes], Any], *packages: str
) -> dict[str, Callable[[bytes], Any]]:
    return {f"{package}_msgs/msg/{name}": read for package in packages}


POSE = Role(("/localization/kinematic_state",), _alike("Odometry", layouts.odometry, "nav"))
TRAJECTORY = Role(
    ("/planning/trajectory", "/planning/scenario_planning/trajectory"),
    _alike("Trajectory", layouts.trajectory, "autoware_planning", "autoware_auto_planning"),
)
FACTORS = Role(
    ("/planning/planning_factors/*",),
    _alike("PlanningFactorArray", layouts.factors, "autoware_internal_planning"),
)
OBJECTS = Role(
    ("/perception/object_recognition/objects",),
    _alike("PredictedObjects", layouts.objects, "autoware_perception", "autoware_auto_perception"),
)
LIGHTS = Role(
    ("/perception/traffic_light_recognition/traffic_signals",),
    _alike("TrafficLightGroupArray", layouts.light_groups, "autoware_perception")
    | _alike("TrafficSignalArray", layouts.light_groups, "autoware_perception")
    | _alike("TrafficSignalArray", layouts.light_heads, "autoware_auto_perception"),
)
ROUTE = Role(
    ("/planning/route", "/planning/mission_planning/route"),
    _alike("LaneletRoute", layouts.lanelet_route, "autoware_planning")
    | _alike("HADMapRoute", layouts.had_map_route, "autoware_auto_planning"),
)
ROUTE_STATE = Role(
    ("/planning/route_state", "/planning/mission_planning/state"),
    _alike(
        "RouteState",
        layouts.state,
        "autoware_planning",
        "autoware_internal_planning",
        "tier4_planning",
    ),
)
OPERATION_MODE = Role(
    ("/system/operation_mode/state", "/api/operation_mode/state"),
    _alike("OperationModeState", layouts.operation_mode, "autoware_adapi_v1"),
)
CONTROL_MODE = Role(
    ("/vehicle/status/control_mode",),
    _alike("ControlModeReport", layouts.control_mode, "autoware_vehicle", "autoware_auto_vehicle"),
)
MRM_STATE = Role(
    ("/system/fail_safe/mrm_state", "/api/fail_safe/mrm_state"),
    _alike("MrmState", layouts.mrm_state, "autoware_adapi_v1"),
)
ROLES = (
    POSE,
    TRAJECTORY,
    FACTORS,
    OBJECTS,
    LIGHTS,
    ROUTE,
    ROUTE_STATE,
    OPERATION_MODE,
    CONTROL_MODE,
    MRM_STATE,
)
_BY_NAME = {name: (role, rank) for role in ROLES for rank, name in enumerate(role.names)}


class Source(NamedTuple):
    """One topic of one car. `rank` is its place among the role's names."""

    name: str
    type_name: str
    role: Role
    rank: int

    @property
    def is_readable(self) -> bool:
        return self.type_name in self.role.readers


def source_of(name: str, type_name: str, namespace: str = "") -> Source | None:
    """None unless it is a topic that is read, of the car in that namespace."""
    if not name.startswith(f"{namespace}/"):
        return None
    plain = name.removeprefix(namespace)
    found = _BY_NAME.get(plain) or _BY_NAME.get(f"{plain.rpartition('/')[0]}/*")
    return Source(name, type_name, *found) if found else None


def namespace_of(name: str) -> str | None:
    """Of the car whose pose a topic is. It is empty for a graph that has one car."""
    return name.removesuffix(POSE.name) if name.endswith(POSE.name) else None
