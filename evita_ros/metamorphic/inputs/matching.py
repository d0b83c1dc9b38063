"""A rig's sensors, matched by time into instants."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from evita_ros.errors import InputError
from evita_ros.metamorphic.inputs.calibration import Calibration
from evita_ros.metamorphic.instant import NAMES, Instant, Part
from evita_ros.metamorphic.samples import Data, Frame


class Shot(NamedTuple):
    """What one sensor gave at `time`, in seconds. It is read only if it finds partners."""

    time: float
    read: Callable[[], Data]


class Rig(NamedTuple):
    shots: Mapping[Part, Callable[[], Iterator[Shot]]]
    """In the order of time."""
    calibration: Callable[[], Calibration]


class _Nearest:
    def __init__(self, shots: Iterator[Shot]) -> None:
        self._shots = shots
        self._now, self._next = next(shots, None), next(shots, None)

    def to(self, time: float) -> Shot | None:
        """Times must not go back."""
        while self._now and self._next and self._now.time + self._next.time <= 2 * time:
            self._now, self._next = self._next, next(self._shots, None)
        return self._now


def instants(rig: Rig, max_skew: float, warn: Callable[[str], None]) -> Iterator[Frame]:
    """Each LiDAR scan, with the other sensors' nearest. One that is damaged costs only itself."""
    calibration = rig.calibration()
    others = {part: _Nearest(shots()) for part, shots in rig.shots.items() if part != "lidar"}
    alone, closest, problems, count = Counter[str](), np.inf, list[str](), 0
    for count, scan in enumerate(rig.shots["lidar"](), 1):
        shots = {part: nearest.to(scan.time) for part, nearest in others.items()}
        skews = {part: abs(one.time - scan.time) if one else np.inf for part, one in shots.items()}
        closest = min(closest, max(skews.values()))
        if (worst := max(skews, key=skews.__getitem__)) and skews[worst] > max_skew:
            alone[NAMES[worst]] += 1
            continue
        try:
            given = {part: one.read() for part, one in shots.items() if one}
            radar = _moved(given.get("radar"), calibration.radar_to_lidar)
            instant = Instant(given.get("camera"), scan.read(), radar, calibration.projection)
        except InputError as error:
            problems[:] = problems or [f"frame {count - 1}: {error}"]
        else:
            yield Frame(count - 1, instant.packed(), scan.time)
    if problems:
        raise InputError(problems[0])
    lack = f"no frame of the {' or the '.join(alone)} within {max_skew:g} s"
    if alone and alone.total() == count:
        hint = f"; the best match is {closest:.3g} s apart" if np.isfinite(closest) else ""
        raise InputError(f"its LiDAR scans have {lack}{hint}. Check the clocks, or --max-skew")
    if alone:
        warn(f"{alone.total():,} of {count:,} LiDAR scans were left out, with {lack}.")


def _moved(radar: Data | None, to_lidar: Data | None) -> Data | None:
    if radar is None or to_lidar is None:
        return radar
    places = radar[:, :2] @ to_lidar[:2, :2].T + to_lidar[:2, 3]
    return np.column_stack([places, radar[:, 2:]])
