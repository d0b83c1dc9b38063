"""YAML that people write, checked against a pydantic model, with errors that name the key."""

import difflib
from collections.abc import Hashable
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from evita_ros.errors import InputError

Model = TypeVar("Model", bound=BaseModel)
NO_VALUE = ("", "~", "null")


class _TextLoader(yaml.BaseLoader):
    """Leaves every value as text for the model to read, so 010 is not octal nor 1:30 a number."""

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        is_unquoted = isinstance(node, yaml.ScalarNode) and not node.style
        return (
            None if is_unquoted and node.value in NO_VALUE else super().construct_object(node, deep)
        )

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        keys = [key.value for key, _ in node.value]
        for index, (key, _) in enumerate(node.value):
            if key.value in keys[:index]:
                problem = f"{key.value} is given twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
        return super().construct_mapping(node, deep)


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        text = path.read_bytes()
        if not text.strip():
            raise InputError(f"{path}: the file is empty")
        content = yaml.load(text, _TextLoader)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        hint = (
            "; it has a no-break space: retype that"
            if "\N{NO-BREAK SPACE}".encode() in text
            else ""
        )
        raise InputError(f"{path}, line {line}: not valid YAML: {error.problem}{hint}") from error
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path}: not YAML text in UTF-8") from error
    if not isinstance(content or {}, dict):
        raise InputError(f"{path}: expected lines of the form `key: value`")
    return dict(content or {})


def validated(model: type[Model], content: object, source: object, context: object = None) -> Model:
    """`content` as `model`, or an InputError that starts with `source`."""
    try:
        return model.model_validate(content, context=context)
    except ValidationError as error:
        problems = [_worded(problem, model) for problem in error.errors()[:3]]
        raise InputError(f"{source}: {'; '.join(problems)}") from error


def _worded(problem: ErrorDetails, model: type[BaseModel]) -> str:
    """Items of a list count from 1."""
    key = ".".join(str(part + 1 if isinstance(part, int) else part) for part in problem["loc"])
    message = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "extra_forbidden":
        close = difflib.get_close_matches(key.lower(), model.model_fields, n=1)
        shown = key if key.isprintable() else repr(key)
        return f"unknown key {shown}" + (f" (did you mean {close[0]}?)" if close else "")
    if problem["type"] == "missing":
        return f"{key} is missing"
    if not key:
        return message
    if problem["input"] is None:
        return f"{key} has no value"
    if problem["type"] in ("model_type", "dict_type"):
        message = "expected `key: value` pairs"
    return f"{key} is {problem['input']!r:.60}: {message[0].lower()}{message[1:]}"
