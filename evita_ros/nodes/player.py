"""The player node: publishes a bag, a record or a stored scenario as if it were driven now."""

import contextlib
import threading
from collections.abc import Iterator, Mapping

from rclpy.node import Node

from evita_ros.config.trust import consent
from evita_ros.errors import InputError, StoppedError
from evita_ros.files.home import expanded
from evita_ros.logs.playlist import Piece, playlist
from evita_ros.logs.settings import load_log_settings, remappings
from evita_ros.nodes.base import spinning_node
from evita_ros.nodes.catalog import PLAYER, TRUST
from evita_ros.nodes.controls import Controls
from evita_ros.nodes.launch_plan import is_on
from evita_ros.nodes.parameters import (
    Parameters,
    listener_names,
    optional_path,
    seconds,
)
from evita_ros.nodes.publishing import Publisher
from evita_ros.printable import printable


def run(stop: threading.Event) -> None:
    with spinning_node(PLAYER) as node:
        parameters = Parameters(node, PLAYER)
        publisher = Publisher(node, stop, listeners=listener_names(parameters), shows_lights=True)
        Controls(node, parameters, publisher.pace, stop, on_pause=lambda _: None)
        try:
            with (
                consent({}, trust=is_on(TRUST.name, parameters)),
                contextlib.suppress(StoppedError),
            ):
                _play(node, publisher, _pieces(parameters, stop), stop)
        finally:
            publisher.drain()


def _play(node: Node, publisher: Publisher, pieces: Iterator[Piece], stop: threading.Event) -> None:
    for piece in pieces:
        if stop.is_set():
            return
        for note in piece.notes:
            node.get_logger().warning(printable(note))
        publisher.play(piece)


def _pieces(parameters: Mapping[str, str], stop: threading.Event) -> Iterator[Piece]:
    source, scenario = parameters["source"], parameters["scenario"]
    if not source.strip(","):
        raise InputError("source is empty: name a bag, a record, a campaign or a scenario file")
    if scenario and not scenario.isdecimal():
        raise InputError(f"scenario is {scenario!r}: it must be a whole number")
    # A shell leaves the ~ of `source:=~/night` as it is.
    whole = expanded(source)
    paths = [expanded(name) for name in source.split(",") if name]
    config = optional_path(parameters, "config")
    return playlist(
        [whole] if whole.exists() else paths,
        load_log_settings(config, remappings(parameters["remap"].split(","))),
        road=parameters["map"] or None,
        scenario=int(scenario) if scenario else None,
        start=seconds(parameters, "start"),
        stop=stop,
    )
