"""The fields of Autoware's messages, in their order. Each reader raises ValueError.

Bags before Iron embed no definitions, and a message with its predicted paths would make thousands
of objects. A message of another layout is refused, as it does not end where this one does.
"""

import contextlib
import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from evita_ros.core.geometry import Floats
from evita_ros.topics.cdr import Fields, decoded
from evita_ros.topics.decoding import check_perceived

_POSE, _POINT, _COVARIANCE, _UUID = 56, 24, 288, 16  # bytes
_TRAJECTORY_POINT = 88  # bytes: a time, a pose and six float32
_OLD_SHAPES, _OLD_STATUSES = 4, 14  # what autoware_auto adds to today's constants


class Pose(NamedTuple):
    x: float
    y: float
    heading: float


class Stamped(NamedTuple):
    """`frame` is empty for a message that has no header."""

    stamp: float
    frame: str
    content: Any


class Motion(NamedTuple):
    pose: Pose
    speed: float


class Object(NamedTuple):
    """The speeds, the acceleration and the `footprint` are in its own frame."""

    uuid: int
    label: int
    pose: Pose
    speed: float
    sideways_speed: float
    acceleration: float
    shape: int
    footprint: Floats
    length: float
    width: float


class Factor(NamedTuple):
    """`unsafe` has the UUIDs that its module found unsafe, and None for points of a cloud."""

    module: str
    behaviour: int
    places: list[Pose]
    unsafe: list[int | None]


class Lamp(NamedTuple):
    """By today's constants."""

    colour: int
    shape: int
    status: int
    confidence: float


class Lights(NamedTuple):
    """By the ids of regulatory elements, or if they `are_heads`, of the ways that draw them."""

    lamps: dict[int, list[Lamp]]
    are_heads: bool


class Route(NamedTuple):
    lanelets: list[int]
    goal: Pose


def _message(
    read: Callable[[Fields], object], *, has_header: bool = True
) -> Callable[[bytes], Stamped]:
    def whole(fields: Fields) -> Stamped:
        return Stamped(fields.stamp(), fields.text() if has_header else "", read(fields))

    return functools.partial(decoded, read=whole)


def _stamped(read: Callable[[Fields], object]) -> Callable[[bytes], Stamped]:
    return _message(read, has_header=False)


def _pose(fields: Fields) -> Pose:
    x, y, _, qx, qy, qz, qw = fields.take("7d")
    return Pose(x, y, math.atan2(2 * (qw * qz + qx * qy), qw * qw + qx * qx - qy * qy - qz * qz))


def _linear(fields: Fields) -> tuple[float, ...]:
    """Of a twist or an acceleration with its covariance."""
    return fields.take(f"2d{4 * 8 + _COVARIANCE}x")


def _uuid(fields: Fields) -> int:
    return int.from_bytes(fields.raw(_UUID))


def _skip_path(fields: Fields) -> None:
    fields.skip(fields.count() * _POSE, 8)
    fields.skip(12, 4)  # its time step and its confidence


@_message
def odometry(fields: Fields) -> Motion:
    fields.text()
    pose = _pose(fields)
    fields.skip(_COVARIANCE, 8)
    return Motion(pose, _linear(fields)[0])


@_message
def trajectory(fields: Fields) -> Floats:
    """Rows of x, y, heading and speed."""
    if not (count := fields.count()):
        return np.empty((0, 4))
    # Padding may follow the first point's time, but no other's.
    fields.skip(8, 4)
    numbers = fields.array("d", count * _TRAJECTORY_POINT // 8 - 1)
    x, y, _, qx, qy, qz, qw = (numbers[i :: _TRAJECTORY_POINT // 8] for i in range(7))
    speeds = numbers.view(f"{numbers.dtype.byteorder}f4")[_POSE // 4 :: _TRAJECTORY_POINT // 4]
    with np.errstate(all="ignore"):
        headings = np.arctan2(2 * (qw * qz + qx * qy), qw * qw + qx * qx - qy * qy - qz * qz)
        return np.column_stack([x, y, headings, speeds])


def _object(fields: Fields) -> Object:
    uuid = _uuid(fields)
    fields.skip(4, 4)
    labels = [(*fields.take("B"), *fields.take("f")) for _ in fields.each()]
    label, _ = max(labels, key=lambda one: one[1], default=(0, 0.0))
    pose = _pose(fields)
    fields.skip(_COVARIANCE, 8)
    (speed, sideways), (acceleration, _) = _linear(fields), _linear(fields)
    for _ in fields.each():
        _skip_path(fields)
    (shape,) = fields.take("B")
    footprint = fields.array("f", 3 * fields.count()).reshape(-1, 3)[:, :2]
    length, width, _ = fields.take("3d")
    return Object(uuid, label, pose, speed, sideways, acceleration, shape, footprint, length, width)


@_message
def objects(fields: Fields) -> list[Object]:
    check_perceived(count := fields.count())
    return [_object(fields) for _ in range(count)]


def _factor(fields: Fields) -> Factor:
    module, places, unsafe = fields.text(), [], list[int | None]()
    fields.skip(1, 1)
    for _ in fields.each():
        places.append(_pose(fields))
        fields.skip(12, 4)
    (behaviour,), *_ = fields.take("H"), fields.text(), fields.stamp(), fields.text()
    for _ in fields.each():
        (kind,), uuid = fields.take("H"), _uuid(fields)
        _skip_path(fields)
        fields.skip(8, 4)
        fields.skip(fields.count() * _POINT, 8)
        # Some modules leave the type unset.
        if not fields.take("?")[0] and (uuid or kind == 1):
            unsafe.append(None if kind == 1 else uuid)
    fields.skip(1, 1)
    fields.text()
    return Factor(module, behaviour, places, unsafe)


@_message
def factors(fields: Fields) -> list[Factor]:
    return [_factor(fields) for _ in fields.each()]


def _lamps(fields: Fields) -> list[Lamp]:
    return [Lamp(*fields.take("3B"), *fields.take("f")) for _ in fields.each()]


def _groups(fields: Fields, *, has_predictions: bool) -> Lights:
    lamps = {}
    for _ in fields.each():
        (number,) = fields.take("q")
        lamps[number] = _lamps(fields)
        for _ in fields.each() if has_predictions else ():
            fields.stamp(), _lamps(fields), fields.take("f"), fields.text()
    return Lights(lamps, are_heads=False)


_with_predictions = _stamped(functools.partial(_groups, has_predictions=True))
_without_predictions = _stamped(functools.partial(_groups, has_predictions=False))


def light_groups(data: bytes) -> Stamped:
    """A group got its `predictions` in May 2025, and kept its type's name."""
    with contextlib.suppress(ValueError):
        return _with_predictions(data)
    return _without_predictions(data)


@_message
def light_heads(fields: Fields) -> Lights:
    lamps = {}
    for _ in fields.each():
        (number,) = fields.take("i")
        lamps[number] = [
            one._replace(shape=one.shape - _OLD_SHAPES, status=one.status - _OLD_STATUSES)
            for one in _lamps(fields)
        ]
    return Lights(lamps, are_heads=True)


def _primitive(fields: Fields) -> int:
    (number,), _ = fields.take("q"), fields.text()
    return int(number)


@_message
def lanelet_route(fields: Fields) -> Route:
    _, goal, preferred = _pose(fields), _pose(fields), []
    for _ in fields.each():
        preferred.append(_primitive(fields))
        for _ in fields.each():
            _primitive(fields)
    fields.skip_rest()  # which has grown over the years
    return Route(preferred, goal)


@_message
def had_map_route(fields: Fields) -> Route:
    _, goal, preferred = _pose(fields), _pose(fields), list[int]()
    for _ in fields.each():
        for _ in fields.each():
            _primitive(fields)
        preferred += fields.take("q")
    return Route(preferred, goal)


@_stamped
def state(fields: Fields) -> int:
    return int(fields.take("B")[0])


@_stamped
def operation_mode(fields: Fields) -> bool:
    """Whether Autoware drives."""
    mode, has_control = fields.take("B?5x")
    return bool(mode == 2 and has_control)


@_stamped
def control_mode(fields: Fields) -> bool:
    """Whether Autoware drives."""
    return bool(fields.take("B")[0] == 1)


@_stamped
def mrm_state(fields: Fields) -> bool:
    """Whether a minimal risk manoeuvre runs, has succeeded or has failed."""
    return fields.take("2H")[0] in (2, 3, 4)
