"""The bundled late fusion: each sensor finds objects by itself, and only their lists are merged.

The camera's have a bearing and no range, so they bear others out and are never reported alone.
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from evita_ros.metamorphic.camera.pixels import Field
from evita_ros.metamorphic.differences import boxes_of, gaps_between
from evita_ros.metamorphic.instant import Instant
from evita_ros.metamorphic.samples import Data, Detection, Output
from evita_ros.metamorphic.subjects.clusters import find_clusters
from evita_ros.metamorphic.subjects.rig_health import uncertainty_of, upright_edges

_RADAR_LINK = 1.0  # m
_RETURN = 0.25  # the confidence that one return gives
_SAME_OBJECT = 0.5  # m between a LiDAR's box and a radar's
_BAND = 0.06  # of the picture's width, under the horizon: where road users' bodies are
_EDGED = (0.2, 0.4)  # of a column, from which the camera has an object, and is sure of it
_LIDAR_TRUST, _RADAR_TRUST, _CAMERA_TRUST = 0.92, 0.6, 0.4


def fuse_late(instant: Instant) -> Output:
    lidar = Output(uncertainty=1) if instant.lidar is None else find_clusters(instant.lidar)
    solids, echoes = lidar.detections or (), _radar_objects(instant.radar)
    is_same = gaps_between(boxes_of(solids), boxes_of(echoes)) <= _SAME_OBJECT
    strengths = _RADAR_TRUST * np.array([one.confidence for one in echoes])
    by_radar = (is_same * strengths).max(axis=1, initial=0)
    is_alone = is_same.sum(axis=0) == 0
    found = [*solids, *(one for one, alone in zip(echoes, is_alone, strict=True) if alone)]
    own = np.array([one.confidence for one in found])

    # A noisy-or. The others add the less, the less an object is one in the first place.
    doubts = np.concatenate([1 - _LIDAR_TRUST * own[: len(solids)], 1 - strengths[is_alone]])
    doubts[: len(solids)] *= 1 - own[: len(solids)] * by_radar
    edges = None if instant.camera is None else upright_edges(instant.camera)
    if edges is not None:
        doubts *= 1 - own * _CAMERA_TRUST * _by_camera(instant, edges, found)
    detections = (
        Detection(box=one.box, confidence=1 - doubt)
        for one, doubt in zip(found, doubts, strict=True)
    )
    return Output(
        detections=tuple(sorted(detections, key=lambda one: -one.confidence)),
        uncertainty=uncertainty_of(instant, edges, 1 - lidar.uncertainty),
    )


def _radar_objects(scan: Data | None) -> list[Detection]:
    if scan is None or not len(scan):
        return []
    tree = KDTree(scan[:, :2])
    count, labels = connected_components(tree.sparse_distance_matrix(tree, _RADAR_LINK))
    groups = (scan[labels == label, :2] for label in range(count))
    return [
        Detection(
            box=(*(places.min(axis=0) - 0.25), *(places.max(axis=0) + 0.25)),
            confidence=1 - (1 - _RETURN) ** len(places),
        )
        for places in groups
    ]


def _by_camera(instant: Instant, edges: Field, found: Sequence[Detection]) -> Data:
    """For each, the confidence of the camera's object at its bearings: its most edged column."""
    assert instant.camera is not None
    boxes, scale = boxes_of(found), edges.shape[1] / instant.camera.shape[1]
    corners = boxes[:, [0, 1, 0, 3, 2, 1, 2, 3]].reshape(-1, 2)
    pixels, _, is_seen = instant.pixels(np.insert(corners, 2, instant.eye[2], axis=1))
    ahead = instant.eye + 100 * np.array([[np.cos(instant.ahead), np.sin(instant.ahead), 0]])
    horizon = int(np.clip(instant.pixels(ahead)[0][0, 1] * scale, 0, len(edges) - 1))
    columns = edges[horizon : horizon + round(_BAND * edges.shape[1])].mean(axis=0)
    confidences = np.interp(columns, _EDGED, (0, 1))
    result, spans = np.zeros(len(boxes)), pixels[:, 0].reshape(-1, 4) * scale
    for index in np.flatnonzero(is_seen.reshape(-1, 4).all(axis=1)):
        its = slice(int(spans[index].min()), int(spans[index].max()) + 1)
        result[index] = confidences[its].max()
    return result
