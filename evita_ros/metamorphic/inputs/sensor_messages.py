"""The messages of sensor_msgs and radar_msgs as pictures and scans."""

import io
import re
from typing import Any

import numpy as np
from rosbags.image.image import ENCODINGMAP, convert_color

from evita_ros.errors import InputError
from evita_ros.logs.bags.entries import Entry
from evita_ros.metamorphic.inputs import lidar, pictures, radar_points
from evita_ros.metamorphic.instant import Part
from evita_ros.metamorphic.samples import Data

# cv_bridge gives these names to OpenCV's own pictures when it is told no encoding.
_UNNAMED = {"8UC1": "mono8", "8UC3": "bgr8", "8UC4": "bgra8"}
_PLANAR = ("nv12", "nv21")
_DEPTH = re.compile(r"^(16UC1|16SC1|32FC1|64FC1)|compressedDepth")
_FIELD_TYPES = dict(enumerate(("i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8", "i8", "u8"), 1))


def is_depth(message: Any) -> bool:
    return bool(_DEPTH.search(getattr(message, "encoding", getattr(message, "format", ""))))


def _image(message: Any) -> Data:
    """The library's own decoding knows nothing of padded rows, nor of data that falls short."""
    encoding = _UNNAMED.get(message.encoding, message.encoding)
    if encoding not in ENCODINGMAP or encoding in _PLANAR:
        raise InputError(f"the encoding {encoding[:40]!r} is not read")
    bits, _, _, channels = ENCODINGMAP[encoding]
    size = bits // 8
    pictures.check_size(message.width, message.height)
    if channels == 2 and message.width % 2:
        raise InputError(f"{message.encoding} needs an even width, not {message.width}")
    rows = _rows(message.data, message.height, message.step, message.width * channels * size)
    # Of 16 bits, the high byte is kept.
    high = rows[:, 0 if message.is_bigendian else size - 1 :: size]
    return _as_rgb(high.reshape(message.height, message.width, channels), encoding)


def _as_rgb(pixels: Data, encoding: str) -> Data:
    return np.asarray(convert_color(pixels.copy(), encoding.replace("16", "8"), "rgb8"))


def _compressed_image(message: Any) -> Data:
    """image_transport states its format as "ENCODING; jpeg compressed WHAT_OPENCV_WAS_GIVEN"."""
    picture = pictures.decoded(io.BytesIO(message.data))
    encoding, _, rest = message.format.partition(";")
    stored = rest.partition("compressed")[2].strip() or encoding
    if stored.startswith("bayer_") and stored in ENCODINGMAP:
        picture = _as_rgb(picture[..., 0], stored)
    elif "compressed rgb" in rest:  # OpenCV took it for BGR
        picture = picture[..., ::-1].copy()
    return picture


def _point_cloud(message: Any, sensor: Part) -> Data:
    step, order = message.point_step, ">" if message.is_bigendian else "<"
    if not message.height * message.width:
        return np.zeros((0, 4), np.float32)
    # Many publishers leave row_step at 0, or at the whole size, when there is only one row.
    row_step = message.row_step if message.height > 1 else message.width * step
    points = _rows(message.data, message.height, row_step, message.width * step)
    points = points.reshape(message.height * message.width, step)
    fields = {}
    for field in message.fields:
        if field.datatype in _FIELD_TYPES:
            kind = np.dtype(order + _FIELD_TYPES[field.datatype])
            if field.offset + kind.itemsize > step:
                raise InputError(f"the field {field.name[:40]!r} lies outside its point")
            fields[field.name] = points[:, field.offset : field.offset + kind.itemsize].view(kind)
    return lidar.scan_of(fields) if sensor == "lidar" else radar_points.of_fields(fields)


def _rows(data: Data, count: int, step: int, used: int) -> Data:
    """Without their padding."""
    if step < used or len(data) < count * step:
        raise InputError(
            f"{len(data):,} bytes in steps of {step:,} do not hold {count:,} rows of {used:,}"
        )
    return data[: count * step].reshape(count, step)[:, :used]


_CLOUD = "sensor_msgs/msg/PointCloud2"
_DECODERS = {
    "sensor_msgs/msg/Image": _image,
    "sensor_msgs/msg/CompressedImage": _compressed_image,
    "radar_msgs/msg/RadarScan": radar_points.of_scan,
    "radar_msgs/msg/RadarTracks": radar_points.of_tracks,
}
TYPES = (*_DECODERS, _CLOUD)


def sensor_of(message: Any, topic: str) -> Part:
    """Some LiDARs measure speeds too, so a radar's cloud must also be called so."""
    if message.__msgtype__ != _CLOUD:
        return "radar" if message.__msgtype__.startswith("radar") else "camera"
    has_speed = any(field.name.lower() in radar_points.SPEED_FIELDS for field in message.fields)
    is_so_called = "radar" in f"{topic} {message.header.frame_id}".lower()
    return "radar" if has_speed and is_so_called else "lidar"


def decoded(message: Any, sensor: Part) -> Data:
    kind = message.__msgtype__
    return _point_cloud(message, sensor) if kind == _CLOUD else _DECODERS[kind](message)


def time_of(message: Any, entry: Entry) -> float:
    """When it was measured or, if its driver does not say, received."""
    stamp = message.header.stamp
    return float(stamp.sec + stamp.nanosec / 1e9) or entry.time / 1e9
