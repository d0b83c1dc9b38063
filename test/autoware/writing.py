"""Stand-ins for Autoware's bags: our own runs, in its messages, and by its conventions."""

import contextlib
import math
import sqlite3
import uuid
from typing import NamedTuple

import numpy as np

from autoware.definitions import serialized
from evita_ros.core.geometry import arc_lengths
from evita_ros.core.plan import CRUISE
from evita_ros.logs.bags.entries import Channel
from evita_ros.logs.bags.writer import new_bag

EPOCH = 1_750_000_000
SIZE = {"vehicle_length": 4.89, "vehicle_width": 1.896}  # of Autoware's sample vehicle
REAR_OVERHANG = 1.1
AXLE = SIZE["vehicle_length"] / 2 - REAR_OVERHANG
RED, AMBER, GREEN = 1, 2, 3
CIRCLE, LEFT_ARROW, RIGHT_ARROW, UP_ARROW = 1, 2, 3, 4
UNSET, ROUTING, SET, ARRIVED = 2, 3, 4, 6
NONE, SLOW_DOWN, STOP, SHIFT_LEFT = 1, 2, 3, 4
_LABELS = {"obstacle": 0, "vehicle": 1, "truck": 2, "bus": 3, "motorcycle": 5, "bicycle": 6}
_LABELS["pedestrian"] = 7
_COLOURS = {"red": RED, "yellow": AMBER, "green": GREEN}
_MODULES = {"light": "traffic_light", "stop_sign": "stop_line", "crosswalk": "crosswalk"}
_ROUTE_STATES = {"idle": [UNSET], "no_route": [ROUTING, UNSET]}
_OBJECT_MODULES = {
    "stop": ("obstacle_stop", STOP),
    "follow": ("obstacle_cruise", NONE),
    "yield": ("obstacle_slow_down", SLOW_DOWN),
    "nudge": ("dynamic_obstacle_avoidance", SHIFT_LEFT),
}


class Said(NamedTuple):
    """`time` is when it was received, in seconds from EPOCH."""

    time: float
    topic: str
    type_name: str
    fields: dict

    @property
    def data(self):
        return serialized(self.type_name, self.fields)


def stamp(time):
    seconds, nanoseconds = divmod(round(time * 1e6) * 1000, 10**9)
    return {"sec": EPOCH + seconds, "nanosec": nanoseconds}


def header(time, frame="map"):
    return {"stamp": stamp(time), "frame_id": frame}


def pose(x, y=0.0, heading=0.0):
    turn = {"z": math.sin(heading / 2), "w": math.cos(heading / 2)}
    return {"position": {"x": x, "y": y}, "orientation": turn}


def uuid_of(number, seen_by=0):
    return uuid.uuid5(uuid.NAMESPACE_OID, f"{seen_by} {number}")


def _type(package, name, old=False):
    return f"autoware_{'auto_' * old}{package}_msgs/msg/{name}"


def odometry(time, x, y=0.0, heading=0.0, speed=0.0):
    fields = {
        "header": header(time),
        "child_frame_id": "base_link",
        "pose": {"pose": pose(x, y, heading)},
        "twist": {"twist": {"linear": {"x": speed}}},
    }
    return Said(time, "/localization/kinematic_state", "nav_msgs/msg/Odometry", fields)


def trajectory(time, rows, old=False):
    """Of x, y, heading and speed. Its times are nonsense."""
    points = [
        {"time_from_start": {"sec": i % 3}, "pose": pose(*row), "longitudinal_velocity_mps": speed}
        for i, (*row, speed) in enumerate(rows)
    ]
    topic = f"/planning/{'scenario_planning/' * old}trajectory"
    fields = {"header": header(time), "points": points}
    return Said(time + 0.06, topic, _type("planning", "Trajectory", old), fields)


def thing(number, x, y=0.0, heading=0.0, speed=0.0, label=1, size=(4.5, 1.8), **shape):
    """`number` may be a UUID."""
    path = {"path": [pose(x + i, y, heading) for i in range(3)], "confidence": 1.0}
    return {
        "object_id": {"uuid": list(uuid_of(number).bytes if type(number) is int else number.bytes)},
        "classification": [{"label": 0, "probability": 0.1}, {"label": label, "probability": 0.9}],
        "kinematics": {
            "initial_pose_with_covariance": {"pose": pose(x, y, heading)},
            "initial_twist_with_covariance": {"twist": {"linear": {"x": speed}}},
            "predicted_paths": [path, {}],
        },
        "shape": {"dimensions": {"x": size[0], "y": size[1], "z": 1.5}, **shape},
    }


def objects(time, *things, old=False, frame="map"):
    kind = _type("perception", "PredictedObjects", old)
    fields = {"header": header(time, frame), "objects": things}
    return Said(time + 0.02, "/perception/object_recognition/objects", kind, fields)


def lights(time, groups, release=2025):
    """Each group's lamps are colour, shape, and optionally status and confidence."""

    def lamps(its):
        rows = ((*one, *(2, 1.0)[len(one) - 2 :]) for one in its)
        if release == 2022:
            rows = ((colour, shape + 4, status + 14, sure) for colour, shape, status, sure in rows)
        return [dict(zip(("color", "shape", "status", "confidence"), r, strict=True)) for r in rows]

    kind, fields = _type("perception", "TrafficSignalArray", release == 2022), {}
    if release == 2022:
        signals = [{"map_primitive_id": i, "lights": lamps(its)} for i, its in groups.items()]
        fields = {"header": header(time, "camera"), "signals": signals}
    elif release == 2024:
        signals = [{"traffic_signal_id": i, "elements": lamps(its)} for i, its in groups.items()]
        fields = {"stamp": stamp(time), "signals": signals}
    else:
        kind, later = _type("perception", "TrafficLightGroupArray"), {"information_source": "V2I"}
        listed = [
            {"traffic_light_group_id": i, "elements": lamps(its), "predictions": [later] * (i % 2)}
            for i, its in groups.items()
        ]
        fields = {"stamp": stamp(time), "traffic_light_groups": listed}
    return Said(time + 0.01, "/perception/traffic_light_recognition/traffic_signals", kind, fields)


def factor(behaviour, place=(0.0,), unsafe=(), safe=()):
    """Among the UUIDs, None is a point of a cloud."""
    checks = [
        {
            "type": 2 if one else 1,
            "object_id": {"uuid": list(one.bytes) if one else None},
            "predicted_path": {"path": [pose(1.0)]},
            "points": [{"x": 1.0}],
            "is_safe": one in safe,
        }
        for one in (*safe, *unsafe)
    ]
    return {
        "behavior": behaviour,
        "control_points": [{"pose": pose(*place)}],
        "detail": "why",
        "safety_factors": {"factors": checks},
    }


def factors(time, module, *found):
    kind = _type("internal_planning", "PlanningFactorArray")
    fields = {"header": header(time), "factors": [{"module": module, **one} for one in found]}
    return Said(time + 0.04, f"/planning/planning_factors/{module}", kind, fields)


def route(time, lanelets, goal=(1e3,), release=2025):
    """It is latched, and was planned long before."""
    lanes = [{"id": i, "primitive_type": "lane"} for i in lanelets]
    kind = _type("planning", "LaneletRoute")
    segments = [{"preferred_primitive": one, "primitives": [{"id": 7}, one]} for one in lanes]
    if release == 2022:
        kind = _type("planning", "HADMapRoute", True)
        segments = [{"preferred_primitive_id": one["id"], "primitives": [one]} for one in lanes]
    fields = {"header": header(time - 900), "goal_pose": pose(*goal), "segments": segments}
    return Said(time, f"/planning/{'mission_planning/' * (release < 2025)}route", kind, fields)


def route_state(time, state, old=False):
    if old:
        kind = "tier4_planning_msgs/msg/RouteState"
        return Said(time, "/planning/mission_planning/state", kind, {"state": state})
    return Said(time, "/planning/route_state", _type("planning", "RouteState"), {"state": state})


def operation_mode(time, mode=2, has_control=True):
    fields = {"mode": mode, "is_autoware_control_enabled": has_control}
    kind = _type("adapi_v1", "OperationModeState")
    return Said(time, "/system/operation_mode/state", kind, fields)


def control_mode(time, mode=1, old=False):
    kind = _type("vehicle", "ControlModeReport", old)
    return Said(time, "/vehicle/status/control_mode", kind, {"stamp": stamp(time), "mode": mode})


def mrm_state(time, state=1):
    fields = {"stamp": stamp(time), "state": state, "behavior": state}
    return Said(time, "/system/fail_safe/mrm_state", _type("adapi_v1", "MrmState"), fields)


def in_order(messages):
    return sorted(messages, key=lambda one: one.time)


def write_bag(folder, messages, storage="mcap"):
    """Neither embeds definitions. In sqlite3 it is as Humble's, with no metadata.yaml."""
    messages = in_order(messages)
    types = {one.topic: one.type_name for one in messages}
    rows = [(one.topic, one.data, round(one.time * 1e9) + EPOCH * 10**9) for one in messages]
    if storage == "mcap":
        with new_bag(folder) as bag:
            for topic, kind in types.items():
                bag.add_channel(Channel(topic=topic, type_name=kind), is_latched=False)
            for row in rows:
                bag.write(*row)
        return folder
    folder.mkdir(parents=True)
    with contextlib.closing(sqlite3.connect(folder / f"{folder.name}_0.db3")) as database, database:
        database.execute("CREATE TABLE topics(id INTEGER PRIMARY KEY, name TEXT, type TEXT)")
        database.execute("CREATE TABLE messages(id INTEGER PRIMARY KEY, topic_id, data, timestamp)")
        database.executemany("INSERT INTO topics(name, type) VALUES (?, ?)", types.items())
        database.executemany(
            "INSERT INTO messages(topic_id, data, timestamp) SELECT id, ?2, ?3 FROM topics "
            "WHERE name = ?1",
            rows,
        )
    return folder


def _at_axle(x, y, heading, length):
    back = length / 2 - REAR_OVERHANG
    return x - back * np.cos(heading), y - back * np.sin(heading), heading


def _rows_of(plan, length):
    """As Autoware's, it begins 5 m behind, has no point twice, and goes on beyond a stop."""
    rows = np.column_stack([*_at_axle(plan.x, plan.y, plan.heading, length), plan.speed])
    rows = rows[np.diff(arc_lengths(np.ascontiguousarray(rows[:, :2])), append=np.inf) > 1e-3]

    def further(row, metres):
        return row + np.array([math.cos(row[2]), math.sin(row[2]), 0, 0]) * metres

    beyond = [further(rows[-1], 30.0)] if rows[-1, 3] < 1e-3 else []
    return np.array([further(rows[0], -5.0), *rows, *beyond]).tolist()


def _factors_of(time, plan, state, road):
    """Each module that has ever had a say is heard in each cycle."""
    found = {module: [] for module in (*_MODULES.values(), *dict(_OBJECT_MODULES.values()))}
    here = _at_axle(state.x, state.y, state.heading, state.length)
    for action, kind, number in (one for one in plan.decisions if one != CRUISE):
        if kind == "crosswalk":
            x, y = road.crosswalks[number].ends.mean(axis=0)
            found["crosswalk"].append(factor(STOP, (x, y, state.heading)))
        elif kind in _MODULES:
            places = (line.position for line in road.stop_lines if line.id == number)
            lane, s = next((road.lanes[place.lane], place.s) for place in places)
            (x, y), heading = lane.point_at(s), lane.heading_at(s)
            back = state.length - REAR_OVERHANG + 0.5
            place = x - back * math.cos(heading), y - back * math.sin(heading), heading
            found[_MODULES[kind]].append(factor(STOP, place))
        elif kind in _LABELS and action in _OBJECT_MODULES:
            module, behaviour = _OBJECT_MODULES[action]
            named = [uuid_of(number, state.id)] * (module != "obstacle_cruise")
            found[module].append(factor(behaviour, here, named))
    return [factors(time, module, *its) for module, its in found.items()]


def messages_of(trace, vehicle, road, release=2025):
    """What one vehicle's Autoware would say, if it saw all. 2024's has no planning factors."""
    old = release < 2025
    frames = [frame for frame in trace.frames if vehicle in frame.vehicles]
    first, lanes = frames[0].step / 10, trace.routes.get(vehicle, ())
    messages = [operation_mode(first - 0.03), route_state(first - 0.02, SET, old)]
    messages.append(route(first - 0.01, lanes, release=release))
    states = [SET]
    for frame in frames:
        time, own, plan = frame.step / 10, frame.vehicles[vehicle], frame.plans.get(vehicle)
        seen = [
            thing(uuid_of(i, vehicle), s.x, s.y, s.heading, s.speed, _LABELS[s.kind], s.box[3:])
            for i, s in frame.everyone.items()
            if i != vehicle
        ]
        colours = {i: [(_COLOURS[colour], CIRCLE)] for i, colour in frame.lights.items()}
        messages += [
            odometry(time, *_at_axle(own.x, own.y, own.heading, own.length), own.speed),
            objects(time, *seen, old=old),
            lights(time, colours, release),
        ]
        if plan is None:
            continue
        messages.append(mrm_state(time + 0.03, 2 if plan.status == "emergency_stop" else 1))
        if states != (states := _ROUTE_STATES.get(plan.status, [SET])):
            messages += [route_state(time + 0.001, state, old) for state in states]
            messages += [route(time + 0.001, lanes, release=release)] * (states == [SET])
        if plan.status != "failed":
            messages.append(trajectory(time, _rows_of(plan, own.length), old))
            messages += [] if old else _factors_of(time, plan, own, road)
    return messages


def write_run(folder, trace, road, release=2025):
    storage = "mcap" if release >= 2025 else "sqlite3"
    return [
        write_bag(folder / f"car_{i}", messages_of(trace, i, road, release), storage)
        for i in sorted({i for frame in trace.frames for i in frame.vehicles})
    ]
