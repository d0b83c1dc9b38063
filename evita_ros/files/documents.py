"""What people write, checked against a pydantic model, with errors that name the key."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from evita_ros.core.spelling import did_you_mean
from evita_ros.errors import InputError

Model = TypeVar("Model", bound=BaseModel)

_POINT = "write a decimal point, and nothing between the thousands"
_NUMBER_HINTS = {
    re.compile(r"[-+]?[\d.]+([,'\s][\d.]+)+"): _POINT,
    re.compile(r"[-+]?[\d.,]+\s*[^\d\s.,].*"): "leave out the unit; settings are in SI units",
}


def validated(model: type[Model], content: object, source: object, context: object = None) -> Model:
    """`content` as `model`, or an InputError that starts with `source`."""
    try:
        return model.model_validate(content, context=context)
    except ValidationError as error:
        problems = [_worded(problem, model) for problem in error.errors()[:3]]
        raise InputError(f"{source}: {'; '.join(problems)}") from error


def refuse_newer(source: object, version: object, known: int) -> None:
    """Before validation, which would only stumble over the keys of a later release."""
    if re.fullmatch(r"[0-9]{1,9}", text := str(version)) and int(text) > known:
        raise InputError(f"{source} has format {version}, and needs a newer evita_ros")


def _worded(problem: ErrorDetails, model: type[BaseModel]) -> str:
    """Items of a list count from 1."""
    kind, place, given = problem["type"], problem["loc"], problem["input"]
    key = ".".join(str(part + 1 if isinstance(part, int) else part) for part in place)
    key = key if key.isprintable() else repr(key)
    message = problem["msg"].removeprefix("Value error, ")
    if kind == "extra_forbidden":
        name = str(place[-1])
        if name.isdecimal() and given is None:  # YAML reads {speed: 2,5} as two keys
            return f"unknown key {key}; {_POINT}"
        return f"unknown key {key}{did_you_mean(name, _keys_at(model, place[:-1]))}"
    if kind == "missing":
        return f"{key} is missing"
    if not key:
        return message
    if given is None:
        return f"{key} has no value"
    if kind == "too_long" and isinstance(given, list):
        return f"{key} has {len(given):,} entries; the limit is {problem['ctx']['max_length']:,}"
    return f"{key} is {given!r:.60}: {_expectation(problem) or message[0].lower() + message[1:]}"


def _expectation(problem: ErrorDetails) -> str | None:
    """Where pydantic's words do not say how to fix it."""
    kind, given = problem["type"], str(problem["input"])[:60]
    if kind in ("model_type", "dict_type"):
        return "expected `key: value` pairs"
    if kind == "literal_error":
        expected = problem["ctx"]["expected"]
        return f"expected {expected}{did_you_mean(given, re.findall(r'[a-z_]{3,}', expected))}"
    if kind == "int_parsing" and re.search("steps?$", "".join(map(str, problem["loc"]))):
        return "expected a whole number of steps, each of which is 0.1 s"
    if kind in ("int_parsing", "float_parsing"):
        hints = (hint for form, hint in _NUMBER_HINTS.items() if form.fullmatch(given))
        expected = "a whole number" if kind == "int_parsing" else "a number"
        return "; ".join([f"expected {expected}", *hints])
    return None


def _keys_at(model: type[BaseModel], place: Sequence[int | str]) -> list[str]:
    for part in place:
        if field := model.model_fields.get(str(part)):
            model = next(_models_in(field.annotation), model)
    return list(model.model_fields)


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)
