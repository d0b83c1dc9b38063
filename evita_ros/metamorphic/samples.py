"""What goes into a subject, and what comes out."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import BaseModel, ConfigDict, Field, model_validator

from evita_ros.metamorphic.mapping import Points, densified, mapped
from evita_ros.suites.values import Sensor

Data = NDArray[Any]
"""A picture: height by width by RGB, uint8. A LiDAR scan: a row of x (forward), y (left), z and
intensity for each point. A radar scan: a row of x, y, relative speed and id for each track.
Of a rig, a packed `Instant`."""
Mask = NDArray[np.bool_]
Matter = Literal["road", "lane", "vehicle", "traffic", "object"]
Parameters = Mapping[str, float | str]
"""One draw of a transformation's parameters."""


class Frame(NamedTuple):
    number: int
    """Its place in its source, from 0."""
    data: Data
    time: float | None = None
    """In seconds, if the source says."""


@dataclass(frozen=True)
class Source:
    """A still, or a stream. `frames` reads them one by one, and raises InputError at damage."""

    name: str
    sensor: Sensor
    is_stream: bool
    frames: Callable[[], Iterator[Frame]]
    conditions_files: tuple[Path, ...] = ()
    """Those that exist, the folder's before the source's own."""
    length: int | None = None
    """The frames of a stream, if it says; only for showing progress."""
    parts: tuple[str, ...] = ()
    """The sensors of a rig."""


Box = tuple[float, float, float, float]
"""The least x and y, then the greatest: pixels, or metres on the ground."""


class Edit(NamedTuple):
    """An object that a change has added or taken away."""

    is_added: bool
    what: str
    box: Box
    speed: float | None = None
    """Of a radar's tracks."""
    original: Box | None = None
    """Of what it is a copy, in the source."""


@dataclass(frozen=True)
class FollowUp:
    """The paper's x'."""

    data: Data
    to_source: NDArray[np.float64] = field(default_factory=lambda: np.eye(3))
    """The homography from its x and y, in pixels or metres, to the source's. The centre of a
    picture's first pixel is at 0.5, 0.5, as in a detector's boxes."""
    comparable: Mask | None = None
    """Of a picture, in the source's pixels: where what the source shows is still to be seen. It is
    false where the change hides, replaces or crops it. None is everywhere."""
    unsettled: tuple[tuple[tuple[float, float], ...], ...] = ()
    """Polygons in the source's x and y. No detection that touches one is compared."""
    slide: Points | None = None
    """Of a picture: the pixels by which each row was moved to the right."""
    speed_gain: float = 0.0
    """What was added to each relative speed."""
    edit: Edit | None = None
    is_weakened: bool = False
    """Of a rig: the world is the same, but its sensors show less of it."""

    def path_back(self, path: ArrayLike) -> Points:
        """From its pixels to the source's."""
        return self._slid(mapped(path, self.to_source), -1)

    def path_forth(self, path: ArrayLike) -> Points:
        return mapped(self._slid(mapped(path, np.eye(3)), 1), np.linalg.inv(self.to_source))

    def _slid(self, path: Points, sign: int) -> Points:
        if self.slide is None or not len(path):
            return path
        x, y = densified(path).T
        rows = np.arange(len(self.slide)) + 0.5
        return np.column_stack([x + sign * np.interp(y, rows, self.slide), y])


class RejectedError(Exception):
    """A candidate is no fair test. The text is a fixed phrase, by which rejections are counted."""


class _Given(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Detection(_Given):
    box: Box
    label: str = "object"
    confidence: float = Field(1.0, ge=0, le=1)

    @model_validator(mode="after")
    def _is_ordered(self) -> Self:
        if self.box[0] > self.box[2] or self.box[1] > self.box[3]:
            raise ValueError("a box is left, top, right, bottom; not a corner and a size")
        return self


class Output(_Given):
    """The paper's S(x). What the subject never gives is None, and what it did not find is empty."""

    path: tuple[tuple[float, float], ...] | None = None
    """Pixels along the way ahead."""
    detections: tuple[Detection, ...] | None = None
    velocities: tuple[float, ...] | None = None
    """Metres a second, in an order that means the same for every scan."""
    uncertainty: float = Field(0.0, ge=0, le=1)

    @property
    def answer(self) -> tuple[object, ...]:
        """All but the uncertainty."""
        return self.path or (), self.detections or (), self.velocities or ()
