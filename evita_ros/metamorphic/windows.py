"""Frames that share one transformation: a still, or the w frames of Equation 13."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from evita_ros.metamorphic.camera import embedded, preservation, traffic
from evita_ros.metamorphic.camera.diffusion import diffuse
from evita_ros.metamorphic.camera.measuring import measure
from evita_ros.metamorphic.camera.roads import shows_road
from evita_ros.metamorphic.camera.scene import find_scene
from evita_ros.metamorphic.fusion.window import Instants
from evita_ros.metamorphic.probes import jittered, resaved
from evita_ros.metamorphic.ranging import changes, solids, tracks
from evita_ros.metamorphic.ranging import preservation as ranging_preservation
from evita_ros.metamorphic.samples import Data, FollowUp, Frame, Matter, Parameters
from evita_ros.suites.values import Conditions, Sensor
from evita_ros.suites.vocabulary import TRANSFORMATIONS

_JPEG_QUALITIES = (95, 85)
_VEHICLES = {"vehicle": 1, "traffic": 3}


class Window(Protocol):
    sensor: Sensor
    frames: Sequence[Data]

    def changed(self, index: int, kind: str, parameters: Parameters, seed: int) -> FollowUp:
        """Raises RejectedError unless the lanes and objects were preserved."""

    def measured(self, data: Data) -> Conditions:
        """Of a frame, or of a follow-up in which nothing has moved."""

    def probes(self) -> list[list[Data]]:
        """The frames again, each time with a change that nobody would notice."""

    def blank(self) -> Data:
        """A frame that shows nothing."""

    def shows(self, what: Matter) -> bool:
        """As far as we can tell: a road, lanes and vehicles in a picture, and objects in a scan."""


class Pictures:
    sensor: Sensor = "camera"

    def __init__(self, frames: Sequence[Data]) -> None:
        self.frames = frames
        self._scene = find_scene(frames[0])

    def changed(self, index: int, kind: str, parameters: Parameters, seed: int) -> FollowUp:
        picture, scene = self.frames[index], self._scene
        if kind == "diffusion":
            follow_up = diffuse(picture, scene.protected, parameters, seed)
        else:
            follow_up = embedded.change(kind, picture, scene, parameters, seed, index)
        if kind != "turned_road" and TRANSFORMATIONS[kind].is_control:  # it is meant to alter them
            return follow_up
        return preservation.checked(kind, picture, scene, follow_up)

    def measured(self, data: Data) -> Conditions:
        return measure(data, self._scene)

    def probes(self) -> list[list[Data]]:
        return [[resaved(frame, quality) for frame in self.frames] for quality in _JPEG_QUALITIES]

    def blank(self) -> Data:
        return np.zeros_like(self.frames[0])

    def shows(self, what: Matter) -> bool:
        scene = self._scene
        if what == "road":
            return shows_road(self.frames[0], scene)
        if what == "lane":
            return set(scene.lines.own_lane) <= set(scene.lines.offsets)
        return what in _VEHICLES and len(traffic.plain_vehicles(scene)) >= _VEHICLES[what]


class Scans:
    def __init__(self, sensor: Sensor, frames: Sequence[Frame]) -> None:
        self.sensor = sensor
        self.frames: Sequence[Data] = [frame.data for frame in frames]
        self._elapsed = [(frame.time or 0) - (frames[0].time or 0) for frame in frames]
        self._solids = solids.Solids(self.frames)

    def changed(self, index: int, kind: str, parameters: Parameters, seed: int) -> FollowUp:
        if TRANSFORMATIONS[kind].effect == "edits" and self.sensor == "lidar":
            return self._solids.edited(index, kind, parameters, seed)
        if TRANSFORMATIONS[kind].is_control and self.sensor == "radar":
            return tracks.change(kind, self.frames, index, self._elapsed[index], parameters, seed)
        follow_up = changes.change(kind, self.sensor, self.frames[index], parameters, seed, index)
        return ranging_preservation.checked(self.sensor, self.frames[index], follow_up)

    def measured(self, data: Data) -> Conditions:  # noqa: ARG002
        return {}

    def probes(self) -> list[list[Data]]:
        return [[jittered(self.sensor, scan, index) for index, scan in enumerate(self.frames)]]

    def blank(self) -> Data:
        return solids.bare_ground() if self.sensor == "lidar" else self.frames[0][:0]

    def shows(self, what: Matter) -> bool:
        return what == "object" and self.sensor == "lidar" and self._solids.has_any()


def window_of(sensor: Sensor, frames: Sequence[Frame]) -> Window:
    if sensor in ("lidar", "radar"):
        return Scans(sensor, frames)
    return (Pictures if sensor == "camera" else Instants)([frame.data for frame in frames])
