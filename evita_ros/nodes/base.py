"""What every node needs: its place in the graph, its parameters, and a thread that answers ROS."""

import math
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from evita_ros.core.durations import seconds_in
from evita_ros.errors import InputError
from evita_ros.files.home import expanded
from evita_ros.nodes.catalog import LISTENERS, NodeSpec


@contextmanager
def open_node(spec: NodeSpec) -> Iterator[Node]:
    """The node /evita/NAME."""
    node = Node(spec.name, namespace="evita")
    try:
        yield node
    finally:
        node.destroy_node()


@contextmanager
def spinning_node(spec: NodeSpec) -> Iterator[Node]:
    """A node that answers requests while the caller's thread does the work."""
    with open_node(spec) as node:
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        done = threading.Event()

        def spin() -> None:
            while not done.is_set():
                executor.spin_once(timeout_sec=0.1)

        thread = threading.Thread(target=spin, name="spin")
        thread.start()
        try:
            yield node
        finally:
            done.set()
            thread.join()
            executor.shutdown()


def declare_parameters(node: Node, spec: NodeSpec) -> dict[str, str]:
    """Declares the node's parameters and returns their values as text."""
    values = {}
    for parameter in spec.parameters:
        # Any type is taken, since `ros2 run` reads `-p seed:=7` as a number.
        descriptor = ParameterDescriptor(
            description=parameter.description, read_only=True, dynamic_typing=True
        )
        node.declare_parameter(parameter.name, parameter.default, descriptor)
        values[parameter.name] = str(node.get_parameter(parameter.name).value)
    return values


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
