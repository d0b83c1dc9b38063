"""The other interpreter's side: it holds the planners, and makes the calls that home asks for."""

import bdb
import contextlib
import dataclasses
import enum
import faulthandler
import inspect
import itertools
import mmap
import os
import pickle
import sys
import threading
from collections.abc import Mapping, Sequence
from typing import Any

from evita_ros import user_code
from evita_ros.core.collector import spare_what_is_loaded
from evita_ros.core.plan import Plan
from evita_ros.errors import DiskFullError, InputError, SetupError
from evita_ros.planners import contract, deadline, fate
from evita_ros.planners.calls import (
    failure_of,
    parameter_for,
    parameters_of,
    release,
    seed_global_generators,
)
from evita_ros.planners.contract import Mission, Observation, Planner
from evita_ros.planners.remote import proxy
from evita_ros.planners.remote.wire import RAISED, RETURNED, Channel


class _Guest:
    def __init__(self, channel: Channel, clock: int | None) -> None:
        self._channel, self._clock = channel, clock
        self._classes: list[tuple[type, dict[str, inspect.Parameter]]] = []
        self._planners: dict[int, Planner] = {}
        self._numbers = itertools.count()
        self._road: object = None
        # Home listens only during a call, so between calls a planner's own threads must wait.
        self._talking = threading.Lock()
        self._is_forked = False

    def load(self, source: str, files: Mapping[str, bytes]) -> tuple[int, list[Any]]:
        """The class's number, and of each parameter what home needs to convert an option."""
        with user_code.provided(files):
            make = user_code.load_class(source, "reset", "plan")
        if self._clock is not None and "numba" in sys.modules:
            deadline.share_clock(mmap.mmap(self._clock, deadline.SIZE))
            self._clock = None
        spare_what_is_loaded()
        own, told = {}, []
        for name, parameter in parameters_of(make).items():
            annotation = parameter.annotation
            try:
                self._channel.encoded(annotation)
            except (TypeError, pickle.PicklingError):
                own[name], annotation = parameter, Any
            default = parameter.default
            default = default if type(default) in (bool, int, float, str) else None
            told.append((name, parameter.kind is parameter.VAR_KEYWORD, annotation, default))
        self._classes.append((make, own))
        return len(self._classes) - 1, told

    def make(self, number: int, arguments: dict[str, Any], seed: int | None) -> int:
        if seed is not None:
            seed_global_generators(seed)
        make, own = self._classes[number]
        for key, value in arguments.items():
            if parameter := parameter_for(key, own):
                arguments[key] = _of_own_type(key, value, parameter.annotation)
        self._planners[instance := next(self._numbers)] = make(**arguments)
        return instance

    def reset(self, instance: int, mission: Mission) -> None:
        self._road = mission.road  # with all that was fetched of it, for the next scenario
        self._planners[instance].reset(mission)

    def plan(self, instance: int, observation: Observation) -> Plan | str:
        """Of anything but a plan, the name of its type."""
        plan: object = self._planners[instance].plan(observation)
        return plan if isinstance(plan, Plan) else type(plan).__name__

    def close(self, instance: int) -> None:
        release(self._planners.pop(instance))
        with self._talking:  # or a thread might get a handle that is not in the list
            self._channel.exchange(self._channel.encoded(("keep", list(proxy.held))))

    def ask(self, *query: object) -> Any:
        if self._is_forked:
            raise RuntimeError(
                "under planner_python, the map and its paths answer only in the planner's own "
                "process; give its other processes arrays"
            )
        with self._talking:
            data = self._channel.exchange(self._channel.encoded(query))
            ending, value = pickle.loads(data)
        if ending == RAISED:
            raise value
        return value

    def let_go(self) -> None:
        """In a fork, which would otherwise hide this process's death from home."""
        self._is_forked = True
        self._channel.close()

    def serve(self) -> None:
        answer = self._channel.encoded(None)
        while True:
            with self._talking:
                name, *arguments = pickle.loads(self._channel.exchange(answer))
            try:
                answer = self._channel.encoded((RETURNED, getattr(self, name)(*arguments)))
            except BaseException as error:  # noqa: BLE001 - home says what it means
                answer = self._channel.encoded((RAISED, _for_home(error, name)))


def _of_own_type(key: str, value: Any, annotation: Any) -> object:
    """Home cannot convert to an enum or a dataclass that only the planner's modules know."""
    is_enum = isinstance(annotation, enum.EnumMeta)
    has_fields = dataclasses.is_dataclass(annotation) or hasattr(annotation, "model_fields")
    if not (is_enum or has_fields):
        raise InputError(
            f"planner_options: {key} is a {annotation}, which cannot be converted under "
            "planner_python; an enum, a dataclass and Python's own types can"
        )
    try:
        return annotation(value) if is_enum else annotation(**value)
    except (TypeError, ValueError) as error:
        raise InputError(f"planner_options: {key} is {value!r:.60}: {error}") from error


def _for_home(error: BaseException, call: str) -> BaseException:
    """Of a class that home knows, and that it treats as it would treat `error`."""
    if isinstance(error, KeyboardInterrupt | bdb.BdbQuit):
        return KeyboardInterrupt()
    try:
        DiskFullError.raise_for(error)
    except DiskFullError as full:
        return full
    if isinstance(error, SetupError):
        return SetupError(str(error))
    if isinstance(error, InputError) and call in ("load", "make"):
        return InputError(str(error))
    # As at home, the traceback begins in the planner's own method.
    frames = error.__traceback__
    return failure_of(error.with_traceback(frames and frames.tb_next))


def serve(incoming: int, outgoing: int, shared: Sequence[int]) -> None:
    """`shared` are the descriptors of a worker's clock and traceback, if home is a worker."""
    fate.end_with_parent()
    for descriptor in (incoming, outgoing, *shared):
        os.set_inheritable(descriptor, False)
    clock, traceback = shared or (None, None)
    if traceback is None:
        faulthandler.enable()
    else:
        fate.trace_deaths(traceback)
    guest = _Guest(Channel(incoming, outgoing), clock)
    os.register_at_fork(after_in_child=guest.let_go)
    proxy.Proxy.ask = guest.ask
    vars(contract)["path_along"] = proxy.path_along
    with contextlib.suppress(EOFError, KeyboardInterrupt):
        guest.serve()
