"""The rig in a ROS 2 bag: its topics, and its calibration from /tf_static and CameraInfo."""

import functools
import itertools
import os
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from evita_ros.errors import InputError
from evita_ros.logs.bags.entries import Entry
from evita_ros.logs.bags.reader import first_entries, read_entries
from evita_ros.logs.log import Parts
from evita_ros.metamorphic.inputs.bag_topics import Losses, absolute, message_of
from evita_ros.metamorphic.inputs.calibration import Calibration
from evita_ros.metamorphic.inputs.matching import Rig, Shot
from evita_ros.metamorphic.inputs.sensor_messages import (
    TYPES,
    decoded,
    is_depth,
    sensor_of,
    time_of,
)
from evita_ros.metamorphic.instant import NAMES, Part
from evita_ros.metamorphic.samples import Data

_INFO = "sensor_msgs/msg/CameraInfo"
_MOST_TF = 1000  # messages of /tf, for rigs that publish their fixed frames there
_Links = dict[str, tuple[str, Data]]
"""By a frame, its parent and the way there."""


def bag_rig(parts: Parts, topics: Collection[str], wanted: frozenset[str]) -> Rig:
    """`topics` choose where a sensor has several. They leave no sensor out."""
    firsts: dict[str, Any] = {}
    for entry in first_entries(parts, Losses().note, lambda one: one.type_name in (*TYPES, _INFO)):
        firsts.setdefault(absolute(entry.channel.topic), message_of(entry))
    infos = {name: one for name, one in firsts.items() if one.__msgtype__ == _INFO}
    offered: dict[Part, list[str]] = {}
    for topic, message in sorted(firsts.items()):
        if topic not in infos and not is_depth(message):
            offered.setdefault(sensor_of(message, topic), []).append(topic)
    named = set(map(absolute, topics))
    chosen = {part: _one_of(part, its, named) for part, its in offered.items() if part in wanted}
    frames = {part: _frame_of(firsts[topic]) for part, topic in chosen.items()}

    @functools.cache
    def lens() -> _Lens:
        return _Lens(chosen["camera"], frames["camera"], infos)

    @functools.cache
    def calibration() -> Calibration:
        ends = {part: lens().frame if part == "camera" else frames[part] for part in frames}
        motions = _motions(parts, frames["lidar"], set(ends.values()))
        return Calibration(
            lens().matrix @ np.linalg.inv(motions[ends["camera"]]) if "camera" in ends else None,
            motions[ends["radar"]] if "radar" in ends else None,
        )

    def read(part: Part, message: Any) -> Data:
        data = decoded(message, part)
        return lens().rectified(data) if part == "camera" else data

    shots = {
        part: functools.partial(_shots, parts, topic, functools.partial(read, part))
        for part, topic in chosen.items()
    }
    return Rig(shots, calibration)


def _one_of(part: Part, topics: list[str], named: set[str]) -> str:
    first, *others = [one for one in topics if one in named] or topics
    if others:
        raise InputError(
            f"has {len(others) + 1} {NAMES[part]} topics; choose one with --topic: "
            + ", ".join([first, *others])
        )
    return first


def _frame_of(message: Any) -> str:
    return str(message.header.frame_id).lstrip("/")


def _shots(parts: Parts, topic: str, read: Callable[[Any], Data]) -> Iterator[Shot]:
    losses = Losses()
    for _, entry in read_entries(parts, losses.note, lambda one: absolute(one.topic) == topic):
        try:
            message = message_of(entry)
        except InputError as error:
            losses.texts.append(f"{topic}: {error}")
        else:
            yield Shot(time_of(message, entry), functools.partial(read, message))
    if losses.texts:
        raise InputError(str(losses))


class _Lens:
    """A subject gets pictures with no distortion, so that one matrix says all."""

    def __init__(self, topic: str, frame: str, infos: Mapping[str, Any]) -> None:
        def likeness(name: str) -> tuple[int, bool]:
            return len(os.path.commonpath([name, topic])), _frame_of(infos[name]) == frame

        if not infos or likeness(name := max(infos, key=likeness)) == (1, False):
            raise InputError(f"has no CameraInfo for {topic}, beside it or in its frame")
        self._info = info = infos[name]
        self.frame = _frame_of(info) or frame
        self._is_raw = "rect" not in topic and bool(np.any(info.d))
        rectifying = np.eye(4)
        if self._is_raw or not np.any(info.p):
            self.matrix = np.column_stack([info.k.reshape(3, 3), np.zeros(3)])
        else:
            rectifying[:3, :3] = info.r.reshape(3, 3) if np.any(info.r) else np.eye(3)
            self.matrix = info.p.reshape(3, 4) @ rectifying
        if not np.isfinite(self.matrix).all() or np.linalg.matrix_rank(self.matrix[:, :3]) < 3:
            raise InputError(f"{name} is of a camera that was not calibrated")

    def rectified(self, picture: Data) -> Data:
        info, (height, width) = self._info, picture.shape[:2]
        if (info.width, info.height) != (width, height):
            raise InputError(
                f"the picture has {width} by {height} pixels, "
                f"but its CameraInfo is for {info.width} by {info.height}"
            )
        if not self._is_raw:
            return picture
        lens = self.matrix[:, :3]
        try:
            if info.distortion_model == "equidistant":
                return np.asarray(cv2.fisheye.undistortImage(picture, lens, info.d, Knew=lens))
            return np.asarray(cv2.undistort(picture, lens, info.d))
        except cv2.error as error:
            raise InputError(f"{len(info.d)} coefficients are no model of distortion") from error


def _motions(parts: Parts, target: str, frames: set[str]) -> dict[str, Data]:
    """From each of `frames` to `target`."""
    links: _Links = {}
    for topic, most in (("/tf_static", None), ("/tf", _MOST_TF)):
        entries = read_entries(parts, Losses().note, functools.partial(_is_tf, topic))
        for _, entry in itertools.islice(entries, most):
            links = _links_in(entry) | links
        root, to_root = _to_root(target, links)
        ways = {frame: _to_root(frame, links) for frame in frames}
        if not (apart := sorted(frame for frame, way in ways.items() if way[0] != root)):
            return {frame: np.linalg.inv(to_root) @ way[1] for frame, way in ways.items()}
    raise InputError(f"neither /tf_static nor /tf leads from {apart[0]!r} to {target!r}")


def _is_tf(topic: str, channel: Any) -> bool:
    return bool(channel.type_name == "tf2_msgs/msg/TFMessage" and channel.topic.endswith(topic[1:]))


def _links_in(entry: Entry) -> _Links:
    links = {}
    for one in message_of(entry).transforms:
        shift, turn, motion = one.transform.translation, one.transform.rotation, np.eye(4)
        quaternion = np.array([turn.x, turn.y, turn.z, turn.w])
        motion[:3, 3] = shift.x, shift.y, shift.z
        if quaternion.any() and np.isfinite([*quaternion, *motion[:3, 3]]).all():
            motion[:3, :3] = Rotation.from_quat(quaternion).as_matrix()
            links[one.child_frame_id.lstrip("/")] = _frame_of(one), motion
    return links


def _to_root(frame: str, links: _Links) -> tuple[str, Data]:
    motion, passed = np.eye(4), set()
    while frame in links and frame not in passed:
        passed.add(frame)
        frame, step = links[frame]
        motion = step @ motion
    return frame, motion
