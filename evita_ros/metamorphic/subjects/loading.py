"""What `--subject` names: a bundled subject, a user's callable, or a Hugging Face detector."""

import contextlib
import threading
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from evita_ros import user_code
from evita_ros.core.spelling import did_you_mean
from evita_ros.errors import InputError
from evita_ros.metamorphic.samples import Data, Output
from evita_ros.metamorphic.subjects.calls import LocalSubject, Subject
from evita_ros.metamorphic.subjects.clusters import find_clusters
from evita_ros.metamorphic.subjects.detector import load_detector
from evita_ros.metamorphic.subjects.isolated import IsolatedSubject, sensor_of
from evita_ros.metamorphic.subjects.lanes import find_lane
from evita_ros.metamorphic.subjects.radar_speed import find_speeds
from evita_ros.suites.values import Sensor

_BUNDLED: Mapping[str, tuple[Sensor, Callable[[Data], Output]]] = {
    "lanes": ("camera", find_lane),
    "clusters": ("lidar", find_clusters),
    "radar_speed": ("radar", find_speeds),
}
_SENSORS = tuple(sensor for sensor, _ in _BUNDLED.values())


@contextlib.contextmanager
def open_subjects(
    name: str | None, timeout: float | None, stop: threading.Event | None = None
) -> Iterator[dict[Sensor, Subject]]:
    """With no name, each sensor's bundled subject. With no `timeout`, a user's is run here."""
    if name is None or name in _BUNDLED:
        chosen = ((key, *each) for key, each in _BUNDLED.items() if name in (None, key))
        yield {sensor: LocalSubject(key, function) for key, sensor, function in chosen}
    elif ":" not in name or Path(name).is_dir():
        yield {"camera": _detector(name)}
    elif timeout is None:
        with user_code.printing_to_stderr():
            function = user_code.load_callable(_source(name))
        yield _by_sensor(LocalSubject(name, function), sensor_of(function))
    else:
        with contextlib.closing(IsolatedSubject(name, _source(name), timeout, stop)) as subject:
            yield _by_sensor(subject, subject.sensor())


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


def _by_sensor(subject: Subject, sensor: str | None) -> dict[Sensor, Subject]:
    if sensor not in (None, *_SENSORS):
        raise InputError(
            f"{subject.name}: its sensor is {sensor!r}; expected {', '.join(_SENSORS)}"
        )
    return {each: subject for each in _SENSORS if sensor in (None, each)}
