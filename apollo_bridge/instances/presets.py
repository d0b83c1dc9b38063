"""How to run and address one version of Apollo, as a YAML file that users can copy and edit."""

import difflib
import os
import reprlib
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)
from pydantic_core import ErrorDetails

from apollo_bridge.errors import ApolloDataError
from apollo_bridge.instances.commands import split_command
from apollo_bridge.instances.contract import BRIDGE_PORT, UPGRADE_STEP
from apollo_bridge.yaml_text import YamlError, read_mapping

_FOLDER = Path(__file__).with_name("bundled")
BUNDLED = {"7": "7.yaml", "8": "7.yaml", "9": "9.yaml", "10": "9.yaml"}
_OF_SIM_CONTROL = {"placement", "echo_routing_header", "sim_control"}
MAX_FILE_SIZE = 100_000  # bytes


def _checked_command(text: str) -> str:
    split_command(text, ())
    return text


def _checked_path(text: str) -> str:
    if not (text.startswith("/") and text.isprintable()):
        raise ValueError("expected an absolute path, such as /apollo/...")
    return text


_Command = Annotated[str, AfterValidator(_checked_command)]
_Path = Annotated[str, AfterValidator(_checked_path)]
_ModuleName = Annotated[str, Field(pattern=r"^[A-Za-z0-9_][A-Za-z0-9_-]*$")]  # names a log file


class Preset(BaseModel):
    """One version of Apollo.

    Attributes:
        bridge_port: Where cyber_bridge listens, in the network of its instance.
        image: A local Docker image; by default the one that the checkout's dev_start.sh names.
        gpu: Whether containers get the NVIDIA GPUs; by default, if Apollo's own would.
        environment: The script that is sourced before the modules start.
        needs: What the build must have made.
        modules: For each process of a scenario, a command that stays in the foreground.
    """

    model_config = ConfigDict(extra="forbid", frozen=True)

    bridge_port: int = Field(BRIDGE_PORT, gt=0, lt=2**16)
    image: Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_./:-]*$")] | None = None
    gpu: bool | None = None
    environment: _Path = "/apollo/cyber/setup.bash"
    needs: tuple[_Path, ...] = ()
    modules: dict[_ModuleName, _Command] = Field(min_length=1)

    @model_validator(mode="before")
    @classmethod
    def _refuse_sim_control(cls, values: Any) -> Any:
        modules = values.get("modules") if isinstance(values, dict) else None
        if isinstance(modules, dict) and {*values, *modules} & _OF_SIM_CONTROL:
            raise ValueError(
                "take out placement, echo_routing_header and the sim control's lines. "
                + UPGRADE_STEP
            )
        return values


def preset_path(name_or_path: str | os.PathLike[str]) -> Path:
    """The file of a bundled preset, for its name; anything else is a path already."""
    if bundled := BUNDLED.get(os.fspath(name_or_path)):
        return _FOLDER / bundled
    return Path(os.path.expanduser(name_or_path))  # noqa: PTH111 (Path raises for ~nobody)


def load_preset(name_or_path: str | os.PathLike[str]) -> Preset:
    """Read the preset `7`, `8`, `9` or `10`, or a file like theirs.

    Raises:
        ApolloDataError: There is no such preset, or it is not valid.
    """
    path = preset_path(name_or_path)
    try:
        return Preset.model_validate(_read_yaml(path))
    except ValidationError as error:
        raise ApolloDataError(path, "; ".join(map(_worded, error.errors()[:3]))) from error


def _read_yaml(path: Path) -> dict[str, object]:
    try:
        content = read_mapping(path, MAX_FILE_SIZE)
    except FileNotFoundError as error:
        cause = f"no such file, nor a bundled preset: those are {', '.join(BUNDLED)}"
        raise ApolloDataError(path, cause) from error
    except OSError as error:
        raise ApolloDataError(path, error.strerror or str(error)) from error
    except YamlError as error:
        place = f"line {error.line}: " if error.line else ""
        raise ApolloDataError(path, f"{place}{error}") from error
    return {key: value for key, value in content.items() if value not in (None, "")}


def _worded(problem: ErrorDetails) -> str:
    """Items of a list count from 1."""
    parts = (part + 1 if isinstance(part, int) else part for part in problem["loc"])
    key = ".".join(str(part) for part in parts if part != "[key]")
    message = problem["msg"].removeprefix("Value error, ")
    match problem["type"]:
        case "extra_forbidden":
            close = difflib.get_close_matches(key.lower(), Preset.model_fields, n=1)
            return f"unknown key {key!r}" + (f" (did you mean {close[0]}?)" if close else "")
        case "missing":
            return f"{key} is missing"
        case _ if problem["input"] is None:
            return f"{key} is empty"
        case "string_pattern_mismatch":
            message = "not a valid name"
        case "tuple_type":
            message = "expected a list"
    # Aliases of aliases would make a whole repr endless.
    value = problem["input"]
    shown = repr(value) if isinstance(value, str) else reprlib.repr(value)
    given = f"{key} is {shown:.60}: " if key else ""
    return given + message[0].lower() + message[1:]
