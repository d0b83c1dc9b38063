"""The map, its lanes and its paths, as a guest holds them."""

import functools
import inspect
import weakref
from collections.abc import Callable
from typing import Any, ClassVar


class Proxy:
    """Home answers for it. What it stands for never changes, so a member is fetched once."""

    ask: ClassVar[Callable[..., Any]]
    """Takes the name of a query, a handle and the query's arguments."""

    def __init__(self, handle: int, kind: type) -> None:
        self._handle, self._kind = handle, kind

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # numpy and `inspect` ask for many
            raise AttributeError(f"{self._kind.__name__!r} object has no attribute {name!r}")
        if inspect.isfunction(getattr(self._kind, name, None)):
            member = functools.partial(_call, self, name)
        else:
            member = Proxy.ask("get", self._handle, name)
        vars(self)[name] = member
        return member

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """For `isinstance`."""
        return self._kind

    def __repr__(self) -> str:
        return f"<{self._kind.__name__}>"

    def __copy__(self) -> "Proxy":
        return self

    def __deepcopy__(self, _memo: object) -> "Proxy":
        return self

    def __reduce_ex__(self, _protocol: object) -> Any:
        raise TypeError(f"under planner_python, a {self._kind.__name__} cannot be pickled")


def _call(proxy: Proxy, method: str, /, *arguments: object, **options: object) -> Any:
    return Proxy.ask("call", proxy._handle, method, arguments, options)


held = weakref.WeakValueDictionary[int, Proxy]()
"""By handle, so that one object at home is one here."""


def proxy_of(handle: int, kind: type) -> Proxy:
    if (proxy := held.get(handle)) is None:
        proxy = held[handle] = Proxy(handle, kind)
    return proxy


@functools.lru_cache(maxsize=512)
def path_along(road: Proxy, lanes: tuple[int, ...]) -> Any:
    return Proxy.ask("path", road._handle, lanes)
