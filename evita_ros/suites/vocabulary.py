"""The transformations and relations that a suite may name, and their parameters."""

import math
from collections.abc import Mapping
from types import MappingProxyType
from typing import Literal, NamedTuple

from evita_ros.suites.values import Sensor, Span, Unit


class Quantity(NamedTuple):
    """A transformation draws it from a span. For a relation it is one number."""

    unit: Unit
    valid: Span
    default: Span
    is_whole: bool = False


class Choice(NamedTuple):
    """A transformation draws one of the words."""

    words: tuple[str, ...]
    default: tuple[str, ...]


class Text(NamedTuple):
    """With no default, it must be given."""

    default: str | None = None


class Term(NamedTuple):
    """A parameter that is named as an attribute of the ODD sets it, and is drawn within the ODD."""

    sensors: tuple[Sensor, ...]
    parameters: Mapping[str, Quantity | Choice | Text] = MappingProxyType({})
    gives: Mapping[str, str] = MappingProxyType({})
    """What else holds of its results."""
    effect: Literal["none", "moves", "edits"] = "none"
    """It moves the right answer, or adds an object or takes one away."""
    is_control: bool = False
    """Its one purpose is to demand a change. Each window of a stream gets one of these too."""
    needs: Literal["path", "detections"] | None = None
    """It is made of a picture only for a subject that gives this."""


def _one(unit: Unit, low: float, high: float, default: float, is_whole: bool = False) -> Quantity:
    return Quantity(unit, Span(low, high), Span(default, default), is_whole)


def _degrees(limit: float, default: float) -> Quantity:
    limit, default = math.radians(limit), math.radians(default)
    return Quantity("rad", Span(-limit, limit), Span(-default, default))


def _angles(low: float, high: float, most: float) -> Quantity:
    return Quantity("rad", Span(0, math.radians(most)), Span(*map(math.radians, (low, high))))


# A size and a side, as a range about zero would often draw too little to demand anything.
_SIDE = Choice(("left", "right"), ("left", "right"))
_CAMERA: tuple[Sensor, ...] = ("camera",)
_PLANNER: tuple[Sensor, ...] = ("planner",)
_RANGING: tuple[Sensor, ...] = ("lidar", "radar")
_FUSION: tuple[Sensor, ...] = ("fusion",)
_SENSORS = (*_CAMERA, *_RANGING, *_FUSION)
_PART = Choice((*_CAMERA, *_RANGING), (*_CAMERA, *_RANGING))

TRANSFORMATIONS: Mapping[str, Term] = {
    "identity": Term((*_SENSORS, *_PLANNER)),
    "mirror": Term(_SENSORS, effect="moves"),
    "fog": Term(
        (*_CAMERA, *_FUSION), {"visibility": Quantity("m", Span(10, 10_000), Span(80, 400))}
    ),
    "dusk": Term(
        _CAMERA,
        {"illuminance": Quantity("lx", Span(1, 2000), Span(20, 400))},
        {"time_of_day": "twilight"},
    ),
    "night": Term(
        _CAMERA,
        {"illuminance": Quantity("lx", Span(0.001, 1), Span(0.1, 1))},
        {"time_of_day": "night"},
    ),
    "rain": Term(_CAMERA, {"rainfall": Quantity("mm/h", Span(0.1, 100), Span(2, 25))}),
    "glare": Term(_CAMERA, {"glare": Quantity("%", Span(0, 1), Span(0.3, 0.8))}),
    "worn_markings": Term(_CAMERA, {"marking_wear": Quantity("%", Span(0, 1), Span(0.2, 0.6))}),
    "background": Term(_CAMERA),
    "inserted_object": Term(
        (*_CAMERA, *_FUSION),
        {
            "object": Choice(("cone", "barrel", "sign"), ("cone", "barrel", "sign")),
            "distance": Quantity("m", Span(5, 80), Span(10, 25)),
        },
        effect="edits",
    ),
    "perspective": Term(
        _CAMERA, {"pitch": _degrees(10, 1.5), "yaw": _degrees(10, 2), "roll": _degrees(10, 2)}
    ),
    "scale": Term(_CAMERA, {"factor": Quantity("", Span(0.5, 2), Span(1.02, 1.15))}),
    "shifted_road": Term(
        _CAMERA,
        {"distance": Quantity("m", Span(0, 1.5), Span(0.4, 0.7)), "side": _SIDE},
        effect="moves",
        is_control=True,
        needs="path",
    ),
    "turned_road": Term(
        _CAMERA, {"angle": _angles(4, 6, 10), "side": _SIDE}, effect="moves", is_control=True
    ),
    "bent_road": Term(
        _CAMERA,
        {"radius": Quantity("m", Span(50, 10_000), Span(150, 220)), "side": _SIDE},
        effect="moves",
        is_control=True,
        needs="path",
    ),
    "inserted_vehicle": Term(
        (*_CAMERA, *_RANGING),
        {"distance": Quantity("m", Span(5, 80), Span(8, 25))},
        effect="edits",
        is_control=True,
        needs="detections",
    ),
    "removed_object": Term(_SENSORS, effect="edits", is_control=True, needs="detections"),
    "diffusion": Term(
        _CAMERA,
        {
            "model": Text(),
            "prompt": Text(),
            "negative_prompt": Text(""),
            "mode": Choice(("inpainting", "image_to_image"), ("inpainting",)),
            "strength": _one("%", 0, 1, 0.6),
            "steps": _one("", 1, 200, 30, is_whole=True),
            "guidance": _one("", 0, 30, 7),
        },
    ),
    "turn": Term(("lidar",), {"angle": _degrees(180, 180)}, effect="moves"),
    "shift": Term(
        ("lidar",),
        {"distance": Quantity("m", Span(0, 20), Span(1, 2))},
        effect="moves",
        is_control=True,
    ),
    "speed": Term(
        ("radar",),
        {
            "change": Quantity("m/s", Span(0, 50), Span(2, 5)),
            "way": Choice(("faster", "slower"), ("faster", "slower")),
        },
        effect="moves",
        is_control=True,
    ),
    "dropout": Term(_RANGING, {"share": Quantity("%", Span(0, 0.9), Span(0.05, 0.2))}),
    "range_noise": Term(_RANGING, {"deviation": Quantity("m", Span(0, 1), Span(0.005, 0.02))}),
    "renumber": Term(("radar", "planner")),
    "turned_rig": Term(
        _FUSION, {"angle": _angles(5, 8, 20), "side": _SIDE}, effect="moves", is_control=True
    ),
    "lost_sensor": Term(_FUSION, {"sensor": _PART}),
    "degraded_sensor": Term(
        _FUSION, {"sensor": _PART, "share": Quantity("%", Span(0, 0.95), Span(0.3, 0.6))}
    ),
    "move_map": Term(
        _PLANNER,
        {"distance": Quantity("m", Span(0, 1e7), Span(100, 10_000)), "angle": _degrees(180, 180)},
    ),
    "far_vehicle": Term(_PLANNER, {"distance": Quantity("m", Span(50, 10_000), Span(500, 1000))}),
    "obstacle": Term(
        _PLANNER,
        {"distance": Quantity("m", Span(10, 1000), Span(25, 50))},
        effect="edits",
        is_control=True,
    ),
}

RELATIONS: Mapping[str, Term] = {
    # The tolerances of paths are shares of the picture's width.
    "path": Term(_CAMERA, {"tolerance": _one("%", 0, 1, 0.02)}),
    "mirrored_path": Term(_CAMERA, {"tolerance": _one("%", 0, 1, 0.02)}),
    "detections": Term(
        _CAMERA,
        {
            "tolerance": _one("", 0, 1000, 0, is_whole=True),
            "overlap": _one("%", 0.01, 1, 0.4),
            "confidence": _one("%", 0, 1, 0.9),
            "smallest": _one("%", 0, 1, 0.02),
        },
    ),
    "temporal": Term(
        _SENSORS,
        {
            "window": _one("", 2, 100, 5, is_whole=True),
            "path": _one("%", 0, 1, 0.01),
            "count": _one("", 0, 1000, 0.25),
            "velocity": _one("m/s", 0, 100, 0.25),
        },
    ),
    "objects": Term(
        ("lidar", *_FUSION),
        {
            "tolerance": _one("", 0, 1000, 0, is_whole=True),
            "distance": _one("m", 0.001, 100, 0.5),
            "confidence": _one("%", 0, 1, 0.9),
        },
    ),
    "velocity": Term(("radar",), {"tolerance": _one("m/s", 0, 100, 0.5)}),
    "redundancy": Term(
        _FUSION,
        {
            "tolerance": _one("", 0, 1000, 0, is_whole=True),
            "distance": _one("m", 0, 100, 1),
            "confidence": _one("%", 0, 1, 0.9),
        },
    ),
    "uncertainty": Term(_FUSION, {"tolerance": _one("%", 0, 1, 0.02)}),
    "presence": Term(_SENSORS),
    "latency": Term(_SENSORS, {"frames": _one("", 0, 100, 0, is_whole=True)}),
    "trajectory": Term(_PLANNER, {"tolerance": _one("m", 0, 1000, 0.5)}),
    "reaction": Term(_PLANNER, {"least": _one("m", 0.001, 1000, 0.5)}),
}
