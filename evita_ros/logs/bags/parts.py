"""Which files make up a bag.

rosbag2 splits a long one into NAME_0.mcap, NAME_1.mcap and so on, or in its later releases into
0_NAME_TIME.mcap, 1_NAME_TIME.mcap and so on, each with the local time at which it was begun.
"""

import math
import os
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from evita_ros.errors import InputError
from evita_ros.files.yaml_text import read_yaml
from evita_ros.logs.log import Parts

METADATA_FILE = "metadata.yaml"
METADATA_KEY = "rosbag2_bagfile_information"
_FILES_KEY = "relative_file_paths"
_ENDING = r"\.(?i:mcap|db3)(?i:\.zstd)?"
_NAME = re.compile(rf"(?P<stem>.*?)(_(?P<number>[0-9]+))?{_ENDING}")
_TIME = "[0-9]{4}(_[0-9]{2}){2}-[0-9]{2}(_[0-9]{2}){2}"
_TIMED_NAME = re.compile(rf"(?P<number>[0-9]+)_(?P<stem>.*)_(?P<time>{_TIME}){_ENDING}")


def find_bags(files: Iterable[Path]) -> list[Parts]:
    """The bags that these files belong to, each with all its parts."""
    names = defaultdict(set)
    for file in files:
        if file.name == METADATA_FILE or _NAME.fullmatch(file.name):
            names[file.parent].add(file.name)
    bags = []
    for folder, given in sorted(names.items(), key=lambda item: _by_number(item[0])):
        listed = _listed(_metadata_in(folder))
        if listed and given & {METADATA_FILE, *listed}:
            bags.append(tuple(folder / name for name in listed))
        bags += _unlisted(folder, given - {METADATA_FILE}, listed)
    return bags


def bag_at(path: Path) -> Parts:
    """The whole bag that a user means by its folder, its metadata.yaml or one of its files."""
    try:
        bags = find_bags(path.iterdir() if path.is_dir() else [path])
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    if len(bags) != 1:
        raise InputError(
            f"{path}: " + (f"holds {len(bags)} bags" if bags else "is not a ROS 2 bag")
        )
    return bags[0]


def _by_number(folder: Path) -> str:
    """Exported bags are named by their scenario, and 2 comes before 10."""
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(20), str(folder))


def metadata_of(parts: Parts) -> dict[str, object]:
    """Empty unless there is a metadata.yaml that is about these files."""
    metadata = _metadata_in(parts[0].parent)
    return metadata if _listed(metadata) == [part.name for part in parts] else {}


def _metadata_in(folder: Path) -> dict[str, object]:
    """A bag with no usable metadata.yaml, as after a crash, is still read by its files' names."""
    try:
        metadata = read_yaml(folder / METADATA_FILE, fast=True).get(METADATA_KEY)
    except InputError:
        return {}
    return metadata if isinstance(metadata, dict) else {}


def _listed(metadata: dict[str, object]) -> list[str]:
    paths = metadata.get(_FILES_KEY)
    if not isinstance(paths, list):
        return []
    # Old bags put their own folder before each name.
    return [Path(path).name for path in paths if path and isinstance(path, str)]


def _unlisted(folder: Path, given: set[str], listed: list[str]) -> list[Parts]:
    try:
        present = given.union(os.listdir(folder))  # noqa: PTH208 - only the names are wanted
    except OSError:
        present = given
    # A crash while a part is being compressed leaves it in both forms; the plain one is whole.
    doubles = {f"{name}.zstd" for name in present} | {n.removesuffix(".zstd") for n in listed}
    numbered, timed = defaultdict(list), defaultdict(list)
    for name in present - doubles - set(listed):
        if match := _TIMED_NAME.fullmatch(name):
            timed[match["stem"]].append((match["time"], int(match["number"]), name))
        elif match := _NAME.fullmatch(name):
            numbered[match["stem"]].append((int(match["number"] or -1), name))
    bags = [bag for stem in sorted(timed) for bag in _recordings(timed[stem])]
    for stem, members in sorted(numbered.items()):
        members.sort()
        # Otherwise run_1.mcap and run_2.mcap are bags that a person has numbered.
        is_split = stem == folder.resolve().name or any(number == 0 for number, _ in members)
        bags += [[name] for number, name in members if number < 0 or not is_split]
        if is_split:
            bags.append([name for number, name in members if number >= 0])
    plain = {name.removesuffix(".zstd") for name in given - set(listed)}
    wanted = (bag for bag in bags if any(name.removesuffix(".zstd") in plain for name in bag))
    return [tuple(folder / name for name in bag) for bag in wanted]


def _recordings(parts: list[tuple[str, int, str]]) -> list[list[str]]:
    """Of times, numbers and names. The numbers give the order, since a clock may be set back.

    Recordings of one name that were put into one folder show by a number that comes twice.
    """
    if len({number for _, number, _ in parts}) == len(parts):
        return [[name for _, _, name in sorted(parts, key=lambda part: part[1])]]
    bags, last = list[list[str]](), math.inf
    for _, number, name in sorted(parts):
        if number <= last:
            bags.append([])
        bags[-1].append(name)
        last = number
    return bags
