"""Hashes of what planner classes import. A campaign copies only their own files."""

import contextlib
import hashlib
import importlib.machinery
import importlib.util
from collections.abc import Iterator, Mapping
from pathlib import Path

from evita_ros import user_code
from evita_ros.planners.settings import Choice, PlannerSettings

_OUR_LIBRARIES = frozenset({"numpy", "scipy", "shapely", "numba", "networkx"})
_LARGEST = 20_000_000  # bytes; of a larger library, the size must do


def import_hashes(settings: PlannerSettings, files: Mapping[str, bytes]) -> dict[str, str]:
    """By the names of modules and packages, which are found but not imported.

    `files` are the planners' own. Imports are followed only through what lies beside those.
    """
    hashes = {}
    for choice in (one for one in settings.planners if ":" in one.source):
        place = choice.source.rpartition(":")[0]
        folder = Path(place).parent if place in files and Path(place).exists() else Path.cwd()
        for name in sorted(_names(place, folder, files) - _OUR_LIBRARIES):
            if found := sorted(_files_of(name, folder, choice)):
                hashes[name] = _hash_of(found)
    return hashes


def is_library(name: str) -> bool:
    """Whether pip has installed it, so that it is no part of a planner's own code."""
    with contextlib.suppress(ImportError, ValueError):
        spec = importlib.util.find_spec(name)
        return bool(spec and spec.origin and "site-packages" in Path(spec.origin).parts)
    return False


def _names(place: str, folder: Path, files: Mapping[str, bytes]) -> set[str]:
    own = files.get(place, f"import {place}".encode())
    sources = [own]
    with contextlib.suppress(OSError):
        sources += user_code.imported_beside(folder, own).values()
    return {name for source in sources for name in user_code.imported_names(source)}


def _files_of(name: str, folder: Path, choice: Choice) -> Iterator[Path]:
    spec = None
    with contextlib.suppress(ImportError, ValueError):
        spec = None if choice.python else importlib.util.find_spec(name)
    spec = spec or importlib.machinery.PathFinder.find_spec(name, [str(folder)])
    if spec and spec.submodule_search_locations:
        for root in map(Path, spec.submodule_search_locations):
            yield from (file for file in root.rglob("*") if file.suffix in (".py", ".so"))
    elif spec and spec.origin:
        yield Path(spec.origin)


def _hash_of(files: list[Path]) -> str:
    digest = hashlib.sha256()
    for file in files:
        with contextlib.suppress(OSError):
            size = file.stat().st_size
            digest.update(f"{file.name!a} {size}".encode())
            digest.update(file.read_bytes() if size <= _LARGEST else b"")
    return digest.hexdigest()
