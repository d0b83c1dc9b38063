"""Radar tracks as comma2k19 keeps them: an array of times, and one with a row for each."""

import itertools
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from evita_ros.errors import InputError
from evita_ros.metamorphic.inputs.radar_table import MOST_TRACKS
from evita_ros.metamorphic.samples import Data, Frame

TIMES_FILE = "radar_t.npy"
VALUES_FILE = "radar_value.npy"
_NUM_COLUMNS = 7
_COLUMNS = [0, 1, 2, 5]  # forward, left, relative speed, and the CAN address as the id
# Each track is a CAN message with a time of its own. In the data set's example, those of a cycle
# are at most 7 ms apart, and then there is a pause of at least 35 ms.
_PAUSE = 0.02  # s


def radar_array_frames(folder: Path) -> Iterator[Frame]:
    times, values = _mapped(folder / TIMES_FILE), _mapped(folder / VALUES_FILE)
    if times.ndim != 1 or not len(times) or values.shape != (len(times), _NUM_COLUMNS):
        raise InputError(
            f"{VALUES_FILE} needs a row of {_NUM_COLUMNS} for each time in {TIMES_FILE}; "
            f"their shapes are {values.shape} and {times.shape}"
        )
    if not np.isfinite(times).all() or ((gaps := np.diff(times)) < -_PAUSE).any():
        raise InputError(f"the times in {TIMES_FILE} are not in order")
    starts = np.flatnonzero(gaps > _PAUSE) + 1
    for number, (start, end) in enumerate(itertools.pairwise([0, *starts, len(times)])):
        if end - start > MOST_TRACKS:
            raise InputError(f"the scan at time {times[start]} has more than {MOST_TRACKS:,} rows")
        scan = np.array(values[start:end, _COLUMNS], np.float64, order="C")
        yield Frame(number, scan[np.isfinite(scan).all(axis=1)], float(times[start]))


def _mapped(file: Path) -> Data:
    """What would need unpickling cannot be mapped."""
    try:
        array: Data = np.lib.format.open_memmap(file, mode="r")
    except OSError as error:
        raise InputError(f"{file.name} cannot be read: {error.strerror}") from error
    except Exception as error:  # a damaged header reaches Python's own parser
        raise InputError(f"{file.name} is not a whole array of numbers: {error}") from error
    if array.dtype.kind != "f":
        raise InputError(f"{file.name} holds {array.dtype}, not floats")
    return array
