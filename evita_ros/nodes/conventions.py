"""The arguments that every ROS launch is expected to take.

`ros2 launch` imports this with ROS's own Python, so it may use only that library and its YAML.
"""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

import yaml

from evita_ros.errors import InputError
from evita_ros.nodes.catalog import (
    HOME,
    LOG_LEVEL,
    NAMESPACE,
    PARAMS_FILE,
    REMAPPINGS,
    USE_SIM_TIME,
    Launch,
)
from evita_ros.topics.table import find_topic

_PUSHED = "ros_namespace"  # where launch_ros keeps what PushRosNamespace gave
_NAME = re.compile(r"(/[A-Za-z_]\w*)*", re.ASCII)
_RULE = re.compile(r"(/[A-Za-z_]\w*)+:=(/[A-Za-z_]\w*)+", re.ASCII)
_LEVELS = ("debug", "info", "warn", "error", "fatal")
_WILDCARDS = {"**": r"(/\w+)*", "*": r"/\w+"}
_SERVICES = ("pause", "resume", "step", "stop")
_SECTION = "ros__parameters"
_OF_EVERY_NODE = {"start_type_description_service", "qos_overrides"}


def root_in(values: Mapping[str, str]) -> str:
    """Empty or /NAME. A namespace with no leading slash lies within one that was pushed."""
    own = values[NAMESPACE.name]
    parts = ("" if own.startswith("/") else values.get(_PUSHED) or "", own)
    root = "".join(f"/{part.strip('/')}" for part in parts if part.strip("/"))
    if not _NAME.fullmatch(root):
        raise InputError(
            f"namespace is {own!r}: it takes letters, digits and _, and begins with no digit"
        )
    return root


def common_arguments(
    values: Mapping[str, str], root: str, warn: Callable[[str], None]
) -> list[str]:
    """What each process gets after `--ros-args`."""
    level = values[LOG_LEVEL.name].lower()
    if level not in _LEVELS:
        raise InputError(f"log_level is {level!r}: the choices are {', '.join(_LEVELS)}")
    words = ["--log-level", level]
    for rule in values[REMAPPINGS.name].replace(",", " ").split():
        if not _RULE.fullmatch(rule):
            raise InputError(f"remappings has {rule!r}: expected whole names, as /FROM:=/TO")
        name = rule.partition(":=")[0]
        if _is_mistaken(name, root):
            warn(f"remappings: {name} is no topic of this launch" + (f" in {root}" if root else ""))
        words += ["--remap", rule]
    return words


def _is_mistaken(name: str, root: str) -> bool:
    """Of the names that look like ours. Others may be Autoware's, or rviz2's."""
    plain = name.removeprefix(root)
    if not re.match(r"/av\d+/" + f"|/{HOME}/", plain):
        return False
    is_ours = find_topic(plain) or plain.removeprefix(f"/{HOME}/") in _SERVICES
    return not (is_ours and name.startswith(f"{root}/"))


def with_params_file(
    launch: Launch, values: Mapping[str, str], root: str, warn: Callable[[str], None]
) -> dict[str, str]:
    """The file's values stand in for those that are the defaults.

    It is read here and not by the nodes, since one's parameters decide those of others.
    """
    path, found = values[PARAMS_FILE.name], dict[str, str]()
    sections = _read(path) if path else []
    if path and not any(_matches(name, root, n.name) for name, _ in sections for n in launch.nodes):
        warn(f"params_file: {path} names no node of this launch, which are in {root}/{HOME}")
    for node in launch.nodes:
        known, own = {one.name for one in node.parameters}, dict[str, object]()
        for pattern, given in (one for one in sections if _matches(one[0], root, node.name)):
            own |= given
            unknown = given.keys() - known - launch.arguments.keys() - _OF_EVERY_NODE
            if unknown and pattern.endswith(node.name):
                warn(f"params_file: {node.name} has no parameter {', '.join(sorted(unknown))}")
        # A dump says false for each node, which must not take /clock from rviz2.
        if str(own.get(USE_SIM_TIME.name)).lower() == "true":
            found[USE_SIM_TIME.name] = "true"
        for name in sorted(own.keys() & known & launch.arguments.keys()):
            if not isinstance(value := own[name], str):
                raise InputError(f"params_file: {name} must be one value, with commas for several")
            if value and found.setdefault(name, value) != value:
                raise InputError(f"params_file: {name} is both {found[name]} and {value}")
    unset = {name for name, one in launch.arguments.items() if values[name] == one.default}
    return {**values, **{name: found[name] for name in found.keys() & unset}}


def _read(path: str) -> list[tuple[str, dict[str, object]]]:
    try:
        text = Path(os.path.expanduser(path)).read_bytes()  # noqa: PTH111 - never raises
        sections = list(_sections(yaml.load(text, yaml.BaseLoader), ""))
    except (OSError, yaml.YAMLError, RecursionError) as error:
        raise InputError(f"params_file: {path} cannot be read: {error}") from error
    if not sections:
        raise InputError(f"params_file: {path} has no {_SECTION}; a file of settings is a config")
    return sections


def _sections(tree: object, name: str) -> Iterator[tuple[str, dict[str, object]]]:
    """A node's name may be spread over several levels."""
    for key, branch in tree.items() if isinstance(tree, dict) else ():
        if key == _SECTION and isinstance(branch, dict):
            yield name, branch
        else:
            yield from _sections(branch, f"{name}/{key.strip('/')}")


def _matches(pattern: str, root: str, node: str) -> bool:
    """Also without the namespaces, so that one file serves under any."""
    parts = (_WILDCARDS.get(part, re.escape(f"/{part}")) for part in pattern.split("/")[1:])
    names = re.compile("".join(parts))
    return any(names.fullmatch(f"{above}/{node}") for above in (f"{root}/{HOME}", f"/{HOME}", ""))
