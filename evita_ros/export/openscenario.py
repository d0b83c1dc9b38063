"""Write a driven scenario as OpenSCENARIO 1.0, in which each road user repeats its run.

CARLA's ScenarioRunner takes no later version.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from lxml import etree

from evita_ros.core.agents.parked import Parked
from evita_ros.core.agents.types import USER_TYPES
from evita_ros.core.outcome import Finding
from evita_ros.core.scenario import FASTEST_START, goal_area
from evita_ros.core.signals import Colour
from evita_ros.core.trace import Trace
from evita_ros.core.vehicle import (
    MAX_ACCELERATION,
    MAX_CURVATURE,
    MAX_DECELERATION,
    STEP,
    VehicleState,
)
from evita_ros.export.opendrive import opendrive_file
from evita_ros.export.opendrive_copy import Light, opendrive_copy
from evita_ros.files.xml_tree import add, document
from evita_ros.maps.reading import map_format
from evita_ros.pictures.headline import headline
from evita_ros.scenarios.file import ScenarioFile

_ROAD_FILE = "map.xodr"
_SEAT, _NOBODY = "Ego", "none"  # the parameter that names the vehicle which a user's stack drives
_DATE = "1970-01-01T00:00:00"  # required, but a true one would make each export differ
# The format requires these, and a run has none of them.
_WHEEL, _PEDESTRIAN_HEIGHT = 0.65, 1.8  # m
_OVERHANG = 0.2  # of a vehicle's length; at the rear, a car's is a setting
_PEDESTRIAN_MASS, _OBSTACLE_MASS = 75, 100  # kg
_CATEGORIES = {
    "vehicle": "car",
    "truck": "truck",
    "bus": "bus",
    "motorcycle": "motorbike",
    "bicycle": "bicycle",
}


class _Track:
    """One road user's states by step. A vehicle's reference point is its rear axle."""

    def __init__(self, trace: Trace, user: int, rear_overhang: float) -> None:
        self.states = {f.step: state for f in trace.frames if (state := f.everyone.get(user))}
        self.first_step, self.last_step = min(self.states), max(self.states)
        self.first = self.states[self.first_step]
        kind, half = self.first.kind, self.first.length / 2
        self.is_av = user in trace.frames[0].vehicles
        self.name = f"{'vehicle' if self.is_av else kind}_{user}"
        self.category = _CATEGORIES.get(kind)
        is_car = self.is_av or (kind == "vehicle" and rear_overhang < half)
        overhang = rear_overhang if is_car else _OVERHANG * self.first.length
        self.centre = half - overhang if self.category else 0.0

    def add_position(self, parent: Any, state: VehicleState) -> None:
        x = state.x - self.centre * math.cos(state.heading)
        y = state.y - self.centre * math.sin(state.heading)
        add(parent, "Position/WorldPosition", x=x, y=y, z=state.z, h=state.heading)


def openscenario_files(
    name: str,
    source: ScenarioFile,
    trace: Trace,
    findings: Sequence[Finding],
    *,
    max_steps: int,
    rear_overhang: float,
    for_carla: bool = False,
) -> dict[str, bytes]:
    """`name`.xosc and the road that it refers to.

    ScenarioRunner cannot play a light by its id, a condition on a text or a late entry, so a file
    `for_carla` has none of them.
    """
    root = etree.Element("OpenSCENARIO")
    failures = (
        f"At {found.step * STEP:.1f} s, {headline(found, trace)}. {found.detail}".strip()
        for found in findings
    )
    told = f"Scenario {name}. {' '.join(failures) or 'No finding.'}"
    add(
        root, "FileHeader", revMajor=1, revMinor=0, date=_DATE, author="evita_ros", description=told
    )
    parameters = add(root, "ParameterDeclarations")
    if not for_carla:
        add(parameters, "ParameterDeclaration", name=_SEAT, parameterType="string", value=_NOBODY)
    add(root, "CatalogLocations")
    add(root, "RoadNetwork/LogicFile", filepath=_ROAD_FILE)

    users = sorted({user for frame in trace.frames for user in frame.everyone})
    tracks = [_Track(trace, user, rear_overhang) for user in users]
    entities, board = add(root, "Entities"), add(root, "Storyboard")
    start, story = add(board, "Init/Actions"), add(board, "Story", name="run")
    road, lights = _road_file(source, for_carla)
    if not for_carla:
        _add_lights(start, story, trace, lights)
    end, parked = trace.frames[-1].step, source.scenario.behaviours(Parked)
    seats = [track for track in tracks if track.is_av]
    for track in tracks:
        _add_entity(entities, track, source)
        enters_late = track.first_step > 0 and not for_carla
        if not enters_late:
            _add_start(start, track)
        if track.first.id in parked:
            continue
        trigger = _add_run(story, track, end, enters_late)
        if not for_carla:
            _unless_seated(trigger, track, seats)
    stop = add(board, "StopTrigger")
    at_end = _add_time(stop, end + 1)
    if not for_carla:
        _add_seat_condition(at_end, _NOBODY)
        _add_time(stop, max(max_steps, end) + 1)
    return {f"{name}.xosc": document(root), _ROAD_FILE: road}


def _road_file(source: ScenarioFile, for_carla: bool) -> tuple[bytes, Mapping[int, Light]]:
    """With those lights that the file names otherwise than we do, or gives other lamps."""
    if map_format(source.map_path) != "OpenDRIVE":
        return opendrive_file(source.road), {}
    if for_carla:  # which keeps its own town loaded only if the text is the same
        return source.map_path.read_bytes(), {}
    return opendrive_copy(source.map_path, source.road)


def _add_entity(entities: Any, track: _Track, source: ScenarioFile) -> None:
    entity, state = add(entities, "ScenarioObject", name=track.name), track.first
    height = USER_TYPES[state.kind].height
    if track.category:
        body = add(entity, "Vehicle", name=track.name, vehicleCategory=track.category)
    elif state.kind == "pedestrian":
        height = _PEDESTRIAN_HEIGHT
        kind = {"pedestrianCategory": "pedestrian", "mass": _PEDESTRIAN_MASS}
        body = add(entity, "Pedestrian", name=track.name, model="pedestrian", **kind)
    else:
        kind = {"miscObjectCategory": "obstacle", "mass": _OBSTACLE_MASS}
        body = add(entity, "MiscObject", name=track.name, **kind)
    box = add(body, "BoundingBox")
    add(box, "Center", x=track.centre, y=0, z=height / 2)
    add(box, "Dimensions", width=state.width, length=state.length, height=height)
    if track.category:
        _add_chassis(body, track)
    properties = add(body, "Properties")
    if task := source.scenario.avs.get(state.id):
        goal = zip(("x", "y", "heading"), goal_area(source.road, task.goal), strict=False)
        for key, value in goal:
            add(properties, "Property", name=f"goal_{key}", value=float(value))
        if task.start_step:
            add(properties, "Property", name="start_time", value=task.start_step * STEP)


def _add_chassis(body: Any, track: _Track) -> None:
    limits = {"maxAcceleration": MAX_ACCELERATION, "maxDeceleration": MAX_DECELERATION}
    fastest = max(FASTEST_START, *(state.speed for state in track.states.values()))
    add(body, "Performance", maxSpeed=fastest, **limits)
    wheelbase = max(track.centre + track.first.length * (0.5 - _OVERHANG), _WHEEL)
    lock = math.atan(MAX_CURVATURE * wheelbase)
    wheels = {"wheelDiameter": _WHEEL, "trackWidth": track.first.width, "positionZ": _WHEEL / 2}
    axles = add(body, "Axles")
    add(axles, "FrontAxle", maxSteering=lock, positionX=wheelbase, **wheels)
    add(axles, "RearAxle", maxSteering=0, positionX=0, **wheels)


def _add_start(start: Any, track: _Track) -> None:
    own = add(start, "Private", entityRef=track.name)
    track.add_position(add(own, "PrivateAction/TeleportAction"), track.first)
    if track.first.kind == "obstacle":  # which has no speed of its own
        return
    speed = add(own, "PrivateAction/LongitudinalAction/SpeedAction")
    add(speed, "SpeedActionDynamics", dynamicsShape="step", dynamicsDimension="time", value=0)
    add(
        speed,
        "SpeedActionTarget/AbsoluteTargetSpeed",
        value=0.0 if track.first_step else track.first.speed,
    )


def _add_run(story: Any, track: _Track, end: int, enters_late: bool) -> Any:
    """It appears, moves and leaves as it did. Returns the trigger that starts this."""
    maneuver = _add_act(story, track.name, track)
    actions = _add_event(maneuver, f"{track.name}_moves", track.first_step)
    if enters_late:
        entry = _new_action(actions, "GlobalAction/EntityAction", entityRef=track.name)
        track.add_position(add(entry, "AddEntityAction"), track.first)
    follow = _new_action(actions, "PrivateAction/RoutingAction/FollowTrajectoryAction")
    way = add(follow, "Trajectory", name=f"{track.name}_driven", closed="false")
    line = add(way, "Shape/Polyline")
    # It stands after its last state; a player would keep it going at its last speed.
    for step, state in (
        *track.states.items(),
        (track.last_step + 1, track.states[track.last_step]),
    ):
        track.add_position(add(line, "Vertex", time=step * STEP), state)
    add(follow, "TimeReference/Timing", domainAbsoluteRelative="absolute", offset=0, scale=1)
    add(follow, "TrajectoryFollowingMode", followingMode="position")
    if track.last_step < end:
        actions = _add_event(maneuver, f"{track.name}_leaves", track.last_step)
        leaving = _new_action(actions, "GlobalAction/EntityAction", entityRef=track.name)
        add(leaving, "DeleteEntityAction")
    return story[-1].find("StartTrigger")


def _add_lights(start: Any, story: Any, trace: Trace, lights: Mapping[int, Light]) -> None:
    def showing(number: int, colour: Colour) -> dict[str, str]:
        light = lights.get(number, Light(str(number)))
        lit = ("on" if lamp == colour else "off" for lamp in light.lamps)
        return {"name": light.id, "state": ";".join(lit)}

    path = "GlobalAction/InfrastructureAction/TrafficSignalAction/TrafficSignalStateAction"
    shown: Mapping[int, Colour] = trace.frames[0].lights
    for light, colour in sorted(shown.items()):
        add(start, path, **showing(light, colour))
    maneuver = None
    for frame in trace.frames:
        if changes := sorted(frame.lights.items() - shown.items()):
            maneuver = _add_act(story, "lights") if maneuver is None else maneuver
            event = _add_event(maneuver, f"lights_at_step_{frame.step}", frame.step)
            for light, colour in changes:
                _new_action(event, path, **showing(light, colour))
        shown = frame.lights


def _add_act(story: Any, name: str, track: _Track | None = None) -> Any:
    """Returns its one maneuver."""
    act = add(story, "Act", name=f"{name}_act")
    group = add(act, "ManeuverGroup", name=f"{name}_group", maximumExecutionCount=1)
    actors = add(group, "Actors", selectTriggeringEntities="false")
    _add_time(add(act, "StartTrigger"), 0)
    if track:
        add(actors, "EntityRef", entityRef=track.name)
    return add(group, "Maneuver", name=f"{name}_maneuver")


def _add_event(maneuver: Any, name: str, step: int) -> Any:
    event = add(maneuver, "Event", name=name, priority="parallel", maximumExecutionCount=1)
    _add_time(add(event, "StartTrigger"), step)
    return event


def _new_action(event: Any, path: str, /, **attributes: object) -> Any:
    action = add(event, "Action", name=f"{event.get('name')}_{len(event)}")
    event.insert(-2, action)  # before the trigger
    return add(action, path, **attributes)


def _add_time(trigger: Any, step: int) -> Any:
    """Returns the new group of conditions. It is a hair early, for a clock that sums its steps."""
    group = add(trigger, "ConditionGroup")
    condition = add(group, "Condition", name=f"step_{step}", delay=0, conditionEdge="none")
    time = step * STEP - 1e-4
    add(condition, "ByValueCondition/SimulationTimeCondition", rule="greaterThan", value=time)
    return group


def _unless_seated(trigger: Any, own: _Track, seats: Sequence[_Track]) -> None:
    """The user's stack may have its seat. There is no rule for "not equal" in 1.0."""
    _add_seat_condition(trigger[0], _NOBODY)
    for other in seats:
        if other is not own:
            _add_seat_condition(add(trigger, "ConditionGroup"), other.name)


def _add_seat_condition(group: Any, value: str) -> None:
    condition = add(group, "Condition", name=f"seat_{value}", delay=0, conditionEdge="none")
    test = {"parameterRef": _SEAT, "rule": "equalTo", "value": value}
    add(condition, "ByValueCondition/ParameterCondition", **test)
