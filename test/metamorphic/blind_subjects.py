"""Subjects that do not heed their input, for any one sensor. Tests load them as users' files."""

import numpy as np

from evita_ros.metamorphic.subjects.clusters import find_clusters
from evita_ros.metamorphic.subjects.lanes import find_lane
from evita_ros.metamorphic.subjects.radar_speed import find_speeds

_CHANCE = np.random.default_rng(0)


def _is_radar(data):
    return len(data) < 1000


def _made_up(data, aside):
    """`aside` is from -1 to 1."""
    if data.ndim == 3:
        height, width = data.shape[:2]
        return {"path": [(width / 2, 0.9 * height), (width * (0.5 + aside / 4), 0.65 * height)]}
    if _is_radar(data):
        return {"velocities": [10 * aside]}
    return {"detections": [{"box": (10, 10 * aside - 1, 14, 10 * aside + 1)}]}


def _nothing(data):
    return {key: [] for key in _made_up(data, 0)}


def honest(data):
    if data.ndim == 3:
        return find_lane(data)
    return find_speeds(data) if _is_radar(data) else find_clusters(data)


def constant(data):
    return _made_up(data, 0)


def random(data):
    return _made_up(data, _CHANCE.uniform(-1, 1))


def doubtful_constant(data):
    return constant(data) | {"uncertainty": 1}


def doubtful_random(data):
    return random(data) | {"uncertainty": 1}


def empty(data):
    return _nothing(data)


def doubtful_empty(data):
    return _nothing(data) | {"uncertainty": 1}


class Late:
    """It is right about the frame before. It never forgets, not even between sources."""

    last = None

    def __call__(self, data):
        answer, self.last = self.last, honest(data)
        return self.last if answer is None else answer


class LateWithReset(Late):
    """A delay that is the same on a source and on its follow-up, and none on a first frame."""

    def reset(self):
        self.last = None


def no_boxes(picture):
    return {"detections": []}


def faint_random_boxes(picture):
    corner = _CHANCE.uniform(0.2, 0.7, 2) * picture.shape[1::-1]
    return {"detections": [{"box": (*corner, *(corner + 30)), "confidence": 0.4}]}


def whole_box(data):
    """It tells the blank from the rest, and its confidence follows the input."""
    is_blank = not data.any() if data.ndim == 3 else np.ptp(data[:, 2]) < 1
    box = (0, 0, *data.shape[1::-1]) if data.ndim == 3 else (-60, -60, 60, 60)
    found = {"box": box, "label": "car", "confidence": 0.95 + 0.04 * np.sin(data.mean())}
    return {"detections": [] if is_blank else [found]}


def faint_whole_box(data):
    return {"detections": [one | {"confidence": 0.4} for one in whole_box(data)["detections"]]}


def restless_box_in_the_sky(picture):
    left = picture.shape[1] / 2 + picture.mean() / 100
    return {"detections": [{"box": (left - 20, 10, left + 20, 50), "label": "traffic light"}]}


def every_track(scan):
    return {"velocities": scan[:, 2]}
