"""What is made to be sent names a file, and not the folders of this machine that it lies in."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import PurePath
from typing import Any

# These are paths also on a machine that lacks them, as where a received report is written again.
_USUAL_ROOTS = frozenset(
    {"Users", "Volumes", "builds", "home", "media", "mnt", "nfs", "opt", "private", "root", "run"}
    | {"scratch", "srv", "tmp", "usr", "var", "work", "workspace", "workspaces"}
)
_NAME = r"""[^\s/'"`<>,;:()\[\]{}]"""
_START = re.compile(rf"(?:(?<![\w.~/+<>)\]}}])|(?<=file://)|(?<=\\[nt]))/(?={_NAME})")
_PLAIN = re.compile(rf"(?:/+{_NAME}+)+/?")
_QUOTED = re.compile(r"""(['"])(/[^\n]{,4096}?)\1""")
_NEXT_FOLDER = re.compile(r"[^/\n]{,255}/")
_SPACED_FILE = re.compile(
    rf"(?:/[^/\n]{{,254}}[^/\s]){{1,64}}?/{_NAME}+\.[a-zA-Z]\w*\.?(?!/|{_NAME})"
)
_FILE_BEFORE_SPACE = re.compile(rf"/{_NAME}+\.[a-zA-Z]\w*[.,:;)]*\s")
_ENDING = re.compile(r"\.[a-zA-Z]\w*\.?$")


def without_folders(value: Any) -> Any:
    """Each absolute path in a text, or in nested texts, as its last name. A ROS topic is none."""
    if isinstance(value, dict):
        return {key: without_folders(item) for key, item in value.items()}
    if isinstance(value, list):
        return [without_folders(item) for item in value]
    if not isinstance(value, str):
        return value
    return replace_paths(value, partial(_last_name, home=os.environ.get("HOME")))


def without_evident_folders(text: str) -> str:
    """As `without_folders`, but by the text's form alone, and so alike on every machine."""
    return _replaced(text, _evident_path_at, _is_evident_path, _last_name)


def replace_paths(text: str, replacement: Callable[[str], str]) -> str:
    return _replaced(text, _path_at, _is_path, replacement)


def _replaced(
    text: str,
    path_at: Callable[[str, int], str],
    is_path: Callable[[str], bool],
    replacement: Callable[[str], str],
) -> str:
    parts, done = [], 0
    while start := _START.search(text, done):
        path = _quoted_at(text, start.start()) or path_at(text, start.start())
        parts += [text[done : start.start()], replacement(path) if is_path(path) else path]
        done = start.start() + len(path)
    return "".join([*parts, text[done:]])


def short_names(files: Iterable[str]) -> dict[str, str]:
    """Each file's name, with as few of its folders as tell it from the others."""
    parts = {file: PurePath(os.path.abspath(file)).parts[1:] for file in files}  # noqa: PTH100 - Path's keeps `..`
    ends = Counter(path[start:] for path in set(parts.values()) for start in range(len(path)))

    def shortest(path: tuple[str, ...]) -> str:
        starts = (start for start in reversed(range(len(path))) if ends[path[start:]] == 1)
        return "/".join(path[next(starts, 0) :])

    return {file: shortest(path) for file, path in parts.items()}


def _quoted_at(text: str, start: int) -> str:
    quoted = _QUOTED.match(text, max(start - 1, 0))
    return quoted[2] if quoted and not re.search(r"\s/", quoted[2]) else ""


def _evident_path_at(text: str, start: int) -> str:
    """Its folders may have spaces and brackets if it ends in a file's name."""
    found = _SPACED_FILE.match(text, start)
    if not found or _FILE_BEFORE_SPACE.search(found[0]):
        found = _PLAIN.match(text, start)
    return found[0] if found else "/"


def _path_at(text: str, start: int) -> str:
    """It may have spaces and brackets as far as its folders exist."""
    end = start
    while (folder := _NEXT_FOLDER.match(text, end + 1)) and _exists(text[start : folder.end()]):
        end = folder.end() - 1
    rest = _PLAIN.match(text, end)
    return text[start : rest.end() if rest else end + 1]


def _is_evident_path(text: str) -> bool:
    _, root, *below = text.split("/")
    return bool(below and (root in _USUAL_ROOTS or _ENDING.search(text)))


def _is_path(text: str) -> bool:
    _, root, *below = text.split("/")
    return _is_evident_path(text) or (bool(below) and _exists(f"/{root}/{below[0]}"))


def _last_name(path: str, home: str | None = None) -> str:
    """The last name of a home is its user's."""
    stop = "." if path.endswith(".") else ""
    bare = path.removesuffix(stop).rstrip("/")
    folder, _, name = bare.rpartition("/")
    is_home = folder in ("/home", "/Users") or bare == home
    return ("~" if is_home else name) + stop


def _exists(path: str) -> bool:
    return os.path.exists(path)  # noqa: PTH110 - Path's may raise
