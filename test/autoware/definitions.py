"""Autoware's types for rosbags, which writes the messages that our own decoder must read.

Only the fields are here. test_layouts.py holds their hashes against those of Autoware's own files.
"""

import functools

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

_HEADER, _STAMP = "std_msgs/Header header", "builtin_interfaces/Time stamp"
_POSE, _UUID = "geometry_msgs/Pose", "unique_identifier_msgs/UUID"
_LAMP = "uint8 color; uint8 shape; uint8 status; float32 confidence"
_POINT = (
    f"builtin_interfaces/Duration time_from_start; {_POSE} pose; "
    "float32 longitudinal_velocity_mps; float32 lateral_velocity_mps; float32 acceleration_mps2; "
    "float32 heading_rate_rps; float32 front_wheel_angle_rad; float32 rear_wheel_angle_rad"
)
_ENDS = f"{_HEADER}; {_POSE} start_pose; {_POSE} goal_pose"
_GROUP = "int64 traffic_light_group_id; TrafficLightElement[] elements"


def _objects(bound):
    return {
        "PredictedObjects": f"{_HEADER}; PredictedObject[] objects",
        "PredictedObject": f"{_UUID} object_id; float32 existence_probability; "
        "ObjectClassification[] classification; PredictedObjectKinematics kinematics; Shape shape",
        "ObjectClassification": "uint8 label; float32 probability",
        "PredictedObjectKinematics": f"{_POSE}WithCovariance initial_pose_with_covariance; "
        "geometry_msgs/TwistWithCovariance initial_twist_with_covariance; "
        "geometry_msgs/AccelWithCovariance initial_acceleration_with_covariance; "
        f"PredictedPath[{bound}] predicted_paths",
        "PredictedPath": f"{_POSE}[{bound}] path; builtin_interfaces/Duration time_step; "
        "float32 confidence",
        "Shape": "uint8 type; geometry_msgs/Polygon footprint; geometry_msgs/Vector3 dimensions",
    }


_PACKAGES = {
    "autoware_planning_msgs": {
        "Trajectory": f"{_HEADER}; TrajectoryPoint[] points",
        "TrajectoryPoint": _POINT,
        "LaneletRoute": f"{_ENDS}; LaneletSegment[] segments; {_UUID} uuid; "
        "bool allow_modification",
        "LaneletSegment": "LaneletPrimitive preferred_primitive; LaneletPrimitive[] primitives",
        "LaneletPrimitive": "int64 id; string primitive_type",
        "RouteState": f"{_STAMP}; uint8 state",
    },
    "autoware_perception_msgs": {
        **_objects(""),
        "TrafficLightGroupArray": f"{_STAMP}; TrafficLightGroup[] traffic_light_groups",
        "TrafficLightGroup": f"{_GROUP}; PredictedTrafficLightState[] predictions",
        "TrafficLightElement": _LAMP,
        "PredictedTrafficLightState": "builtin_interfaces/Time predicted_stamp; "
        "TrafficLightElement[] simultaneous_elements; float32 reliability; "
        "string information_source",
        "TrafficSignalArray": f"{_STAMP}; TrafficSignal[] signals",
        "TrafficSignal": "int64 traffic_signal_id; TrafficSignalElement[] elements",
        "TrafficSignalElement": _LAMP,
    },
    "autoware_internal_planning_msgs": {
        "RouteState": f"{_STAMP}; uint8 state",
        "PlanningFactorArray": f"{_HEADER}; PlanningFactor[] factors",
        "PlanningFactor": "string module; bool is_driving_forward; ControlPoint[] control_points; "
        "uint16 behavior; string detail; SafetyFactorArray safety_factors",
        "ControlPoint": f"{_POSE} pose; float32 velocity; float32 shift_length; float32 distance",
        "SafetyFactorArray": f"{_HEADER}; SafetyFactor[] factors; bool is_safe; string detail",
        "SafetyFactor": f"uint16 type; {_UUID} object_id; "
        "autoware_perception_msgs/PredictedPath predicted_path; float32 ttc_begin; "
        "float32 ttc_end; geometry_msgs/Point[] points; bool is_safe",
    },
    "autoware_adapi_v1_msgs": {
        "MrmState": f"{_STAMP}; uint16 state; uint16 behavior",
        "OperationModeState": f"{_STAMP}; uint8 mode; bool is_autoware_control_enabled; "
        "bool is_in_transition; bool is_stop_mode_available; bool is_autonomous_mode_available; "
        "bool is_local_mode_available; bool is_remote_mode_available",
    },
    "autoware_vehicle_msgs": {"ControlModeReport": f"{_STAMP}; uint8 mode"},
    "autoware_auto_vehicle_msgs": {"ControlModeReport": f"{_STAMP}; uint8 mode"},
    "tier4_planning_msgs": {"RouteState": f"{_STAMP}; uint8 state"},
    "autoware_auto_planning_msgs": {
        "Trajectory": f"{_HEADER}; TrajectoryPoint[<=10000] points",
        "TrajectoryPoint": _POINT,
        "HADMapRoute": f"{_ENDS}; autoware_auto_mapping_msgs/HADMapSegment[] segments",
    },
    "autoware_auto_mapping_msgs": {
        "HADMapSegment": "MapPrimitive[] primitives; int64 preferred_primitive_id",
        "MapPrimitive": "int64 id; string primitive_type",
    },
    "autoware_auto_perception_msgs": {
        **_objects("<=100"),
        "TrafficSignalArray": f"{_HEADER}; TrafficSignal[] signals",
        "TrafficSignal": "int32 map_primitive_id; TrafficLight[<=10] lights",
        "TrafficLight": _LAMP,
    },
}


@functools.cache
def store():
    known, types = get_typestore(Stores.ROS2_JAZZY), {}
    for package, messages in _PACKAGES.items():
        for name, fields in messages.items():
            types |= get_types_from_msg(fields.replace("; ", "\n"), f"{package}/msg/{name}")
    known.register(types)
    return known


def message(type_name, fields=None):
    """From nested dicts and lists, as `ros2 topic pub` takes them. What is left out is zero."""
    fields = dict(fields or {})
    _, members = store().fielddefs[type_name]
    values = {name: _value(kind, fields.pop(name, None)) for name, kind in members}
    assert not fields, f"{type_name} has no {list(fields)}"
    return store().types[type_name](**values)


def _value(kind, given):
    node, detail = kind
    if node == Nodetype.NAME:
        return _zero(detail) if given is None else message(detail, given)
    if node == Nodetype.BASE:
        return given if given is not None else "" if detail[0] == "string" else 0
    element, size = detail
    if element[0] == Nodetype.BASE:
        return np.array([0] * size if given is None else given, element[1][0])
    return [_value(element, one) for one in given or ()]


_zero = functools.cache(message)


def serialized(type_name, fields, **options):
    return bytes(store().serialize_cdr(message(type_name, fields), type_name, **options))
