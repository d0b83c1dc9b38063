"""The bundled LiDAR subject: it removes the ground, and clusters what stands on it."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from evita_ros.metamorphic.ranging.ground import VOXEL, fit_ground, ramp, voxels_of
from evita_ros.metamorphic.samples import Data, Detection, Output

# All in metres.
_LOWEST, _HIGHEST = 0.3, 2.5  # above the ground: what a vehicle could hit
_TIGHT_LINK, _LINK, _LOOSE_LINK = 0.35, 0.5, 0.65

_FLATTENING = 0.4  # of heights in a link: far off, a scanner's rings lie wide apart
_FEWEST_POINTS = 3


def find_clusters(scan: Data) -> Output:
    """A box for each cluster, weak ones too. The uncertainty is that of the ground."""
    voxels, counts = voxels_of(scan)
    ground = fit_ground(voxels)
    found = standing_clusters(voxels, ground.heights(voxels), counts) if ground.certainty else ()
    return Output(detections=found, uncertainty=1 - ground.certainty)


def standing_clusters(voxels: Data, heights: Data, counts: Data) -> tuple[Detection, ...]:
    """The surest first. `counts` are the points for which each voxel stands."""
    stands = (heights > _LOWEST) & (heights < _HIGHEST)
    if not stands.any():
        return ()
    voxels, counts, heights = voxels[stands], counts[stands], heights[stands]
    tight, clusters, loose = _linked(np.column_stack([voxels[:, :2], _FLATTENING * heights]))
    loose_counts = np.bincount(loose, counts)
    detections = []
    for rows in np.split(np.argsort(clusters), np.cumsum(np.bincount(clusters))[:-1]):
        if counts[rows].sum() >= _FEWEST_POINTS:
            # Near 1 if a shorter link would not split the cluster, nor a longer one add to it.
            core = np.bincount(tight[rows], counts[rows]).max()
            distinctness = core / loose_counts[loose[rows[0]]]
            detections.append(_detect(voxels[rows, :2], heights[rows], counts[rows], distinctness))
    return tuple(sorted(detections, key=lambda detection: -detection.confidence))


def _linked(voxels: Data) -> list[Data]:
    """Each voxel's Euclidean cluster, by the tight link, the usual one and the loose one."""
    tree, labels = KDTree(voxels), [np.arange(len(voxels))]
    for link in (_TIGHT_LINK, _LINK, _LOOSE_LINK):
        # A longer link only joins the last one's clusters, which spares most of the pairs.
        last = labels[-1]
        one, other = last[tree.query_pairs(link, output_type="ndarray").T]
        joins = one != other
        pairs = one[joins], other[joins]
        graph = coo_array((np.ones(joins.sum(), bool), pairs), shape=(last.max() + 1,) * 2)
        labels.append(connected_components(graph, directed=False)[1][last])
    return labels[1:]


def _detect(places: Data, heights: Data, counts: Data, distinctness: float) -> Detection:
    # Unlike the middle of the extents, the points' mean turns with the scan.
    centre = np.average(places, axis=0, weights=counts)
    half = np.abs(places - centre).max(axis=0) + VOXEL / 2
    radius = np.linalg.norm(places - centre, axis=1).max()
    confidence = (
        ramp(counts.sum(), 0, 40)
        * ramp(np.ptp(heights), -0.1, 0.5)  # A flat patch may be ground that left the plane.
        * ramp(-radius, -12, -4)  # A wall has no centre to speak of.
        * ramp(distinctness, 0, 0.9)
    )
    return Detection(box=(*(centre - half), *(centre + half)), confidence=confidence)
