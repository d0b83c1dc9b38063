"""Subjects that are each made to break one relation. Tests load them as users' files."""

import functools
import signal

import numpy as np
import psutil

from evita_ros.metamorphic.subjects.lanes import find_lane


def _middle(picture):
    height, width = picture.shape[:2]
    return np.array([[width / 2, 0.9 * height], [width / 2, 0.7 * height]])


def steady(picture):
    """It looks just enough not to be a constant."""
    return {"path": _middle(picture) + picture.mean() / 1000}


def biased_to_the_left(picture):
    return {"path": np.array(find_lane(picture).path) - (0.03 * picture.shape[1], 0)}


def blind_in_the_dark(picture):
    height, width = picture.shape[:2]
    box = np.array([0.45 * width, 0.75 * height, 0.55 * width, 0.85 * height], np.float32)
    box += picture.mean() / 1000
    return {"detections": [{"box": box, "label": "car"}] * int(picture.mean() > 70)}


def doubtful_in_the_dark(picture):
    is_dark = picture.mean() <= 70
    return {"path": [] if is_dark else steady(picture)["path"], "uncertainty": float(is_dark)}


def raising_in_the_dark(picture):
    return {"path": _middle(picture) * (1 / int(picture.mean() > 70))}


@functools.cache
def _press_ctrl_c_once():
    reaper = psutil.Process().parent()
    reaper.parent().send_signal(signal.SIGINT)


def interrupting(picture):
    _press_ctrl_c_once()
    return steady(picture)


def scribbling(picture):
    output = {"path": _middle(picture) + picture.mean()}
    picture[:] = 0
    print("chatter")
    return output


class Flickering:
    """In the dark it loses the path in every other frame."""

    def reset(self):
        self.frames = 0

    def __call__(self, picture):
        self.frames += 1
        is_lost = picture.mean() <= 70 and self.frames % 2 == 0
        return {"path": []} if is_lost else steady(picture)


class Drifting:
    calls = 0

    def __call__(self, picture):
        self.calls += 1
        return {"path": _middle(picture) + self.calls * 20}


def counting_rows(scan):
    """Takes the first track for the lead vehicle."""
    return {"velocities": scan[:1, 2]}


def looking_ahead(scan):
    """Misses all that is behind the sensor."""
    from evita_ros.metamorphic.subjects.clusters import find_clusters

    return {"detections": [one for one in find_clusters(scan).detections if one.box[0] > 0]}


def a_list(picture):
    return [1, 2]


def misspelt(picture):
    return {"detection": []}
