"""Checks a launch's folders before any node starts, so that a failed start uses up neither.

`ros2 launch` imports this with ROS's own Python, so it may use the standard library only.
"""

import os
from collections.abc import Mapping
from itertools import permutations
from pathlib import Path

from evita_ros.errors import InputError

# Where a node makes a new folder if it is given none.
_HOMES = {"out": "campaigns", "bag": "bags"}
_CAMPAIGN_MARK = "campaign.sqlite"


def check_folders(given: Mapping[str, str], *, is_resuming: bool) -> None:
    """`given` has the value of `out`, of `bag`, or of both."""
    folders = {
        name: Path(os.path.expanduser(text or f"{_HOMES[name]}/NEW"))  # noqa: PTH111 - never raises
        for name, text in given.items()
    }
    for name, folder in folders.items():
        _check_writable(name, folder, is_resuming=is_resuming)
    for (name, folder), (other_name, other) in permutations(folders.items(), 2):
        if folder.resolve().is_relative_to(other.resolve()):
            raise InputError(
                f"{name} ({folder}) is within {other_name} ({other}); "
                "the campaign and the bag each need a folder of their own"
            )


def _check_writable(name: str, folder: Path, *, is_resuming: bool) -> None:
    try:
        is_used = os.path.lexists(folder) and (not folder.is_dir() or any(folder.iterdir()))
        is_campaign = name == "out" and (folder / _CAMPAIGN_MARK).is_file()
    except OSError as error:
        raise InputError(f"{name}: {folder} cannot be read: {error.strerror}") from error
    if is_used and not (is_campaign and is_resuming):
        raise InputError(
            f"{name}: {folder} already exists and is never overwritten; choose a new folder"
            + ("; resume:=true goes on with it" if is_campaign else "")
        )
    nearest = next(each for each in (folder, *folder.absolute().parents) if os.path.lexists(each))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        raise InputError(f"{name}: {folder} cannot be written: {nearest} is no writable folder")
