"""Road users' types and sizes, as settings list them and as the genes of AVs carry them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import NamedTuple

from evita_ros.core.agents import AgentSpec
from evita_ros.core.agents.av import AV
from evita_ros.core.settings import SensorSettings
from evita_ros.core.spelling import did_you_mean
from evita_ros.core.vehicle import Tracking, UserKind

MOTOR_TYPES = ("car", "truck", "bus", "motorcycle")
_KINDS: dict[str, UserKind | None] = {
    "car": None,
    "truck": "truck",
    "bus": "bus",
    "motorcycle": "motorcycle",
    "bicycle": "bicycle",
    "obstacle": "obstacle",
}
_SIZE = re.compile(r"(\d+(?:\.\d+)?)x(\d+(?:\.\d+)?)")
_SMALLEST, _LONGEST, _WIDEST = 0.2, 25.0, 4.0  # m


class Shape(NamedTuple):
    """As in an `AgentSpec`: None is a car, and the type's usual size."""

    type: UserKind | None = None
    size: tuple[float, float] | None = None

    def __str__(self) -> str:
        name = self.type or "car"
        return f"{name}:{self.size[0]:g}x{self.size[1]:g}" if self.size else name


def shapes_in(text: str, names: Sequence[str] = tuple(_KINDS)) -> tuple[Shape, ...]:
    """Of a list such as `car,truck:9x2.5`. Raises ValueError."""
    shapes = []
    for entry in text.split(","):
        name, colon, rest = (part.strip() for part in entry.partition(":"))
        if name not in names:
            raise ValueError(f"the types are {', '.join(names)}{did_you_mean(name, names)}")
        shapes.append(Shape(_KINDS[name], _size(rest) if colon else None))
    return tuple(shapes)


def _size(text: str) -> tuple[float, float]:
    length, width = map(float, match.groups()) if (match := _SIZE.fullmatch(text)) else (0.0, 0.0)
    if not (_SMALLEST <= length <= _LONGEST and _SMALLEST <= width <= _WIDEST):
        raise ValueError(
            f"a size is LENGTHxWIDTH in metres, from {_SMALLEST:g}x{_SMALLEST:g} to "
            f"{_LONGEST:g}x{_WIDEST:g}, as in truck:9x2.5"
        )
    return length, width


@dataclass(frozen=True, slots=True, kw_only=True)
class _UnusualAV(AV):
    """An AV with the rest of its `AgentSpec`, which every operator then passes on with it."""

    type: UserKind | None
    size: tuple[float, float] | None
    sensor: SensorSettings | None
    dynamics: Tracking | None


def av_gene(spec: AgentSpec) -> AV:
    av = spec.behaviour
    assert isinstance(av, AV)
    if spec.is_usual:
        return av
    task = {field.name: getattr(av, field.name) for field in fields(AV)}
    return _UnusualAV(
        **task, type=spec.type, size=spec.size, sensor=spec.sensor, dynamics=spec.dynamics
    )


def av_spec(gene: AV) -> AgentSpec:
    if not isinstance(gene, _UnusualAV):
        return AgentSpec(behaviour=gene)
    av = AV(**{field.name: getattr(gene, field.name) for field in fields(AV)})
    return AgentSpec(
        behaviour=av, type=gene.type, size=gene.size, sensor=gene.sensor, dynamics=gene.dynamics
    )


def with_shape(gene: AV, shape: Shape) -> AV:
    return av_gene(replace(av_spec(gene), type=shape.type, size=shape.size))
