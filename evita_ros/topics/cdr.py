"""Reads a serialized message field by field, which is far quicker than making all its objects."""

import functools
import struct
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

_Read = TypeVar("_Read")
_HEADER = 4  # bytes, from whose end fields are aligned
_MOST_PADDING = 3  # bytes after the last field
_ORDERS = {b"\0\0": ">", b"\0\1": "<"}


@functools.cache
def _layout(order: str, codes: str) -> tuple[Callable[..., tuple[Any, ...]], int, int]:
    layout = struct.Struct(order + codes)
    return layout.unpack_from, layout.size, struct.calcsize(order + codes.lstrip("0123456789")[0])


class Fields:
    """A position in plain CDR, as ROS 2 writes it."""

    __slots__ = ("_at", "_data", "_order")

    def __init__(self, data: bytes) -> None:
        if (order := _ORDERS.get(data[:2])) is None:
            raise ValueError("it is not in plain CDR")
        self._data, self._order, self._at = data, order, _HEADER

    def take(self, codes: str) -> tuple[Any, ...]:
        """By `struct`'s codes. No field may be wider than the first, or need padding."""
        unpack, size, width = _layout(self._order, codes)
        at = self._at + (_HEADER - self._at) % width
        self._at = at + size
        return unpack(self._data, at)

    def count(self) -> int:
        """Of a sequence."""
        (count,) = self.take("I")
        if count > len(self._data) - self._at:
            raise ValueError("a sequence is longer than its message")
        return int(count)

    def each(self) -> range:
        return range(self.count())

    def raw(self, size: int) -> bytes:
        self._at += size
        return self._data[self._at - size : self._at]

    def text(self) -> str:
        return self.raw(self.count())[:-1].decode(errors="replace")

    def skip(self, size: int, width: int) -> None:
        """So many bytes, which begin with a field of that width."""
        if size:
            self._at += (_HEADER - self._at) % width + size

    def array(self, code: str, count: int) -> NDArray[Any]:
        """A view of the next numbers."""
        kind = np.dtype(self._order + code)
        self.skip(count * kind.itemsize, kind.itemsize)
        return np.frombuffer(self._data, kind, count, self._at - count * kind.itemsize)

    def stamp(self) -> float:
        seconds, nanoseconds = self.take("iI")
        return float(seconds + nanoseconds / 1e9)

    def skip_rest(self) -> None:
        self._at = max(self._at, len(self._data))

    @property
    def is_at_end(self) -> bool:
        return 0 <= len(self._data) - self._at <= _MOST_PADDING


def decoded(data: bytes, read: Callable[[Fields], _Read]) -> _Read:
    """Raises ValueError unless `read` takes the whole message, and so has the right layout."""
    fields = Fields(data)
    try:
        content = read(fields)
    except struct.error as error:
        raise ValueError("it is cut off, or has other fields") from error
    if not fields.is_at_end:
        raise ValueError("it is cut off, or has other fields")
    return content
