"""The sources of a fused subject, in a file or a folder."""

import functools
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path

from evita_ros.errors import InputError
from evita_ros.metamorphic.inputs import lidar
from evita_ros.metamorphic.inputs.matching import Rig, instants
from evita_ros.metamorphic.inputs.opening import refusing
from evita_ros.metamorphic.inputs.rig_bags import bag_rig
from evita_ros.metamorphic.inputs.rig_folders import is_timed_scan, numbered_rig, timed_rig
from evita_ros.metamorphic.inputs.sources import conditions_files, found_in, name_of
from evita_ros.metamorphic.instant import NAMES, PARTS
from evita_ros.metamorphic.samples import Source


def find_rigs(
    path: Path,
    topics: Sequence[str],
    leave_out: Collection[Path],
    needed: frozenset[str],
    max_skew: float,
    warn: Callable[[str], None],
) -> list[Source]:
    """`needed` are the sensors that the subject names. With none, it gets all that a rig has."""
    sources = []
    for root, place, is_stream, make in _candidates(path, topics, leave_out):
        name, conditions = name_of(place, root), conditions_files(place, root)
        try:
            rig = make(needed or frozenset(PARTS))
            _check(rig, needed)
        except InputError as error:
            sources.append(Source(name, "fusion", is_stream, refusing(str(error))))
        else:
            told = functools.partial(lambda name, text: warn(f"{name}: {text}"), name)
            frames = functools.partial(instants, rig, max_skew, told)
            sources.append(
                Source(name, "fusion", is_stream, frames, conditions, None, (*rig.shots,))
            )
    if not sources:
        raise InputError(
            f"{path}: holds no rig for a fused subject: a ROS 2 bag, KITTI's velodyne/ with "
            "image_2/ and calib/, or lidar/ with camera/ or radar.csv, and calib.txt"
        )
    return sources


def _candidates(
    path: Path, topics: Sequence[str], leave_out: Collection[Path]
) -> Iterator[tuple[Path, Path, bool, Callable[[frozenset[str]], Rig]]]:
    root, all_found = found_in(path, leave_out)
    last = None
    for file, bag, _ in all_found:
        if bag:
            yield root, file, True, functools.partial(bag_rig, bag, topics)
        elif lidar.is_kitti(file) and not lidar.is_delft(file, "radar"):
            yield root, file, False, functools.partial(numbered_rig, file)
        elif is_timed_scan(file) and file.parent not in (last, root):
            last = file.parent
            yield root, last.parent, True, functools.partial(timed_rig, last.parent)


def _check(rig: Rig, needed: frozenset[str]) -> None:
    if missing := sorted({"lidar", *needed} - rig.shots.keys()):
        raise InputError(f"has no {' and no '.join(NAMES[part] for part in missing)}")
    if len(rig.shots) < 2:
        raise InputError("has neither a camera nor a radar beside its LiDAR")
