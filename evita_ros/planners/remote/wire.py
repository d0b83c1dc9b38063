"""Messages between two interpreters, whose versions of Python and numpy may differ.

They are pickles, but of no library's objects: numpy 1 cannot read those of numpy 2.
"""

import dataclasses
import io
import operator
import pathlib
import pickle
import sys
import weakref
from collections import deque
from collections.abc import Callable, Sequence
from types import FunctionType, MappingProxyType
from typing import Any

import numpy as np

from evita_ros.core.paths import ReferencePath
from evita_ros.core.plan import Plan
from evita_ros.core.road import Crosswalk, Lane, RoadMap
from evita_ros.core.vehicle import VehicleState
from evita_ros.planners.contract import Observation
from evita_ros.planners.remote.proxy import Proxy, proxy_of

RETURNED, RAISED = "returned", "raised"
"""The first item of an answer. That of any other message names a call or a query."""

_HEADER = 8  # bytes
_ON_BOTH_SIDES = frozenset({*sys.stdlib_module_names, "evita_ros"})
_STAYING_HOME = frozenset({RoadMap, Lane, Crosswalk, ReferencePath})
_STATE_FIELDS = [field.name for field in dataclasses.fields(VehicleState)]
_SETTERS = [getattr(VehicleState, name).__set__ for name in _STATE_FIELDS]
_row_of = operator.attrgetter(*_STATE_FIELDS)
_BESIDE_STATES = [
    f.name for f in dataclasses.fields(Observation) if f.name not in ("ego", "others")
]
_originals = weakref.WeakValueDictionary[int, Any]()


class Channel:
    """One end. `lent` keeps, by handle, what the other end holds proxies of."""

    def __init__(self, incoming: int, outgoing: int) -> None:
        self.reader, self._writer = open(incoming, "rb"), open(outgoing, "wb")  # noqa: SIM115
        self.lent: dict[int, Any] = {}

    def encoded(self, message: object) -> bytes:
        """Raises TypeError for what the other side could not rebuild."""
        stream = io.BytesIO()
        pickler = _Pickler(stream, 5)
        pickler.lent = self.lent
        pickler.dump(message)
        return stream.getvalue()

    def exchange(self, data: bytes) -> bytes:
        """Sends a message, and waits for the next. Raises EOFError once the other end is gone."""
        try:
            self._writer.write(len(data).to_bytes(_HEADER, "little") + data)
            self._writer.flush()
        except BrokenPipeError:
            raise EOFError from None
        return self.receive()

    def receive(self) -> bytes:
        size = int.from_bytes(self.reader.read(_HEADER), "little")
        if not size or len(data := self.reader.read(size)) < size:
            raise EOFError
        return data

    def close(self) -> None:
        """Beneath the buffers, whose locks a fork may have inherited as held."""
        self.reader.raw.close()
        self._writer.raw.close()


def _states(rows: Sequence[Sequence[object]]) -> list[VehicleState]:
    """Field by field, in a quarter of the constructor's time."""
    states = [object.__new__(VehicleState) for _ in rows]
    for setter, column in zip(_SETTERS, zip(*rows, strict=True), strict=True):
        deque(map(setter, states, column), maxlen=0)
    return states


def _state(*row: object) -> VehicleState:
    return _states([row])[0]


def _observation(rows: Sequence[Sequence[object]], rest: dict[str, Any]) -> Observation:
    ego, *others = _states(rows)
    return Observation(ego=ego, others=tuple(others), **rest)


def _plan(columns: bytes, *rest: Any) -> Plan:
    return Plan.of_columns(np.frombuffer(columns).reshape(5, -1).copy(), *rest)


def _array(data: bytes | bytearray, dtype: str, shape: tuple[int, ...]) -> Any:
    return np.frombuffer(data, dtype).reshape(shape)


def _scalar(dtype: str, value: object) -> Any:
    return np.dtype(dtype).type(value)


def _original(handle: int) -> Any:
    return _originals[handle]


def _of_pathlib(name: str) -> Any:
    """Python 3.13 pickles these under another module's name."""
    return getattr(pathlib, name)


def _same(value: object) -> object:
    return value


def _error(module: str, name: str, text: str) -> Any:
    return type(name, (Exception,), {"__module__": module})(text)


_REDUCERS: dict[type, Callable[[Any], Any]] = {
    FunctionType: lambda _: NotImplemented,
    Observation: lambda seen: (
        _observation,
        (
            [*map(_row_of, (seen.ego, *seen.others))],
            {name: getattr(seen, name) for name in _BESIDE_STATES},
        ),
    ),
    VehicleState: lambda state: (_state, _row_of(state)),
    Plan: lambda plan: (_plan, (plan.columns.tobytes(), plan.decisions, plan.status, plan.reason)),
    np.ndarray: lambda array: (
        (_same, (array.tolist(),))
        if array.dtype.hasobject
        else (
            _array,
            (
                bytearray(array.tobytes()) if array.flags.writeable else array.tobytes(),
                array.dtype.str,
                array.shape,
            ),
        )
    ),
    np.generic: lambda number: (_scalar, (number.dtype.str, number.item())),
    Proxy: lambda proxy: (_original, (proxy._handle,)),
    MappingProxyType: lambda view: (dict, (dict(view),)),
}
_PLAIN: dict[type, Callable[[Any], object]] = {
    str: str.__str__,  # of an enum, its value
    int: int,
    float: float,
    tuple: tuple,
    list: list,
    dict: dict,
}


def _is_on_both_sides(kind: type) -> bool:
    return kind.__module__.partition(".")[0] in _ON_BOTH_SIDES


class _Pickler(pickle.Pickler):
    lent: dict[int, Any]

    def reducer_override(self, value: Any) -> Any:
        kind = type(value)
        for base in kind.__mro__:
            if reducer := _REDUCERS.get(base):
                return reducer(value)
        if kind in _STAYING_HOME:
            self.lent[id(value)] = _originals[id(value)] = value
            return proxy_of, (id(value), kind)
        if issubclass(kind, type):
            if value.__module__.startswith("pathlib"):
                return _of_pathlib, (value.__name__,)
            kind = value
        elif not _is_on_both_sides(kind):
            if isinstance(value, Exception):
                return _error, (kind.__module__, kind.__name__, str(value))
            for base, plain in _PLAIN.items():
                if isinstance(value, base):
                    return _same, (plain(value),)
        if _is_on_both_sides(kind):
            # Dask has pickle take an error's traceback along, which is of this side alone.
            return value.__reduce__() if isinstance(value, Exception) else NotImplemented
        raise TypeError(
            f"under planner_python, a {kind.__name__} cannot pass between the two interpreters; "
            "numbers, texts, arrays and the planner's documented types can"
        )
