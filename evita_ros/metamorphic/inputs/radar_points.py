"""Radar returns from View of Delft's files, point clouds, and the messages of radar_msgs."""

import functools
import math
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from evita_ros.errors import InputError
from evita_ros.metamorphic.inputs.opening import opened
from evita_ros.metamorphic.inputs.radar_table import MOST_TRACKS
from evita_ros.metamorphic.samples import Data, Frame

SPEED_FIELDS = (
    "doppler",
    "doppler_velocity",
    "radial_velocity",
    "radial_speed",
    "range_rate",
    "v_r",
    "velocity",
    "speed",
)
_DELFT_COLUMNS = 7  # x, y, z, RCS, radial speed, the same without the own motion, and the scan
_LAYOUTS = {
    "RadarReturn": "float32 range; float32 azimuth; float32 elevation; float32 doppler_velocity;"
    "float32 amplitude",
    "RadarScan": "std_msgs/Header header; RadarReturn[] returns",
    "RadarTrack": "unique_identifier_msgs/UUID uuid; geometry_msgs/Point position;"
    "geometry_msgs/Vector3 velocity; geometry_msgs/Vector3 acceleration;"
    "geometry_msgs/Vector3 size; uint16 classification; float32[24] covariances",
    "RadarTracks": "std_msgs/Header header; RadarTrack[] tracks",
}


@functools.cache
def sensor_types() -> Typestore:
    """ROS 2's own messages, and those of radar_msgs."""
    store = get_typestore(Stores.ROS2_JAZZY)
    for name, fields in _LAYOUTS.items():
        store.register(get_types_from_msg(fields.replace(";", "\n"), f"radar_msgs/msg/{name}"))
    return store


def delft_frames(file: Path) -> Iterator[Frame]:
    with opened(file, 4 * _DELFT_COLUMNS * MOST_TRACKS) as stream:
        content = stream.read()
    if len(content) % (4 * _DELFT_COLUMNS):
        raise InputError(f"is not a whole radar scan: {_DELFT_COLUMNS} float32 for each return")
    yield Frame(
        0, _numbered(np.frombuffer(content, "<f4").reshape(-1, _DELFT_COLUMNS)[:, [0, 1, 4]])
    )


def of_fields(fields: Mapping[str, Data]) -> Data:
    columns = {name.lower(): column.ravel() for name, column in fields.items()}
    speed = next((name for name in SPEED_FIELDS if name in columns), None)
    if not (speed and "x" in columns and "y" in columns):
        raise InputError("its returns have no x, y or speed")
    return _numbered(np.column_stack([columns["x"], columns["y"], columns[speed]]))


def of_scan(message: Any) -> Data:
    rows = []
    for one in message.returns:
        if math.isfinite(one.elevation + one.azimuth):
            level = one.range * math.cos(one.elevation)
            x, y = level * math.cos(one.azimuth), level * math.sin(one.azimuth)
            rows.append((x, y, one.doppler_velocity))
    return _numbered(np.reshape(rows, (-1, 3)))


def of_tracks(message: Any) -> Data:
    tracks = message.tracks
    rows = [(one.position.x, one.position.y, one.velocity.x) for one in tracks]
    return _numbered(np.reshape(rows, (-1, 3)), [zlib.crc32(one.uuid.uuid) for one in tracks])


def _numbered(rows: Data, ids: list[int] | None = None) -> Data:
    if len(rows) > MOST_TRACKS:
        raise InputError(f"has {len(rows):,} returns; the limit is {MOST_TRACKS:,}")
    scan = np.column_stack([rows, np.arange(len(rows)) if ids is None else ids]).astype(np.float64)
    return np.asarray(scan[np.isfinite(scan).all(axis=1)])
