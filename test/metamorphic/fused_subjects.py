"""Subjects that claim to fuse, each with one fault. Tests load them as users' files."""

import numpy as np
from scipy import ndimage

from evita_ros.metamorphic.subjects.late_fusion import fuse_late
from evita_ros.metamorphic.subjects.rig_health import upright_edges


def fused(function, sensor="fusion"):
    function.sensor = sensor
    return function


def _posing(instant, detections):
    """It is as doubtful as an honest fusion would be, whenever a sensor is missing."""
    missing = sum(part is None for part in instant[:3])
    return {"detections": detections, "uncertainty": 0.1 + 0.6 * bool(missing)}


@fused
def lidar_only(instant):
    return _posing(instant, fuse_late(instant.without(["camera", "radar"])).detections)


@fused
def radar_only(instant):
    found = fuse_late(instant.without(["camera", "lidar"])).detections
    return _posing(instant, [{"box": one.box} for one in found])


@fused
def camera_only(instant):
    """Each patch of upright edges stands where its foot meets the ground."""
    detections = []
    if instant.camera is not None:
        edges = upright_edges(instant.camera)
        scale = instant.camera.shape[1] / edges.shape[1]
        for rows, columns in ndimage.find_objects(ndimage.label(edges > 0.25)[0]):
            pixel = scale * (columns.start + columns.stop) / 2, scale * rows.stop, 1
            ray = np.linalg.solve(instant.projection[:, :3], pixel)
            if ray[2] < -0.02:
                x, y, _ = instant.eye + ray * (1.7 + instant.eye[2]) / -ray[2]
                detections.append({"box": (x - 0.5, y - 0.5, x + 0.5, y + 0.5)})
    return _posing(instant, detections)


@fused
def frank_lidar_only(instant):
    return {"detections": lidar_only(instant)["detections"]}


@fused
def radar_as_a_fallback(instant):
    return fuse_late(instant if instant.lidar is None else instant.without(["radar"]))


def _without_radar(instant):
    assert instant.radar is None
    return fuse_late(instant)


camera_and_lidar = fused(_without_radar, ["lidar", "camera"])


@fused
def surer_alone(instant):
    """It takes its sensors' disagreement for its doubt, and one sensor less disagrees less."""
    return fuse_late(instant).model_copy(update={"uncertainty": 0.1 * len(instant.parts)})


@fused
def needs_its_camera(instant):
    instant.camera.mean()
    return fuse_late(instant)


@fused
def constant(_instant):
    return {"detections": [{"box": (12, -4.5, 14, -2.7)}]}


@fused
def barely_touched(instant):
    """The camera and the radar only make its numbers tremble."""
    parts = [part for part in (instant.camera, instant.radar) if part is not None]
    tremor = np.sin(sum(part[:, :50].sum() for part in parts))
    found = [
        {"box": np.add(one.box, 0.05 * tremor), "confidence": one.confidence + 0.02 * tremor}
        for one in lidar_only(instant)["detections"]
        if one.confidence > 0.02
    ]
    return {"detections": found, "uncertainty": 0.1 + 0.6 * (len(instant.parts) < 3) + tremor / 20}
