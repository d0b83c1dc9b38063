"""The decorator for hot loops: numba, with a cache that cannot go stale."""

import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs

_CONFIG: Any = numba.config  # its names are made at run time
Function = TypeVar("Function", bound=Callable[..., object])


@functools.cache
def _cache_folder() -> str:
    # numba notices a change to a function's own file, but not to the kernels that it calls.
    sources = (path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
    kernels = b"".join(text for text in sources if b"@compiled" in text)
    root = _CONFIG.CACHE_DIR or platformdirs.user_cache_dir("evita_ros")
    return str(Path(root) / hashlib.sha256(kernels).hexdigest()[:16])


def compiled(function: Function) -> Function:
    """Compile `function` at its first call, and keep the machine code for later processes."""
    users_folder, _CONFIG.CACHE_DIR = _CONFIG.CACHE_DIR, _cache_folder()
    try:
        return cast(Function, numba.njit(cache=True, error_model="numpy")(function))
    finally:
        _CONFIG.CACHE_DIR = users_folder
