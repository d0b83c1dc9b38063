"""The frequent messages, packed quickly.

Google's runtime is pure Python here, and too slow for them. So it writes each shape once, with
marks in place of the numbers, and the numbers are filled in later.
"""

import functools
import math
import struct

import numpy as np
from apollo_modules.modules.common_msgs.basic_msgs.header_pb2 import Header
from apollo_modules.modules.common_msgs.chassis_msgs.chassis_pb2 import Chassis
from apollo_modules.modules.common_msgs.localization_msgs.localization_pb2 import (
    LocalizationEstimate,
)
from apollo_modules.modules.common_msgs.planning_msgs.planning_pb2 import ADCTrajectory

TIME, X, Y, HEADING, CURVATURE, S, SPEED, ACCELERATION = range(8)
"""The columns of a trajectory, and the places in a state."""


class _Stencil:
    def __init__(self, build, count):
        marks = [math.pi * (i + 1) for i in range(count)]
        data = build(*marks).SerializeToString()
        self._blank = np.frombuffer(data, np.uint8)
        starts = [data.index(struct.pack("<d", mark)) for mark in marks]
        self._places = (np.array(starts)[:, None] + np.arange(8)).ravel()

    def fill(self, rows):
        numbers = np.ascontiguousarray(rows, "<f8").view(np.uint8)
        data = np.empty((len(numbers), len(self._blank)), np.uint8)
        data[:] = self._blank
        data[:, self._places] = numbers
        return data.tobytes()


def _point(time, x, y, heading, curvature, s, speed, acceleration):
    place = {"x": x, "y": y, "z": 0.0, "theta": heading, "kappa": curvature, "s": s}
    point = {"path_point": place, "v": speed, "a": acceleration, "relative_time": time}
    return ADCTrajectory(trajectory_point=[point])


def _pose(x, y, qz, qw, vx, vy, ax, ay, turning, heading, own_acceleration, own_turning):
    pose = {
        "position": {"x": x, "y": y, "z": 0.0},
        "orientation": {"qx": 0.0, "qy": 0.0, "qz": qz, "qw": qw},
        "linear_velocity": {"x": vx, "y": vy, "z": 0.0},
        "linear_acceleration": {"x": ax, "y": ay, "z": 0.0},
        "angular_velocity": {"x": 0.0, "y": 0.0, "z": turning},
        "heading": heading,
        "linear_acceleration_vrf": {"x": 0.0, "y": own_acceleration, "z": 0.0},
        "angular_velocity_vrf": {"x": 0.0, "y": 0.0, "z": own_turning},
    }
    return LocalizationEstimate(pose=pose)


_POINT, _POSE = _Stencil(_point, 8), _Stencil(_pose, 12)


def _varint(number):
    data = bytearray()
    while number > 127:
        data.append(number & 127 | 128)
        number >>= 7
    return bytes([*data, number])


@functools.cache
def _tag(message, name, wire_type):
    return _varint(message.DESCRIPTOR.fields_by_name[name].number << 3 | wire_type)


def blob(message, name, content):
    """A string, bytes or message field."""
    return _tag(message, name, 2) + _varint(len(content)) + content


def header(message, time, module, sequence):
    stamp = _tag(Header, "timestamp_sec", 1) + struct.pack("<d", time)
    count = _tag(Header, "sequence_num", 0) + _varint(sequence)
    return blob(message, "header", stamp + blob(Header, "module_name", module.encode()) + count)


def points(trajectory, now):
    """The `trajectory_point` fields of a plan whose header has the time `now`."""
    rows = trajectory.copy()
    rows[:, TIME] -= now
    return _POINT.fill(rows)


def pose(state, *stamp):
    _, x, y, heading, curvature, _, speed, acceleration = state
    cos, sin, half_yaw = math.cos(heading), math.sin(heading), (heading - math.pi / 2) / 2
    row = [x, y, math.sin(half_yaw), math.cos(half_yaw), speed * cos, speed * sin]
    row += [acceleration * cos, acceleration * sin, speed * curvature, heading]
    row += [acceleration, speed * curvature]
    return header(LocalizationEstimate, *stamp) + _POSE.fill([row])


@functools.cache
def _chassis_in(is_in_gear):
    return Chassis(
        engine_started=True,
        throttle_percentage=0.0,
        brake_percentage=0.0,
        driving_mode=Chassis.COMPLETE_AUTO_DRIVE,
        gear_location=Chassis.GEAR_DRIVE if is_in_gear else Chassis.GEAR_NEUTRAL,
    ).SerializeToString()


def chassis(state, is_in_gear, *stamp):
    speed = _tag(Chassis, "speed_mps", 5) + struct.pack("<f", state[SPEED])
    return _chassis_in(is_in_gear) + speed + header(Chassis, *stamp)
