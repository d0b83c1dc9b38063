"""Which planners drive, under which names and with which options."""

import contextlib
import json
import os
import re
import shutil
from pathlib import Path
from typing import Any, NamedTuple, Self

from pydantic import Field, JsonValue, ValidationInfo, field_validator, model_validator

from evita_ros import user_code
from evita_ros.core.durations import Seconds
from evita_ros.core.settings import STORED, BaseSettings, SensorSettings
from evita_ros.core.spelling import did_you_mean
from evita_ros.errors import InputError
from evita_ros.planners import ADAPTERS, APOLLO, PLANNERS

_NAMED = re.compile(r"(?:(\w[\w-]*)\s*=\s*)?(.*)", re.DOTALL)


class Choice(NamedTuple):
    """`source` is a built-in planner's name, or a class as `user_code` takes it.

    `python` is the interpreter that such a class runs under, if it is not ours.
    """

    name: str
    source: str
    options: dict[str, Any]
    python: str | None = None


class PlannerSettings(BaseSettings):
    planner: str = Field(
        "reference", description="The planner under test. Several make a mixed fleet."
    )
    planner_options: dict[str, JsonValue] = Field(
        default_factory=dict,
        description="Options for every planner or, under a planner's name, for that one.",
    )
    planner_python: str | None = Field(
        None,
        description="Another Python, with numpy, for planner classes. `NAME=PATH` is for one.",
    )
    planner_timeout: Seconds = Field(
        10.0, ge=0.01, le=86_400, description="A planner that is silent this long has failed, s."
    )

    @field_validator("planner", mode="before")
    @classmethod
    def _read_planners(cls, value: object, field: ValidationInfo) -> object:
        # A stored campaign opens also where its planner is not installed.
        if field.context == STORED or not isinstance(value, str | list | tuple):
            return value
        return normalised_planners(value)

    @field_validator("planner_python", mode="before")
    @classmethod
    def _read_pythons(cls, value: object) -> object:
        return normalised_pythons(value) if isinstance(value, str | Path | list | tuple) else value

    @field_validator("planner_options")
    @classmethod
    def _read_options(cls, options: dict[str, Any]) -> Any:
        return _typed(options)

    @model_validator(mode="after")
    def _check_pythons(self) -> Self:
        classes = [choice.name for choice in self.planners if ":" in choice.source]
        for name in pythons_in(self.planner_python):
            if not classes:
                raise ValueError(
                    f"planner_python is for a planner given as {user_code.FORMS}, but the planner "
                    f"is {self.planner}"
                )
            if name and name not in classes:
                raise ValueError(
                    f"planner_python names {name}, but the planner classes are {', '.join(classes)}"
                )
        return self

    @model_validator(mode="after")
    def _check_senses(self) -> Self:
        for choice in self.planners:
            for key in SensorSettings.model_fields.keys() & choice.options.keys():
                try:
                    SensorSettings(**{key: choice.options[key]})
                except ValueError:
                    wanted = "0 to 10 s" if key == "reaction_delay" else "metres, 0 or more"
                    raise ValueError(
                        f"planner_options: {key} is {choice.options[key]!r}: expected {wanted}"
                    ) from None
        return self

    @property
    def planners(self) -> list[Choice]:
        sources = dict(map(_name_and_source, self.planner.split(",")))
        options = self.planner_options
        own = {k: v for k, v in options.items() if k in sources and isinstance(v, dict)}
        shared = {key: value for key, value in options.items() if key not in own}
        pythons = pythons_in(self.planner_python)
        return [
            Choice(
                name,
                source,
                shared | own.get(name, {}),
                pythons.get(name, pythons.get("")) if ":" in source else None,
            )
            for name, source in sources.items()
        ]

    @property
    def planner_names(self) -> list[str]:
        return [choice.name for choice in self.planners]

    @property
    def is_all_apollo(self) -> bool:
        return all(choice.source == APOLLO for choice in self.planners)

    def choice_for(self, name: str, vehicle: int) -> Choice:
        """A single planner drives all, also in a scenario that was found with a mixed fleet."""
        choices = {choice.name: choice for choice in self.planners}
        if not name or len(choices) == 1:
            return next(iter(choices.values()))
        if name not in choices:
            known = " and ".join(choices)
            raise InputError(
                f"vehicle {vehicle} has the planner {name}, but there are only {known}"
            )
        return choices[name]


def names_apollo(value: Any) -> bool:
    """Of the setting `planner`, before it has been checked."""
    entries = user_code.listed(value) if isinstance(value, str | list | tuple) else ()
    return any(_name_and_source(entry)[1] == APOLLO for entry in entries)


def normalised_planners(value: Any, folder: Path | None = None) -> str:
    """Of a list, or of a text with commas. Files are sought first in `folder`."""
    entries = {}
    for entry in user_code.listed(value):
        name, source = _name_and_source(entry)
        if source not in (known := [*PLANNERS, *ADAPTERS, APOLLO]):
            try:
                source = user_code.normalised(source, folder)
            except ValueError:
                hint = user_code.form_hint(source) or did_you_mean(source, known)
                raise ValueError(
                    f"the choices are {', '.join(known)}, {user_code.FORMS}{hint}"
                ) from None
        if "," in source:
            raise ValueError(f"the path of {source} has a comma, which separates planners")
        if name in entries:
            raise ValueError(f"two are called {name}; name one, as in other={entry}")
        entries[name] = source if _name_and_source(source)[0] == name else f"{name}={source}"
    if not entries:
        raise ValueError("name at least one")
    return ",".join(entries.values())


def pythons_in(value: str | None) -> dict[str, str]:
    """Of the setting `planner_python`, by planner. The one for all the others has no name."""
    entries = (_NAMED.split(entry, maxsplit=1) for entry in user_code.listed(value or ""))
    return {name or "": path for _, name, path, _ in entries}


def normalised_pythons(value: Any, folder: Path | None = None) -> str | None:
    """With absolute paths, sought first in `folder`. A bare name is sought as a shell would."""
    entries = {}
    for entry in user_code.listed([value] if isinstance(value, Path) else value):
        ((name, given),) = pythons_in(entry).items()
        if not given:
            raise ValueError(f"{entry} lacks a path")
        if name in entries:
            raise ValueError(f"there are two for {name or 'all planners'}; NAME=PATH is for one")
        found = None if os.sep in given else shutil.which(given)
        # A link is not followed: that would lead out of a virtual environment.
        path = user_code.absolute(found or given, folder)
        if "," in path:
            raise ValueError(f"the path {path} has a comma, which separates interpreters")
        entries[name] = f"{name}={path}" if name else path
    return ",".join(entries.values()) or None


def _name_and_source(entry: str) -> tuple[str, str]:
    _, name, source, _ = _NAMED.split(entry, maxsplit=1)
    return name or source.rpartition(":")[2], source


def _typed(value: Any) -> Any:
    """A text becomes a number or a truth value where that loses nothing: not 007, nor 1.10."""
    if isinstance(value, dict):
        return {key: _typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_typed(item) for item in value]
    with contextlib.suppress(TypeError, ValueError, RecursionError):
        read = json.loads(value, parse_constant=str)
        if isinstance(read, int | float) and json.dumps(read) == value:
            return read
    return value
