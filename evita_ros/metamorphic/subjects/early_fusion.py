"""The bundled early fusion: the measurements are pooled, and only then are objects sought.

LiDAR points and radar returns make one cloud. The picture paints each point with a weight.
"""

import numpy as np

from evita_ros.metamorphic.instant import Instant
from evita_ros.metamorphic.ranging.ground import Ground, fit_ground, voxels_of
from evita_ros.metamorphic.samples import Output
from evita_ros.metamorphic.subjects.clusters import standing_clusters
from evita_ros.metamorphic.subjects.rig_health import uncertainty_of, upright_edges

_USUAL_GROUND = Ground(np.array([0, 0, -1.7]))
_RETURN_HEIGHT = 0.8  # m; a radar does not say
_RETURN_WEIGHT = 6.0  # in LiDAR points
_PLAIN, _EDGED = 0.7, 1.5  # weights of a point, by what the picture shows there


def fuse_early(instant: Instant) -> Output:
    points, weights, ground = np.zeros((0, 3)), np.zeros(0), _USUAL_GROUND
    if instant.lidar is not None:
        voxels, counts = voxels_of(instant.lidar)
        if (fitted := fit_ground(voxels)).certainty:
            points, weights, ground = voxels, counts.astype(np.float64), fitted
    if instant.radar is not None:
        places = instant.radar[:, :2]
        points = np.vstack([points, np.column_stack([places, ground.at(places) + _RETURN_HEIGHT])])
        weights = np.concatenate([weights, np.full(len(places), _RETURN_WEIGHT)])
    edges = None
    if instant.camera is not None:
        edges = upright_edges(instant.camera)
        pixels, _, is_seen = instant.pixels(points)
        scale = np.divide(edges.shape[::-1], instant.camera.shape[1::-1])
        columns, rows = (pixels[is_seen] * scale).astype(int).T
        weights[is_seen] *= _PLAIN + (_EDGED - _PLAIN) * edges[rows, columns]
    return Output(
        detections=standing_clusters(points, ground.heights(points), weights),
        uncertainty=uncertainty_of(instant, edges, ground.certainty),
    )
