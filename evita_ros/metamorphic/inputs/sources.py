"""The sources in a file or a folder."""

import functools
import itertools
import os
import stat
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path

from evita_ros.errors import InputError
from evita_ros.logs.bags.parts import METADATA_FILE, find_bags
from evita_ros.metamorphic.inputs import lidar, pictures, video
from evita_ros.metamorphic.inputs.bag_topics import BagTopics, PassOver
from evita_ros.metamorphic.inputs.opening import refusing
from evita_ros.metamorphic.inputs.radar_arrays import TIMES_FILE, VALUES_FILE, radar_array_frames
from evita_ros.metamorphic.inputs.radar_points import delft_frames
from evita_ros.metamorphic.inputs.radar_table import is_radar_table, radar_table_frames
from evita_ros.metamorphic.inputs.walking import Found, walk
from evita_ros.metamorphic.results import SUMMARY_FILE
from evita_ros.metamorphic.samples import Frame, Source
from evita_ros.suites.values import Sensor

_KINDS = "picture, video, ROS 2 bag with pictures or point clouds, LiDAR scan or radar log"
# Also as it is mistyped, or saved by Notepad: passed over, it would count as no conditions.
_CONDITIONS_ENDINGS = (".conditions.txt", ".condition", ".CONDITIONS", ".conditions")
_TO_CONVERT: dict[tuple[str, ...], tuple[Sensor, str]] = {
    (".heic", ".heif", ".avif", ".jxl", ".jp2", ".gif", ".exr"): ("camera", "PNG or JPEG"),
    (".dng", ".cr2", ".cr3", ".nef", ".arw"): ("camera", "PNG or JPEG"),
    (".flv", ".ogv", ".mxf"): ("camera", "MP4"),
    (".bag",): ("camera", "a ROS 2 bag, as with rosbags-convert"),
    (".pcd", ".las", ".laz", ".e57"): ("lidar", "PLY"),
}
# These may as well be labels or weights, so they are not counted as damaged sources.
_PASSED_OVER = {
    (".csv", ".tsv"): "a radar table is a .csv file with the columns time, x, y, speed and id",
    (".bin",): "a KITTI scan is a numbered file in velodyne/ or velodyne_points/data/",
    (".npy", ".npz"): f"the only arrays that are read are {TIMES_FILE} and {VALUES_FILE}",
    (".raw", ".yuv"): "a picture with no header is not read",
    (".record",): "the sensor data in a Cyber record is not read",
}


def find_sources(
    path: Path,
    topics: Sequence[str] = (),
    leave_out: Collection[Path] = (),
    pass_over: PassOver = lambda _name, _why: None,
) -> Iterator[Source]:
    """In natural order. What is wrong with `path` or `topics` is raised before this returns.

    `pass_over` hears of each file and topic that may hold sensor data, and is no source.
    """
    bags = BagTopics(topics, pass_over)
    sources = _sources(path, bags, leave_out, pass_over)
    first = list(sources if topics else itertools.islice(sources, 1))
    bags.check_all_were_found(path)
    if not first:
        raise InputError(f"{path}: holds no {_KINDS}")
    return itertools.chain(first, sources)


def found_in(given: Path, leave_out: Collection[Path]) -> tuple[Path, Iterator[Found]]:
    """The folder from which sources are named, and all that may be one."""
    left_out = {os.path.realpath(folder) for folder in leave_out}
    try:
        mode = given.stat().st_mode
    except OSError as error:
        raise InputError(f"{given}: {error.strerror}") from error
    # So that "." and ".." have a name. Any other link keeps its own.
    path = given.resolve() if given.name in ("", "..") else given
    if stat.S_ISDIR(mode):
        if os.path.realpath(path) in left_out or os.path.exists(path / SUMMARY_FILE):  # noqa: PTH110
            raise InputError(f"{given}: is a folder for results; keep the inputs in another")
        return path, walk(path, left_out)
    if stat.S_ISREG(mode):
        return path.parent, iter([_alone(path)])
    raise InputError(f"{given}: is neither a file nor a folder")


def _sources(
    given: Path, bags: BagTopics, leave_out: Collection[Path], pass_over: PassOver
) -> Iterator[Source]:
    root, all_found = found_in(given, leave_out)
    for found in all_found:
        name = name_of(found.path, root)
        if found.bag:
            yield from bags.sources(name, found.bag, conditions_files(found.path, root))
        elif found.problem and found.path == root:
            raise InputError(f"{given}: {found.problem}")
        elif found.problem:
            yield Source(name, "camera", False, refusing(found.problem))
        elif source := _file_source(found.path, root, is_named=not given.is_dir()):
            yield source
        elif found.path.name != TIMES_FILE and (why := _why_passed_over(found.path)):
            pass_over(name, why)


def _why_passed_over(file: Path) -> str | None:
    ending = ".record" if ".record" in file.suffixes else file.suffix.lower()
    return next((why for endings, why in _PASSED_OVER.items() if ending in endings), None)


def _alone(file: Path) -> Found:
    """One file of a bag or of a pair stands for all of it."""
    if file.name == TIMES_FILE:
        return Found(file.with_name(VALUES_FILE))
    bag = next(iter(find_bags([file])), ())
    return Found(file.parent if bag and file.name == METADATA_FILE else file, bag)


def name_of(path: Path, root: Path) -> str:
    name = path.absolute().name if path == root else path.relative_to(root).as_posix()
    # A name that is not UTF-8 could be neither printed nor stored.
    return os.fsencode(name).decode(errors="backslashreplace")


def _file_source(file: Path, root: Path, *, is_named: bool) -> Source | None:
    def source(
        sensor: Sensor, frames: Callable[[], Iterator[Frame]], *, is_stream: bool = False
    ) -> Source:
        length = video.stated_length(file) if ending in video.ENDINGS else None
        conditions = conditions_files(file, root)
        return Source(name_of(file, root), sensor, is_stream, frames, conditions, length)

    ending = file.suffix.lower()
    if ending in pictures.ENDINGS:
        frames = functools.partial(pictures.picture_frames, file)
        return source("camera", frames, is_stream=pictures.num_pages(file) > 1)
    if ending in video.ENDINGS:
        return source("camera", functools.partial(video.video_frames, file), is_stream=True)
    if ending == ".ply":
        return source("lidar", functools.partial(lidar.ply_frames, file))
    if ending == ".bin" and lidar.is_kitti(file):
        if lidar.is_delft(file, "radar"):
            return source("radar", functools.partial(delft_frames, file))
        return source("lidar", functools.partial(lidar.kitti_frames, file))
    if ending == ".csv" and (is_named or is_radar_table(file)):
        return source("radar", functools.partial(radar_table_frames, file), is_stream=True)
    if file.name == VALUES_FILE or (
        file.name == TIMES_FILE and not os.path.lexists(file.with_name(VALUES_FILE))
    ):
        return source("radar", functools.partial(radar_array_frames, file.parent), is_stream=True)
    for endings, (sensor, other) in _TO_CONVERT.items():
        if ending in endings:
            return source(sensor, refusing(f"{ending} files are not read; convert it to {other}"))
    return None


def conditions_files(path: Path, root: Path) -> tuple[Path, ...]:
    """A bag's folder is itself among the folders on the way."""
    steps = path.relative_to(root).parts
    folders = itertools.accumulate(steps, Path.joinpath, initial=root)
    named = path if path.name else path.absolute()
    names = Path(named.name.removesuffix(".zstd")).stem, named.name
    stems = [*(folder / "folder" for folder in folders), *(named.parent / name for name in names)]
    files = [Path(f"{stem}{ending}") for stem in stems for ending in _CONDITIONS_ENDINGS]
    # A broken link is listed, so that it is reported and not taken for no conditions.
    return tuple(file for file in dict.fromkeys(files) if os.path.lexists(file))
