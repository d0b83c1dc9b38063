"""What stands at home for a guest's class, and for each of its instances."""

import inspect
from typing import Any

from evita_ros import user_code
from evita_ros.core.plan import Plan
from evita_ros.errors import InputError
from evita_ros.planners.calls import CallError
from evita_ros.planners.contract import Mission, Observation
from evita_ros.planners.remote.interpreter import Interpreter, interpreter_at


class RemoteClass:
    """Raises InputError unless `python` can load `source`."""

    def __init__(self, python: str, source: str) -> None:
        files = user_code.read_files([source])
        self._interpreter = interpreter_at(python)
        try:
            self._number, told = self._interpreter.call("load", source, files)
        except InputError as error:
            raise InputError(f"under {python}, {error}") from error
        except CallError as error:
            raise InputError(f"under {python}, {source} cannot be loaded: {error.cause}") from error
        self.parameters = {name: _parameter(name, *rest) for name, *rest in told}

    def __call__(self, /, **arguments: object) -> "RemotePlanner":
        interpreter = self._interpreter
        seed, interpreter.seed = interpreter.seed, None
        return RemotePlanner(interpreter, interpreter.call("make", self._number, arguments, seed))


class RemotePlanner:
    def __init__(self, interpreter: Interpreter, instance: int) -> None:
        self._call, self._instance = interpreter.call, instance

    def reset(self, mission: Mission) -> None:
        self._call("reset", self._instance, mission)

    def plan(self, observation: Observation) -> Plan:
        answer = self._call("plan", self._instance, observation)
        # Whoever checks plans then refuses a namesake of what the planner returned.
        plan: Plan = type(answer, (), {})() if isinstance(answer, str) else answer
        return plan

    def close(self) -> None:
        self._call("close", self._instance)


def _parameter(name: str, is_rest: bool, annotation: Any, default: object) -> inspect.Parameter:
    if is_rest:
        return inspect.Parameter(name, inspect.Parameter.VAR_KEYWORD, annotation=annotation)
    kind = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, kind, annotation=annotation, default=default)
