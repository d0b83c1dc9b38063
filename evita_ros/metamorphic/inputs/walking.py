"""Going through a folder in the order that a person would."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from evita_ros.logs.bags.parts import METADATA_FILE, find_bags
from evita_ros.logs.log import Parts
from evita_ros.metamorphic.results import SUMMARY_FILE


class Found(NamedTuple):
    """A file, a bag by its folder or its first file, or a folder that cannot be searched."""

    path: Path
    bag: Parts = ()
    problem: str = ""


def walk(folder: Path, left_out: set[str]) -> Iterator[Found]:
    """`left_out` holds real paths. Each folder joins it, so that links lead to none twice."""
    if (real := os.path.realpath(folder)) in left_out:
        return
    left_out.add(real)
    try:
        with os.scandir(folder) as listing:
            names = {entry.name for entry in listing if not entry.name.startswith(".")}
    except OSError as error:
        yield Found(folder, problem=f"cannot be searched: {error.strerror}")
        return
    if SUMMARY_FILE in names:
        return
    paths = [folder / name for name in names]
    # A pipe would block its reader, but a broken link is a file that the user expects.
    files = {p for p in paths if os.path.isfile(p) or not os.path.exists(p)}  # noqa: PTH110, PTH113
    bags = find_bags(files)
    if len(bags) == 1 and _is_bag_folder(folder, bags[0]):
        yield Found(folder, bags.pop())
    by_first_part = {parts[0]: parts for parts in bags}
    for path in sorted({*paths, *by_first_part}, key=lambda path: _natural(path.name)):
        if path in files or path in by_first_part:
            yield Found(path, by_first_part.get(path, ()))
        elif os.path.isdir(path):  # noqa: PTH112 - it never raises
            yield from walk(path, left_out)


def _is_bag_folder(folder: Path, parts: Parts) -> bool:
    """A recorder that was killed leaves no metadata, but names its files after the folder."""
    return (folder / METADATA_FILE).is_file() or parts[0].name.startswith(f"{folder.name}_0.")


def _natural(name: str) -> tuple[str, str]:
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(30), name.casefold()), name
