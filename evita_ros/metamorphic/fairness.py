"""What a subject may be held to in a pair of inputs. Only the inputs decide."""

import math

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter

from evita_ros.metamorphic.mapping import Points, mapped, mapped_box
from evita_ros.metamorphic.samples import Data, FollowUp

_COMPARABLE_SHARE = 0.8
_PLAIN_CONTRAST, _AT_SIZE = 12.0, 0.03
"""The grey levels' deviation at which a person plainly sees a car of this share of the width."""
_KEPT_CONTRAST = 0.6
_EDGE = 0.01  # of the width


def is_comparable(points: Points, follow_up: FollowUp) -> NDArray[np.bool_]:
    """A point past the picture's edge counts as the nearest pixel."""
    if (mask := follow_up.comparable) is None:
        return np.ones(len(points), bool)
    x, y = np.clip(points, 0, np.subtract(mask.shape[::-1], 1)).astype(int).T
    return np.asarray(mask[y, x])


def is_settled(boxes: Points, follow_up: FollowUp) -> NDArray[np.bool_]:
    """Of each box: that the change neither hides nor uncovers any of it."""
    places = shapely.box(*boxes.T)
    touches = [shapely.intersects(shapely.Polygon(one), places) for one in follow_up.unsettled]
    return np.asarray(~np.any([np.zeros(len(boxes), bool), *touches], axis=0))


def must_stay(box: Points, source: Data, follow_up: FollowUp) -> bool:
    """Not if the change leaves only a faint trace of it. A larger thing needs less contrast."""
    if not _is_shown(box, source, follow_up):
        return False
    moved = mapped_box(box, np.linalg.inv(follow_up.to_source))
    needed = min(_plain_contrast(box, source), _KEPT_CONTRAST * _contrast(_inside(box, source)))
    return _contrast(_inside(moved, follow_up.data)) >= needed


def is_plain(box: Points, picture: Data) -> bool:
    """Whether a person would see at a glance what is in the box."""
    return _contrast(_inside(box, picture)) >= _plain_contrast(box, picture)


def _plain_contrast(box: Points, picture: Data) -> float:
    size = max(box[2] - box[0], box[3] - box[1]) / picture.shape[1]
    return _PLAIN_CONTRAST * math.sqrt(_AT_SIZE / max(size, 1e-6))


def must_be_old(box: Points, source: Data, follow_up: FollowUp) -> bool:
    """Of a follow-up's box, mapped back. What a crop cuts in two may look like something else."""
    height, width = source.shape[:2]
    corners = mapped([(0, 0), (width, height)], follow_up.to_source)
    is_cropped = not np.allclose(np.sort(corners, axis=0), [(0, 0), (width, height)])
    moved = mapped_box(box, np.linalg.inv(follow_up.to_source))
    to_edge = min(*moved[:2], width - moved[2], height - moved[3])
    return _is_shown(box, source, follow_up) and not (is_cropped and to_edge < _EDGE * width)


def _is_shown(box: Points, source: Data, follow_up: FollowUp) -> bool:
    if not _inside(box, source).size:
        return False
    mask = follow_up.comparable
    return mask is None or bool(_inside(box, mask).mean() >= _COMPARABLE_SHARE)


def _inside(box: Points, picture: Data) -> Data:
    ends = [np.floor(box[:2]), np.ceil(box[2:])]
    low, high = np.clip(ends, 0, picture.shape[1::-1]).astype(int)
    return picture[low[1] : high[1], low[0] : high[0]]


def _contrast(part: Data) -> float:
    """Blurred, as a sensor's noise shows nothing."""
    return float(gaussian_filter(part.mean(axis=2), 1).std()) if part.size else 0.0
