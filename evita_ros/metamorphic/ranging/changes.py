"""The follow-ups of LiDAR and radar scans, for Equations 14 and 15."""

import math

import numpy as np
from numpy.typing import NDArray

from evita_ros.metamorphic.samples import Data, FollowUp, Parameters
from evita_ros.suites.values import Sensor

_ID = 3  # a radar scan's column


def change(
    kind: str, sensor: Sensor, scan: Data, parameters: Parameters, seed: int, frame: int
) -> FollowUp:
    """`frame` is the place in a held window. What happens to a track's id does not depend on it."""
    data = scan.astype(np.promote_types(scan.dtype, np.float32))
    rng = np.random.default_rng([seed, frame])
    match kind, sensor:
        case "identity", _:
            return FollowUp(data)
        case "mirror", _:
            return _moved(data, np.diag([1.0, -1.0]))
        case "turn", "lidar":
            angle = float(parameters["angle"])
            cos, sin = math.cos(angle), math.sin(angle)
            return _moved(data, np.array([[cos, -sin], [sin, cos]]))
        case "shift", "lidar":
            bearing = np.random.default_rng(seed).uniform(-math.pi, math.pi)
            step = float(parameters["distance"]) * np.array([math.cos(bearing), math.sin(bearing)])
            data[:, :2] += step
            to_source = np.eye(3)
            to_source[:2, 2] = -step
            return FollowUp(data, to_source)
        case "dropout", "lidar":
            return FollowUp(data[rng.random(len(data)) >= float(parameters["share"])])
        case "dropout", "radar":
            return FollowUp(data[_lots(data[:, _ID], seed) >= float(parameters["share"])])
        case "range_noise", _:
            places = data[:, : 3 if sensor == "lidar" else 2]
            places *= _stretches(places, float(parameters["deviation"]), rng)
            return FollowUp(data)
        case "renumber", "radar":
            data[:, _ID] = _other_ids(data[:, _ID], seed)
            return FollowUp(rng.permutation(data))
    raise ValueError(f"{kind} is no transformation of {sensor} scans")


def _moved(data: Data, orthogonal: NDArray[np.float64]) -> FollowUp:
    data[:, :2] = data[:, :2] @ orthogonal.T
    to_source = np.eye(3)
    to_source[:2, :2] = orthogonal.T
    return FollowUp(data, to_source)


def _stretches(places: Data, deviation: float, rng: np.random.Generator) -> Data:
    """For each place, its noisy range over its true one. None passes through the sensor."""
    ranges = np.linalg.norm(places, axis=1, keepdims=True)
    noisy = np.abs(rng.normal(ranges, deviation))
    return np.asarray(np.divide(noisy, ranges, out=np.ones_like(noisy), where=ranges > 0))


def _lots(ids: Data, seed: int) -> Data:
    """For each track, a number from 0 to 1 that depends on no other track."""
    keys = ids.astype(np.float64).view(np.uint64).tolist()
    return np.array([np.random.default_rng([key, seed]).random() for key in keys])


def _other_ids(ids: Data, seed: int) -> Data:
    """Flipping bits changes every id and their order, and never makes two alike."""
    whole, fraction = np.divmod(ids, 1)
    flipped = whole.astype(np.int64) ^ np.random.default_rng(seed).integers(1, 1024)
    return np.asarray(flipped + fraction)
