"""Where a rig's sensors are, from a file in KITTI's format."""

import math
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from evita_ros.errors import InputError
from evita_ros.metamorphic.inputs.opening import opened
from evita_ros.metamorphic.samples import Data

_MOST_BYTES = 100_000
_LINE = re.compile(r"\s*(\w+)\s*[:=]?(.*)")
_ROUNDING = 0.02  # of a rotation's numbers


class Calibration(NamedTuple):
    """From the LiDAR's frame to the picture, and from the radar's frame to the LiDAR's."""

    projection: Data | None = None
    radar_to_lidar: Data | None = None


class CalibrationFile:
    """Lines of a name and a matrix by rows. Only those that are asked for must be sound."""

    def __init__(self, file: Path) -> None:
        self._name = file.name
        try:
            with opened(file, _MOST_BYTES) as stream:
                text = stream.read().decode("utf-8-sig")
        except InputError as error:
            raise InputError(f"the calibration {file.name}: {error}") from error
        except UnicodeDecodeError as error:
            raise InputError(f"{file.name}: expected text in UTF-8; save it as that") from error
        self._lines: dict[str, list[tuple[int, str]]] = {}
        for number, line in enumerate(text.splitlines(), 1):
            if parts := _LINE.match(line.partition("#")[0]):
                self._lines.setdefault(parts[1].lower(), []).append((number, parts[2]))

    def projection(self) -> Data:
        rectifying = np.eye(4)
        if "r0_rect" in self._lines:
            rectifying[:3, :3] = self._matrix("R0_rect", 3)
        lens = self._matrix("P2", 4)
        if np.linalg.matrix_rank(lens[:, :3]) < 3:
            raise InputError(f"{self._name}: P2 is no camera's matrix")
        return np.asarray(lens @ rectifying @ self.motion("Tr_velo_to_cam"))

    def motion(self, name: str) -> Data:
        """As a matrix of 4 by 4."""
        matrix = self._matrix(name, 4)
        rotation = matrix[:, :3]
        if not np.allclose(rotation @ rotation.T, np.eye(3), atol=_ROUNDING):
            raise InputError(f"{self._name}: {name} is no rotation and shift, written by rows")
        return np.vstack([matrix, (0, 0, 0, 1)])

    def _matrix(self, name: str, columns: int) -> Data:
        if not (lines := self._lines.get(name.lower())):
            raise InputError(f"{self._name}: expected a line `{name}:` with {3 * columns} numbers")
        number, text = lines[-1]
        place = f"{self._name}, line {number}"
        if len(lines) > 1:
            raise InputError(f"{place}: expected {name} once, found it a second time")
        words = [word.strip(",;") for word in text.replace("[", " ").replace("]", " ").split()]
        numbers = [_number(word, place) for word in words if word]
        if len(numbers) != 3 * columns:
            raise InputError(f"{place}: expected {3 * columns} numbers, found {len(numbers)}")
        return np.reshape(numbers, (3, columns))


def _number(word: str, place: str) -> float:
    try:
        if math.isfinite(number := float(word)):
            return number
    except ValueError:
        pass
    raise InputError(
        f"{place}: expected numbers such as -0.5 with spaces between, found {word[:40]!r}"
    )
