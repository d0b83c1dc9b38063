"""The decorator for hot loops: numba, imported when needed, with a cache that cannot go stale."""

import functools
import hashlib
import importlib
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast

import platformdirs

Function = TypeVar("Function", bound=Callable[..., object])
_LOCK = threading.Lock()  # numba's choice of a cache folder is global
_BLAS = "scipy.linalg.cython_blas"


def compiled(function: Function) -> Function:
    """Compile `function` at its first call, and keep the machine code for later processes."""
    return cast(Function, _Kernel(function))


class _Kernel:
    """Stands in for numba's dispatcher, which takes its place at the first use."""

    def __init__(self, function: Callable[..., object]) -> None:
        self._function = function
        functools.update_wrapper(self, function)

    def __call__(self, *arguments: object, **options: object) -> object:
        return self._dispatcher(*arguments, **options)

    @property
    def _numba_type_(self) -> object:
        """numba asks for this when another kernel calls this one."""
        return self._dispatcher._numba_type_

    @functools.cached_property
    def _dispatcher(self) -> Any:
        dispatcher, name = _dispatcher_of(self._function), self._function.__name__
        # A call through the stand-in would take as long again as most kernels do.
        for module_name, module in sys.modules.copy().items():
            if module_name.startswith("evita_ros.") and module and vars(module).get(name) is self:
                setattr(module, name, dispatcher)
        return dispatcher


def _dispatcher_of(function: Callable[..., object]) -> Any:
    numba = _numba()
    config = numba.config
    with _LOCK:
        users_folder = config.CACHE_DIR
        root = users_folder or platformdirs.user_cache_dir("evita_ros")
        config.CACHE_DIR = str(Path(root) / _digest_of_kernels())
        try:
            return numba.njit(cache=True, error_model="numpy")(function)
        finally:
            config.CACHE_DIR = users_folder


@functools.cache
def _numba() -> Any:
    """numba imports all of scipy.linalg only to learn that it is there, which takes 0.2 s.

    We depend on scipy, so an empty module can answer. Code that needs BLAS imports it later.
    """
    numba = importlib.import_module("numba")
    if _BLAS not in sys.modules and threading.active_count() == 1:  # no other may see that module
        sys.modules[_BLAS] = ModuleType(_BLAS)
        try:
            importlib.import_module("numba.np.arraymath")
        finally:
            del sys.modules[_BLAS]
    return numba


@functools.cache
def _digest_of_kernels() -> str:
    # numba notices a change to a function's own file, but not to the kernels that it calls.
    sources = (path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
    kernels = b"".join(text for text in sources if b"@compiled" in text)
    return hashlib.sha256(kernels).hexdigest()[:16]
