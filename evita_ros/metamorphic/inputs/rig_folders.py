"""Rigs in folders: KITTI's and View of Delft's by the files' numbers, and any other by time."""

import functools
import re
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from evita_ros.errors import InputError
from evita_ros.metamorphic.inputs import lidar, pictures
from evita_ros.metamorphic.inputs.calibration import Calibration, CalibrationFile
from evita_ros.metamorphic.inputs.matching import Rig, Shot
from evita_ros.metamorphic.inputs.radar_points import delft_frames
from evita_ros.metamorphic.inputs.radar_table import radar_table_frames
from evita_ros.metamorphic.instant import Part
from evita_ros.metamorphic.samples import Data, Frame

_TIME = re.compile(r"[0-9]+(\.[0-9]+)?")
_SCANS = (".ply", ".bin")
_Shots = dict[Part, Callable[[], Iterator[Shot]]]


def numbered_rig(scan: Path, wanted: frozenset[str]) -> Rig:
    """`scan` is in velodyne/, beside image_2/ and calib/. Delft has them again for its radar."""
    split = scan.absolute().parents[1]
    of_radar = split.parent.parent / "radar" / split.name
    name = f"{scan.stem}.txt"
    files: dict[Part, Path] = {"lidar": scan}
    found = (split / "image_2" / f"{scan.stem}{ending}" for ending in pictures.ENDINGS)
    if "camera" in wanted and (picture := next(filter(Path.exists, found), None)):
        files["camera"] = picture
    if "radar" in wanted and lidar.is_delft(scan) and (of_radar / "velodyne" / scan.name).exists():
        files["radar"] = of_radar / "velodyne" / scan.name

    def calibration() -> Calibration:
        own, to_lidar = CalibrationFile(split / "calib" / name), None
        if "radar" in files:
            to_camera = CalibrationFile(of_radar / "calib" / name).motion("Tr_velo_to_cam")
            to_lidar = np.linalg.inv(own.motion("Tr_velo_to_cam")) @ to_camera
        return Calibration(own.projection() if "camera" in files else None, to_lidar)

    shots: _Shots = {
        part: functools.partial(iter, [Shot(0, functools.partial(_read, part, file))])
        for part, file in files.items()
    }
    return Rig(shots, calibration)


def timed_rig(folder: Path, wanted: frozenset[str]) -> Rig:
    """With lidar/ and camera/, whose files are named by their time, radar.csv and calib.txt."""
    shots: _Shots = {"lidar": functools.partial(_timed, "lidar", folder / "lidar", _SCANS)}
    if "camera" in wanted and (folder / "camera").is_dir():
        shots["camera"] = functools.partial(_timed, "camera", folder / "camera", pictures.ENDINGS)
    if "radar" in wanted and (folder / "radar.csv").exists():
        shots["radar"] = functools.partial(_scans, folder / "radar.csv")

    def calibration() -> Calibration:
        file = CalibrationFile(folder / "calib.txt")
        return Calibration(
            file.projection() if "camera" in shots else None,
            file.motion("Tr_radar_to_velo") if "radar" in shots else None,
        )

    return Rig(shots, calibration)


def is_timed_scan(file: Path) -> bool:
    return file.absolute().parent.name == "lidar" and file.suffix.lower() in _SCANS


def _timed(part: Part, folder: Path, endings: tuple[str, ...]) -> Iterator[Shot]:
    try:
        files = [one for one in folder.iterdir() if one.suffix.lower() in endings]
    except OSError as error:
        raise InputError(f"{folder.name}/ cannot be searched: {error.strerror}") from error
    shots = []
    for file in (one for one in files if not one.name.startswith(".")):
        if not _TIME.fullmatch(file.stem):
            raise InputError(
                f"{folder.name}/{file.name}: expected its time as its name, as in 12.35"
            )
        shots.append(Shot(_seconds(float(file.stem)), functools.partial(_read, part, file)))
    return iter(sorted(shots, key=lambda shot: shot.time))


def _scans(table: Path) -> Iterator[Shot]:
    try:
        for frame in radar_table_frames(table):
            yield Shot(_seconds(frame.time or 0), frame.data.copy)
    except InputError as error:
        raise InputError(f"{table.name}: {error}") from error


def _seconds(time: float) -> float:
    """Since 1970, milliseconds, microseconds and nanoseconds are told apart by their size."""
    while time > 1e11:
        time /= 1000
    return time


def _read(part: Part, file: Path) -> Data:
    frames: Iterator[Frame]
    if part == "lidar":
        frames = (lidar.ply_frames if file.suffix.lower() == ".ply" else lidar.kitti_frames)(file)
    else:
        frames = (pictures.picture_frames if part == "camera" else delft_frames)(file)
    try:
        return next(frames).data
    except InputError as error:
        raise InputError(f"{file.parent.name}/{file.name}: {error}") from error
