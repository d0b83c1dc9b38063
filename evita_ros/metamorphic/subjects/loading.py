"""What `--subject` names: a bundled subject, a user's callable, or a Hugging Face detector."""

import contextlib
import threading
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from evita_ros import user_code
from evita_ros.core.spelling import did_you_mean
from evita_ros.errors import InputError
from evita_ros.metamorphic.instant import PARTS
from evita_ros.metamorphic.samples import Output
from evita_ros.metamorphic.subjects.calls import LocalSubject, Subject
from evita_ros.metamorphic.subjects.clusters import find_clusters
from evita_ros.metamorphic.subjects.detector import load_detector
from evita_ros.metamorphic.subjects.early_fusion import fuse_early
from evita_ros.metamorphic.subjects.isolated import IsolatedSubject
from evita_ros.metamorphic.subjects.lanes import find_lane
from evita_ros.metamorphic.subjects.late_fusion import fuse_late
from evita_ros.metamorphic.subjects.radar_speed import find_speeds
from evita_ros.suites.values import Sensor

_BUNDLED: Mapping[str, tuple[Sensor, Callable[[Any], Output]]] = {
    "lanes": ("camera", find_lane),
    "clusters": ("lidar", find_clusters),
    "radar_speed": ("radar", find_speeds),
    "early_fusion": ("fusion", fuse_early),
    "late_fusion": ("fusion", fuse_late),
}


@contextlib.contextmanager
def open_subjects(
    name: str | None, timeout: float | None, stop: threading.Event | None = None
) -> Iterator[dict[Sensor, Subject]]:
    """With no name, each sensor's bundled subject. With no `timeout`, a user's is run here."""
    if name is None or name in _BUNDLED:
        yield {
            sensor: LocalSubject(key, function)
            for key, (sensor, function) in _BUNDLED.items()
            if key == name or (name is None and sensor in PARTS)
        }
    elif ":" not in name or Path(name).is_dir():
        yield {"camera": _detector(name)}
    elif timeout is None:
        with user_code.printing_to_stderr():
            function = user_code.load_callable(_source(name))
        yield _by_sensor(LocalSubject(name, function))
    else:
        with contextlib.closing(IsolatedSubject(name, _source(name), timeout, stop)) as subject:
            subject.read_attributes()
            yield _by_sensor(subject)


def _detector(name: str) -> Subject:
    if user_code.is_file_name(name) or not ("/" in name or Path(name).is_dir()):
        raise InputError(
            f"--subject {name}: expected {', '.join(_BUNDLED)}, file.py:function, "
            "package.module:function, or a Hugging Face detector's owner/name or folder"
            + did_you_mean(name, _BUNDLED)
        )
    detector = load_detector(name)
    return LocalSubject(detector.name, detector)


def _source(name: str) -> str:
    try:
        return user_code.normalised(name)
    except ValueError:
        raise InputError(
            f"--subject {name}: expected file.py:function or package.module:function"
        ) from None


def _by_sensor(subject: Subject) -> dict[Sensor, Subject]:
    sensors = subject.sensors
    if sensors == ("fusion",):
        return {"fusion": subject}
    if unknown := [one for one in sensors if one not in PARTS]:
        raise InputError(
            f"{subject.name}: its sensor is {unknown[0]!r}; expected {', '.join(PARTS)}, "
            "a list of those, or fusion"
        )
    if len(sensors) < 2:
        return {each: subject for each in PARTS if each in sensors or not sensors}
    if "lidar" not in sensors:
        raise InputError(f"{subject.name}: a fused subject's sensors must include lidar")
    return {"fusion": subject}
