"""The `Window` of a rig's instants."""

import functools
from collections.abc import Sequence

import numpy as np

from evita_ros.metamorphic.camera.measuring import measure
from evita_ros.metamorphic.camera.scene import Scene, find_scene
from evita_ros.metamorphic.fusion import faults, fog, moving, objects
from evita_ros.metamorphic.instant import Instant
from evita_ros.metamorphic.probes import jittered, resaved
from evita_ros.metamorphic.ranging.solids import Solids, bare_ground
from evita_ros.metamorphic.samples import Data, FollowUp, Matter, Parameters
from evita_ros.suites.values import Conditions, Sensor


class Instants:
    sensor: Sensor = "fusion"

    def __init__(self, frames: Sequence[Data]) -> None:
        self.frames = frames
        self._instants = [Instant.of(frame) for frame in frames]
        self._solids = Solids([frame["lidar"] for frame in frames])

    def changed(self, index: int, kind: str, parameters: Parameters, seed: int) -> FollowUp:
        instant, random = self._instants[index], np.random.default_rng([seed, index])

        def number(name: str) -> float:
            return float(parameters[name])

        match kind:
            case "identity":
                return FollowUp(instant.packed())
            case "mirror":
                return moving.mirror(instant)
            case "turned_rig":
                left = 1 if parameters["side"] == "left" else -1
                return moving.turn(instant, left * number("angle"))
            case "inserted_object":
                scene = None if instant.camera is None else self._scene
                return objects.insert(instant, scene, self._solids, index, parameters, seed)
            case "removed_object":
                return objects.remove(self._instants, self._solids, index, seed)
            case "fog":
                weakened = self._fogged(instant, number("visibility"), seed, random)
            case "lost_sensor":
                weakened = faults.lost(instant, str(parameters["sensor"]))
            case "degraded_sensor":
                sensor = str(parameters["sensor"])
                weakened = faults.degraded(instant, sensor, number("share"), random)
            case _:
                raise ValueError(f"{kind} is no transformation of a rig")
        return FollowUp(weakened.packed(), is_weakened=True)

    def measured(self, data: Data) -> Conditions:
        """Of a follow-up's picture, or of the source's where a fault has taken that."""
        picture = Instant.of(data).camera
        picture = self._instants[0].camera if picture is None else picture
        return {} if picture is None else measure(picture, self._scene)

    def probes(self) -> list[list[Data]]:
        return [[_probe(*each).packed() for each in enumerate(self._instants)]]

    def blank(self) -> Data:
        first = self._instants[0]
        camera = None if first.camera is None else np.zeros_like(first.camera)
        radar = None if first.radar is None else first.radar[:0]
        return Instant(camera, bare_ground(), radar, first.projection).packed()

    def shows(self, what: Matter) -> bool:
        return what == "object" and self._solids.has_any()

    @functools.cached_property
    def _scene(self) -> Scene:
        return find_scene(self.frames[0]["camera"])

    def _fogged(
        self, instant: Instant, visibility: float, seed: int, moving: np.random.Generator
    ) -> Instant:
        assert instant.lidar is not None
        result = instant._replace(lidar=fog.fogged_scan(instant.lidar, visibility, moving))
        if instant.camera is None:
            return result
        held = np.random.default_rng(seed)
        return result._replace(camera=fog.fogged_picture(instant, self._scene, visibility, held))


def _probe(index: int, instant: Instant) -> Instant:
    camera, lidar, radar, _ = instant
    return instant._replace(
        camera=None if camera is None else resaved(camera, 90),
        lidar=None if lidar is None else jittered("lidar", lidar, index),
        radar=None if radar is None else jittered("radar", radar, index),
    )
