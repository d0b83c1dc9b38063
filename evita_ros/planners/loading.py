"""From a planner's name and options to what makes its instances."""

import copy
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from pydantic import ConfigDict, PydanticUserError, TypeAdapter, ValidationError

from apollo_bridge.yaml_text import typed
from evita_ros import user_code
from evita_ros.core.settings import SensorSettings
from evita_ros.core.spelling import did_you_mean
from evita_ros.core.vehicle import Tracking
from evita_ros.errors import EvitaError, InputError, SetupError
from evita_ros.planners import ADAPTERS, PLANNERS
from evita_ros.planners.calls import failure_of, parameter_for, parameters_of, release
from evita_ros.planners.contract import Planner
from evita_ros.planners.remote.planner import RemoteClass
from evita_ros.planners.settings import Choice

_LENIENT = ConfigDict(coerce_numbers_to_str=True, arbitrary_types_allowed=True)


@dataclass(frozen=True, slots=True)
class LoadedPlanner:
    name: str
    new: Callable[[], Planner]
    sensor: SensorSettings = field(default_factory=SensorSettings)
    tracking: Tracking = field(default_factory=Tracking)


def load_planner(choice: Choice) -> LoadedPlanner:
    """Raises InputError unless an instance can be made."""
    source = ADAPTERS.get(choice.source, choice.source)
    if source not in PLANNERS and ":" not in source:
        raise SetupError(f"the planner {source} is not installed")
    sensed = choice.options.keys() & SensorSettings.model_fields.keys()
    sensor = SensorSettings(**{key: choice.options[key] for key in sensed})
    parameters: Mapping[str, inspect.Parameter] = {}
    if source in PLANNERS:
        make = PLANNERS[source]
    elif choice.python:
        make = remote = RemoteClass(choice.python, source)
        parameters = remote.parameters
    else:
        make = user_code.load_class(source, "reset", "plan")
        parameters = parameters_of(make)
    options = {k: v for k, v in choice.options.items() if k in parameters or k not in sensed}
    arguments = _arguments(choice.name, parameters, options)

    def new() -> Planner:
        # A vehicle that changes a list must not change the next one's.
        return make(**copy.deepcopy(arguments))

    try:
        release(new())
    except EvitaError:
        raise
    except (Exception, SystemExit) as error:
        cause = failure_of(error).cause
        raise InputError(f"the planner {choice.name} cannot be made: {cause}") from error
    return LoadedPlanner(choice.name, new, sensor)


def _arguments(
    name: str, parameters: Mapping[str, inspect.Parameter], options: Mapping[str, Any]
) -> dict[str, Any]:
    arguments = {}
    for key, value in options.items():
        if not (parameter := parameter_for(key, parameters)):
            names = [*parameters, *SensorSettings.model_fields]
            known = ", ".join(names) + did_you_mean(key, names)
            hint = "An option for one planner of several goes under that one's name"
            hint = f"And no planner is called {key}" if isinstance(value, dict) else hint
            raise InputError(f"planner_options: {name} has no option {key}; it has {known}. {hint}")
        try:
            arguments[key] = _converted(value, parameter)
        except ValidationError as error:
            cause = error.errors()[0]["msg"]
            if "," in str(value):
                cause += "; a list is written [1, 2]"
            raise InputError(f"planner_options: {key} is {value!r:.60}: {cause}") from error
    return arguments


def _converted(value: Any, parameter: inspect.Parameter) -> Any:
    """By the annotation or else by the default, since `--set` and YAML give texts."""
    wanted = parameter.annotation
    if wanted is parameter.empty or isinstance(wanted, str):
        kind = type(parameter.default)
        # A default of 2 does not say that 1.5 is wrong.
        wanted = int | float if kind is int else kind if kind in (bool, float, str) else Any
    if wanted is Any:
        return _as_yaml(value)
    try:
        adapter = TypeAdapter(wanted, config=_LENIENT)
    except PydanticUserError:  # a model or a dataclass has its own configuration
        adapter = TypeAdapter(wanted)
    try:
        return adapter.validate_python(value)
    except ValidationError:
        return adapter.validate_python(_as_yaml(value))


def _as_yaml(value: Any) -> Any:
    return typed(value) if isinstance(value, str) else value
