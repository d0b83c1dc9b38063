"""A CommonRoad file's obstacles as road users.

They are read from the XML, as commonroad-io refuses groups of shapes, drops a shape's own centre
and orientation, and gives up on a whole file for one faulty obstacle.
"""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from evita_ros.core.agents import AgentSpec
from evita_ros.core.agents.parked import Parked
from evita_ros.core.agents.recorded import RecordedTrajectory
from evita_ros.core.geometry import Box, Floats, corners, wrap_angle
from evita_ros.core.lazy import shapely
from evita_ros.core.vehicle import STANDING, STEP, UserKind, VehicleState
from evita_ros.scenarios.entries import FARTHEST, LONGEST

_KINDS: dict[str, UserKind] = {
    **dict.fromkeys(("car", "taxi", "priorityVehicle", "parkedVehicle"), "vehicle"),
    "truck": "truck",
    "bus": "bus",
    "motorcycle": "motorcycle",
    "bicycle": "bicycle",
    "pedestrian": "pedestrian",
}
_LEAST_FILLING = 0.45  # of its box, by a shape; a triangle fills half
_MOST_STEPS = 36_000  # as no run is longer
_FASTEST = 1000.0  # m/s
_DECIMALS = 6
_TIME, _X, _Y, _HEADING, _SPEED, _ACCELERATION = range(6)


class UnusableError(ValueError):
    """Its text says what the obstacle has or lacks."""


class Clock(NamedTuple):
    """The file's time step in seconds, and the one at which the scenario begins."""

    step: float
    start: float


def road_user_of(obstacle: Any, number: int, clock: Clock) -> AgentSpec:
    """Raises UnusableError."""
    kind = _KINDS.get(obstacle.findtext("type", "").strip(), "obstacle")
    if obstacle.find("occupancySet") is not None:
        raise UnusableError("a set of occupancies, and no trajectory")
    body = _box_around(obstacle.find("shape"))
    if obstacle.tag == "environmentObstacle":  # whose shape is in the map's coordinates
        rows = np.zeros((1, 6))
    else:
        rows = _rows([obstacle.find("initialState"), *obstacle.iterfind("trajectory/state")])
    if obstacle.tag == "dynamicObstacle" or obstacle.findtext("role", "").strip() == "dynamic":
        return AgentSpec(behaviour=_trajectory(number, kind, body, rows, clock))
    x, y, heading = _poses(body, np.nan_to_num(rows[:1]))[0].tolist()
    return AgentSpec(behaviour=Parked(x=x, y=y, heading=heading), type=kind, size=body[3:])


def _value(parent: Any, name: str, default: float | None = None) -> float:
    """Of an interval, its middle."""
    element = parent.find(name)
    if element is None:
        if default is None:
            raise UnusableError(f"no {name}")
        return default
    try:
        values = [float(part.text) for part in element.findall("*") or [element]]
    except (TypeError, ValueError):
        values = [math.nan]
    if not all(abs(value) < FARTHEST for value in values):
        raise UnusableError(f"no usable number as its {name}")
    return sum(values) / len(values)


def _rectangle(part: Any) -> Box:
    size = part.find("truckDims") if part.tag == "truckShape" else part
    if size is None:
        raise UnusableError("no truckDims")
    turn, back = _value(part, "orientation", 0.0), _value(part, "originXShift", 0.0)
    x, y = _value(part, "center/x", 0.0), _value(part, "center/y", 0.0)
    centre = x - back * math.cos(turn), y - back * math.sin(turn)
    return *centre, turn, _value(size, "length"), _value(size, "width")


def _outlines(shape: Any) -> Iterator[Any]:
    for part in shape.iter("rectangle", "truckShape", "trailerDims", "circle", "polygon"):
        if part.tag == "circle":
            centre = shapely.Point(_value(part, "center/x", 0.0), _value(part, "center/y", 0.0))
            yield centre.buffer(_value(part, "radius"))
        elif part.tag == "polygon":
            points = [(_value(one, "x"), _value(one, "y")) for one in part.iterfind("point")]
            if len(points) > 2:
                yield shapely.make_valid(shapely.Polygon(points))
        elif part.tag == "trailerDims":
            yield shapely.Polygon(corners(_trailer(part)))
        else:
            yield shapely.Polygon(corners(_rectangle(part)))


def _trailer(size: Any) -> Box:
    """Straight behind its truck."""
    if (truck := size.getparent().find("truckShape")) is None:
        raise UnusableError("no truckShape")
    x, _, _, length, _ = _rectangle(truck)
    to_hitch = ("distFromRearToRearAxle", "distFromRearAxleToHitch")
    hitch = x - length / 2 + sum(_value(truck, f"truckDims/{name}") for name in to_hitch)
    front, own = hitch + _value(size, "distFromFrontToHitch"), _value(size, "length")
    return front - own / 2, 0.0, 0.0, own, _value(size, "width")


def _box_around(shape: Any) -> Box:
    """In the obstacle's own frame. A road user is a rectangle."""
    parts = [] if shape is None else shape.findall("*")
    if len(parts) == 1 and parts[0].tag in ("rectangle", "truckShape"):
        box = _rectangle(parts[0])
    else:
        whole = shapely.union_all(list(_outlines(shape)) if parts else [])
        if not whole.area:
            raise UnusableError("no shape")
        west, south, east, north = whole.bounds
        box = (west + east) / 2, (south + north) / 2, 0.0, east - west, north - south
        if (tight := whole.oriented_envelope).area < 0.9 * box[3] * box[4]:
            (dx, dy), across = np.diff(tight.exterior.coords[:3], axis=0).tolist()
            size = math.hypot(dx, dy), math.hypot(*across)
            box = tight.centroid.x, tight.centroid.y, math.atan2(dy, dx), *size
        if whole.area < _LEAST_FILLING * box[3] * box[4]:
            raise UnusableError("a shape that no rectangle can stand for")
    if not 0 < min(box[3:]) <= max(box[3:]) <= LONGEST:
        raise UnusableError(f"a size that is not between 0 and {LONGEST:g} m")
    return box


def _rows(states: list[Any]) -> Floats:
    """What a state does not give is NaN. Of an uncertain position, its centre is taken."""
    rows = []
    for state in states:
        if state is None or (position := state.find("position")) is None:
            raise UnusableError("a state with no position")
        if (point := position.find("point")) is not None:
            x, y = _value(point, "x"), _value(point, "y")
        elif (centre := shapely.union_all(list(_outlines(position))).centroid).is_empty:
            raise UnusableError("a position that is no point or shape")
        else:
            x, y = centre.x, centre.y
        names = ("orientation", "velocity", "acceleration", "velocityY")
        heading, speed, acceleration, sideways = (_value(state, one, math.nan) for one in names)
        if math.isnan(heading):  # a point mass
            speed = math.hypot(speed, sideways)
        rows.append((_value(state, "time"), x, y, heading, speed, acceleration))
    return np.array(rows)


def _poses(body: Box, rows: Floats) -> Floats:
    """Of the body's centre."""
    ahead, left, turn = body[:3]
    x, y, heading = rows[:, _X : _HEADING + 1].T
    cos, sin = np.cos(heading), np.sin(heading)
    headings = [one if abs(one) <= math.pi else wrap_angle(one) for one in heading + turn]
    return np.column_stack([x + ahead * cos - left * sin, y + ahead * sin + left * cos, headings])


def _trajectory(
    number: int, kind: UserKind, body: Box, rows: Floats, clock: Clock
) -> RecordedTrajectory:
    # The XSD wants every obstacle at step 0, so one that appears later has a copy there.
    is_copy = len(rows) > 1 and (rows[0, _X : _Y + 1] == rows[1, _X : _Y + 1]).all()
    if is_copy and rows[1, _TIME] > rows[0, _TIME] + 1:
        rows = rows[1:]
    times = (rows[:, _TIME] - clock.start) * (clock.step / STEP)
    if (np.diff(times) <= 0).any():
        raise UnusableError("states whose times do not rise")
    first, last = max(math.ceil(times[0] - 1e-6), 0), math.floor(times[-1] + 1e-6)
    if not len(steps := np.arange(first, min(last, _MOST_STEPS) + 1)):
        raise UnusableError("no state within the scenario's time")
    rows = _completed(rows, times * STEP)
    turning = _rate(rows[:, _HEADING], times * STEP)
    is_moving = abs(rows[:, _SPEED]) >= STANDING
    curvature = np.divide(turning, rows[:, _SPEED], out=np.zeros(len(rows)), where=is_moving)
    columns = np.column_stack([np.interp(steps, times, one) for one in (*rows.T, curvature)])
    values = np.column_stack([_poses(body, columns), columns[:, _SPEED:]]).round(_DECIMALS)
    if not (abs(values[:, 3]) <= _FASTEST).all():
        raise UnusableError(f"a speed of over {_FASTEST:g} m/s")
    names = ("x", "y", "heading", "speed", "acceleration", "curvature")
    size = {"length": body[3], "width": body[4]}
    states = (
        VehicleState(id=number, kind=kind, **size, **dict(zip(names, row, strict=True)))
        for row in values.tolist()
    )
    return RecordedTrajectory(tuple(states), first)


def _completed(rows: Floats, seconds: Floats) -> Floats:
    """With what the positions imply where a state lacks it, and headings that do not jump."""
    east, north = (_rate(rows[:, axis], seconds) for axis in (_X, _Y))
    rows = rows.copy()

    def fill(column: int, derived: Floats) -> None:
        rows[:, column] = np.where(np.isnan(rows[:, column]), derived, rows[:, column])

    fill(_HEADING, np.arctan2(north, east))
    fill(_SPEED, np.hypot(east, north))
    fill(_ACCELERATION, _rate(rows[:, _SPEED], seconds))
    rows[:, _HEADING] = np.unwrap(rows[:, _HEADING])
    return rows


def _rate(values: Floats, seconds: Floats) -> Floats:
    return np.asarray(np.gradient(values, seconds)) if len(values) > 1 else np.zeros(1)
