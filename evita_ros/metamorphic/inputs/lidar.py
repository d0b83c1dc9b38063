"""LiDAR scans from PLY files and KITTI's, as rows of x, y, z and intensity."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from evita_ros.errors import InputError
from evita_ros.metamorphic.inputs.opening import opened
from evita_ros.metamorphic.samples import Data, Frame

MOST_POINTS = 2_000_000
MOST_BYTES = 100_000_000
_INTENSITIES = ("intensity", "scalar_intensity", "reflectance", "reflectivity", "i")


def scan_of(fields: Mapping[str, Data]) -> Data:
    """Drivers put a beam that did not return at the origin, or at NaN."""
    columns = {name.lower(): column for name, column in fields.items()}
    if missing := [axis for axis in "xyz" if axis not in columns]:
        raise InputError(f"its points have no {' or '.join(missing)}")
    if (count := columns["x"].size) > MOST_POINTS:
        raise InputError(f"has {count:,} points; the limit is {MOST_POINTS:,}")
    intensity = [name for name in _INTENSITIES if name in columns][:1]
    scan = np.zeros((count, 4), np.float32)
    with np.errstate(over="ignore", invalid="ignore"):
        for index, name in enumerate([*"xyz", *intensity]):
            scan[:, index] = columns[name].ravel()
    scan[~np.isfinite(scan[:, 3]), 3] = 0
    kept: Data = scan[np.isfinite(scan).all(axis=1) & scan[:, :3].any(axis=1)]
    return kept


def ply_frames(file: Path) -> Iterator[Frame]:
    from trimesh.exchange.ply import load_ply  # slow to import, and most runs have no scan

    with opened(file, MOST_BYTES) as stream:
        if stream.read(3) != b"ply":
            raise InputError("is not a PLY file")
        stream.seek(0)
        try:
            loaded = load_ply(stream, fix_texture=False, skip_materials=True)
            # Only here does trimesh keep the properties that it has no use for.
            vertices = loaded["metadata"]["_ply_raw"]["vertex"]
            fields = {
                name: np.asarray(vertices["data"][name], np.float64)
                for name in vertices["properties"]
                if vertices["length"] and name.lower() in (*"xyz", *_INTENSITIES)
            }
        except Exception as error:  # trimesh checks little, so any error may come
            raise InputError("the PLY file is cut off or damaged, or has no x, y and z") from error
    if not fields:
        raise InputError("has no points")
    if any(column.size != vertices["length"] for column in fields.values()):
        raise InputError(f"the PLY file is cut off: it states {vertices['length']:,} points")
    yield _still(fields)


def is_kitti(file: Path) -> bool:
    """They have no header, so only the data set's folders tell them from other .bin files."""
    folders = file.absolute().parent.parts
    is_placed = folders[-1] == "velodyne" or folders[-2:] == ("velodyne_points", "data")
    return is_placed and file.suffix.lower() == ".bin" and file.stem.isdecimal()


def is_delft(file: Path, sensor: str = "lidar") -> bool:
    """View of Delft has KITTI's folders in lidar/, and again in radar/ and radar_3_scans/."""
    folders = file.absolute().parts[-4:-1]
    is_split = folders[1:] in (("training", "velodyne"), ("testing", "velodyne"))
    return is_split and folders[0].partition("_")[0] == sensor


def kitti_frames(file: Path) -> Iterator[Frame]:
    with opened(file, MOST_BYTES) as stream:
        content = stream.read()
    x, y, z, reflectance = np.frombuffer(content, "<f4", len(content) // 16 * 4).reshape(-1, 4).T
    # With a fifth number to a point, as in nuScenes, coordinates land in the last column.
    if is_delft(file):
        reflectance = reflectance / 255
    if len(content) % 16 or ((reflectance < 0) | (reflectance > 1)).any():
        raise InputError("is not a whole KITTI scan: x, y, z and a reflectance of 0 to 1, float32")
    yield _still({"x": x, "y": y, "z": z, "reflectance": reflectance})


def _still(fields: Mapping[str, Data]) -> Frame:
    scan = scan_of(fields)
    if not len(scan):
        raise InputError("has no points but at the origin or at NaN")
    return Frame(0, scan)
