"""Imports that wait for their first use, so that a command which only reads starts at once.

A module that names `shapely`'s types needs `from __future__ import annotations`.
"""

import importlib
import pkgutil
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

__all__ = ["deferred", "nx", "shapely"]


def deferred(name: str) -> Callable[..., Any]:
    """Stands for the class or function `package.module:name`, which its first call imports."""

    def call(*arguments: object, **options: object) -> Any:
        return pkgutil.resolve_name(name)(*arguments, **options)

    return call


class _Library:
    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # `inspect` and `copy` ask, and must not cause the import
            raise AttributeError(name)
        found = self.__dict__[name] = getattr(importlib.import_module(self._name), name)
        return found


if TYPE_CHECKING:
    import networkx as nx
    import shapely
else:
    nx, shapely = _Library("networkx"), _Library("shapely")
