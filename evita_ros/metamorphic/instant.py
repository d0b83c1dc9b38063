"""What a rig's sensors gave at one instant."""

import math
from collections.abc import Collection
from typing import Literal, NamedTuple, Self

import numpy as np

from evita_ros.metamorphic.samples import Data, Mask

Part = Literal["camera", "lidar", "radar"]
PARTS: tuple[Part, ...] = ("camera", "lidar", "radar")
NAMES = {"camera": "camera", "lidar": "LiDAR", "radar": "radar"}
_NEAREST = 0.5  # m in front of the camera


class Instant(NamedTuple):
    """A sensor that the rig lacks, or that has dropped out, is None. Both scans are in the LiDAR's
    frame, and `projection` takes x, y, z and 1 from there to the picture, as KITTI's P does."""

    camera: Data | None = None
    lidar: Data | None = None
    radar: Data | None = None
    projection: Data | None = None

    @classmethod
    def of(cls, packed: Data) -> Self:
        return cls(**{name: packed[name] for name in packed.dtype.names or ()})

    def packed(self) -> Data:
        """As one structured array, which is copied, hashed and saved like any other frame."""
        given = {name: part for name, part in self._asdict().items() if part is not None}
        packed = np.zeros((), [(name, part.dtype, part.shape) for name, part in given.items()])
        for name, part in given.items():
            packed[name] = part
        return packed

    @property
    def parts(self) -> tuple[Part, ...]:
        return tuple(part for part in PARTS if getattr(self, part) is not None)

    def without(self, parts: Collection[str]) -> Self:
        return self._replace(**dict.fromkeys(parts))

    @property
    def ahead(self) -> float:
        """The bearing at which the camera looks."""
        return 0.0 if self.projection is None else math.atan2(*self.projection[2, 1::-1])

    @property
    def eye(self) -> Data:
        """Where the camera is."""
        if self.projection is None:
            return np.zeros(3)
        return np.asarray(-np.linalg.solve(self.projection[:, :3], self.projection[:, 3]))

    def pixels(self, points: Data) -> tuple[Data, Data, Mask]:
        """Of each x, y and z: its column and row, its depth, and whether the picture has it."""
        assert self.camera is not None
        assert self.projection is not None
        seen = points[:, :3] @ self.projection[:, :3].T + self.projection[:, 3]
        places = seen[:, :2] / np.maximum(seen[:, 2:], 1e-6)
        depths = seen[:, 2] / np.linalg.norm(self.projection[2, :3])
        is_inside = ((places >= 0) & (places < self.camera.shape[1::-1])).all(axis=1)
        return places, depths, is_inside & (depths > _NEAREST)

    def bearings(self, columns: Data) -> Data:
        """From the camera, of columns halfway down the picture."""
        assert self.camera is not None
        assert self.projection is not None
        pixels = [columns, np.full(len(columns), len(self.camera) / 2), np.ones(len(columns))]
        rays = np.linalg.solve(self.projection[:, :3], pixels)
        return np.asarray(np.arctan2(rays[1], rays[0]))

    def is_in_view(self, places: Data) -> Mask:
        """Of each x and y, at the camera's own height."""
        if self.camera is None:
            return np.zeros(len(places), bool)
        return self.pixels(np.column_stack([places, np.full(len(places), self.eye[2])]))[2]


def for_a_subject(frame: Data) -> Data | Instant:
    """A copy, as subjects draw on their input."""
    if not frame.dtype.names:
        return frame.copy()
    return Instant(*(None if part is None else part.copy() for part in Instant.of(frame)))
