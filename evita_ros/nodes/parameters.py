"""A node's parameters, as text."""

import math
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from evita_ros.core.durations import seconds_in
from evita_ros.errors import InputError
from evita_ros.files.home import expanded
from evita_ros.nodes.catalog import LISTENERS, NodeSpec


class Parameters(dict[str, str]):
    """Declares them, and holds the values that the node was given."""

    def __init__(self, node: Node, spec: NodeSpec) -> None:
        super().__init__()
        self._node, self._shown = node, dict[str, str]()
        self._takers = dict[str, Callable[[Mapping[str, str]], None]]()
        for one in spec.parameters:
            # Any type is taken, since `ros2 run` reads `-p seed:=7` as a number.
            descriptor = ParameterDescriptor(
                description=one.description,
                read_only=bool(one.default) and not one.is_live,
                dynamic_typing=True,
            )
            self[one.name] = str(node.declare_parameter(one.name, one.default, descriptor).value)
        node.add_on_set_parameters_callback(self._judge)

    def show(self, in_use: Mapping[str, object]) -> None:
        """For `ros2 param`: what those that were left empty have turned out to be."""
        for name, value in in_use.items():
            if self.get(name) == "" and name not in self._shown and value not in (None, ""):
                self._shown[name] = str(value)
                self._node.set_parameters([Parameter(name, value=str(value))])

    def follow(self, name: str, take: Callable[[Mapping[str, str]], None]) -> None:
        """`take` gets the values now, and at each change of that one. It may raise InputError."""
        take(self)
        self._takers[name] = take

    def _judge(self, changes: "Sequence[Parameter[Any]]") -> SetParametersResult:
        try:
            for name, text in ((one.name, str(one.value)) for one in changes):
                if name in self._takers:
                    self._takers[name]({name: text})
                elif name in self and self._shown.get(name) != text:
                    raise InputError(f"{name} is read only when the node starts")
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)


def non_negative(parameters: Mapping[str, str], name: str) -> float:
    """A parameter as a number; an empty one is 0."""
    try:
        number = float(parameters[name] or 0)
    except ValueError:
        number = math.nan
    if not 0 <= number < math.inf:
        raise InputError(f"{name} is {parameters[name]!r}: it must be a number, 0 or more")
    return number


def seconds(parameters: Mapping[str, str], name: str) -> float:
    """A parameter such as 90 or 1m30s; an empty one is 0."""
    try:
        time = seconds_in(parameters[name] or "0")
    except ValueError:
        time = math.nan
    if not 0 <= time < math.inf:
        raise InputError(f"{name} is {parameters[name]!r}: it must be a time, such as 5, 90s or 2m")
    return time


def optional_path(parameters: Mapping[str, str], name: str) -> Path | None:
    """A shell leaves the ~ of `config:=~/night.yaml` as it is."""
    return expanded(parameters[name]) if parameters[name] else None


def listener_names(parameters: Mapping[str, str]) -> list[str]:
    return parameters[LISTENERS.name].replace(",", " ").split()
