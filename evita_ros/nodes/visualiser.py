"""The visualiser node: markers, paths and images for viewers, from what it hears on the topics."""

import math
import threading
import time
from collections.abc import Iterable
from typing import Any

import numpy as np
from rclpy.duration import Duration
from rclpy.node import Node

from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.core.geometry import Floats
from evita_ros.core.trace import Frame
from evita_ros.display.progress import Progress
from evita_ros.display.show import Show
from evita_ros.errors import InputError
from evita_ros.maps.reading import find_map, read_map
from evita_ros.nodes.aggregation import Aggregator
from evita_ros.nodes.base import open_node
from evita_ros.nodes.catalog import VISUALISER
from evita_ros.nodes.frames import HAS_TF, FramePublisher
from evita_ros.nodes.listening import Listener
from evita_ros.nodes.markers import image_message, marker_array, move_markers, path_message
from evita_ros.nodes.parameters import Parameters
from evita_ros.nodes.wire import Outlets
from evita_ros.printable import printable
from evita_ros.topics.assembler import Assembler
from evita_ros.topics.decoding import finding_of, interaction_of, nanoseconds
from evita_ros.topics.events import Began, Ended, Event, Stepped
from evita_ros.topics.table import (
    ASSEMBLED_TOPICS,
    BOARD,
    DIAGNOSTICS,
    FINDINGS,
    INTERACTION_MAP,
    INTERACTIONS,
    MAP_MARKERS,
    MARKERS,
    PATH,
    STATUS,
)

_QUICK_SECONDS = 0.06  # at least between markers, which leaves out no step at real time
_BOARD_SECONDS = 0.25
_STILL_SECONDS = 2.0  # with no step, after which the board calls it a pause
_SLOW_SECONDS = 1.0  # between images, and between markers that nobody subscribes to
# How far from the origin a scenario may start, m. With no tf2, the camera looks at the origin.
_REACH_WITH_TF, _REACH_WITHOUT_TF = 1000.0, 40.0


def run(stop: threading.Event) -> None:
    with open_node(VISUALISER) as node:
        _Visualiser(node).spin(stop)


class _Visualiser:
    def __init__(self, node: Node) -> None:
        self._log, self._outlets = node.get_logger(), Outlets(node)
        publisher = self._outlets.open
        name = Parameters(node, VISUALISER)["map"]
        self._spare_road = read_map(find_map(name)) if name else None
        self._markers, self._map_markers = publisher(MARKERS), publisher(MAP_MARKERS)
        self._images, self._boards = publisher(INTERACTION_MAP), publisher(BOARD)
        self._frames = FramePublisher(node) if HAS_TF else None
        self._aggregator = Aggregator(node)
        self._status: Any = None
        self._with_paths: set[int] = set()
        self._show, self._assembler = Show(), Assembler()
        self._origin: Floats = np.full(2, math.inf)
        self._road_shapes, self._road_markers = self._show.road_shapes, marker_array([])
        self._is_placed = self._has_news = False
        self._stamp = 0
        self._drawn_at = self._pictured_at = self._boarded_at = self._stepped_at = -math.inf
        topics = (*ASSEMBLED_TOPICS, INTERACTIONS, FINDINGS, STATUS, DIAGNOSTICS)
        self._listener = Listener(node, topics, self._hear)

    @property
    def _progress(self) -> Progress | None:
        return Progress.of(self._status) if self._status else None

    def spin(self, stop: threading.Event) -> None:
        self._listener.spin(stop, self._tick)
        self._take(self._assembler.finish())
        self._draw_traffic()
        self._draw_image()
        self._draw_board(is_last=True)
        self._aggregator.publish(self._progress, self._show.kinds)
        for publisher in (self._map_markers, self._markers, self._images, self._boards):
            publisher.wait_for_all_acked(Duration(seconds=1))

    def _hear(self, topic: str, message: Any) -> None:
        if topic in (INTERACTIONS.name(), FINDINGS.name()):
            verdict = finding_of(message) if topic == FINDINGS.name() else interaction_of(message)
            self._show.add(message.scenario, nanoseconds(message.header.stamp), verdict)
            self._has_news = True
        elif topic == STATUS.name():
            self._status = message
        elif topic == DIAGNOSTICS.name():
            self._aggregator.hear(message)
            self._show.not_judged = self._aggregator.not_judged
        else:
            self._take(self._assembler.add(topic, message, self._listener.now))

    def _take(self, events: Iterable[Event]) -> None:
        for event in events:
            if isinstance(event, Began):
                self._begin(event)
            elif isinstance(event, Stepped):
                self._show.stage.add(event.frame)
                self._show.stage.seen, self._stepped_at = event.seen, time.monotonic()
                self._stamp, self._has_news = event.info.stamp(event.frame.step), True
            elif isinstance(event, Ended):
                stamp = event.info.stamp(event.last_step)
                self._show.end(event.info.number, stamp, has_failed=bool(event.error))

    def _begin(self, event: Began) -> None:
        try:
            road = event.map_file.road() if event.map_file else self._spare_road
            settings = event.info.thresholds({})
        except InputError as error:
            text = printable(f"Showing the vehicles alone: {error}")
            self._log.warning(text, throttle_duration_sec=60)
            road, settings = None, AnalysisSettings()
        self._show.begin(event.info.run, event.info.number, road, settings)
        self._is_placed = False

    def _tick(self) -> None:
        self._take(self._assembler.poll(self._listener.now))
        now = time.monotonic()
        period = _QUICK_SECONDS if self._markers.get_subscription_count() else _SLOW_SECONDS
        if self._has_news and now >= self._drawn_at + period:
            self._drawn_at = now
            self._draw_traffic()
        # Repeated, as rqt_image_view does not ask for a latched message.
        if now >= self._boarded_at + _BOARD_SECONDS and self._boards.get_subscription_count():
            self._boarded_at = now
            self._draw_board()
        if now >= self._pictured_at + _SLOW_SECONDS:
            self._pictured_at = now
            self._aggregator.publish(self._progress, self._show.kinds)
            if self._images.get_subscription_count():
                self._draw_image()

    def _draw_traffic(self) -> None:
        stage = self._show.stage
        if stage.frame is None or stage.focus is None:
            return
        if not self._is_placed:
            self._place(stage.focus)
        if self._frames:
            self._frames.publish_step(self._stamp, stage.frame, stage.focus)
        self._markers.publish(marker_array(s.seen_from(*self._origin) for s in stage.shapes()))
        self._draw_paths(stage.frame)
        self._has_news = False

    def _draw_paths(self, frame: Frame) -> None:
        for vehicle in self._with_paths | frame.vehicles.keys():
            publisher = self._outlets.open(PATH, vehicle)
            if publisher.get_subscription_count():
                publisher.publish(path_message(frame.plans.get(vehicle), self._origin, self._stamp))
        self._with_paths = set(frame.vehicles)

    def _place(self, focus: Floats) -> None:
        """At a scenario's start: moves the origin to the traffic, and the road with it."""
        self._is_placed = True
        is_new_road = self._road_shapes is not self._show.road_shapes
        if is_new_road:
            self._road_shapes = self._show.road_shapes
            self._road_markers = marker_array(self._road_shapes)
        reach = _REACH_WITH_TF if self._frames else _REACH_WITHOUT_TF
        if is_new_road or math.dist(focus, self._origin) > reach:
            self._origin = focus.round()
            if self._frames:
                self._frames.publish_origin(self._origin)
            move_markers(
                self._road_markers, (s.seen_from(*self._origin) for s in self._road_shapes)
            )
            self._map_markers.publish(self._road_markers)

    def _draw_image(self) -> None:
        self._images.publish(image_message(self._show.image(self._progress), self._stamp))

    def _draw_board(self, *, is_last: bool = False) -> None:
        is_still = is_last or time.monotonic() > self._stepped_at + _STILL_SECONDS
        board = self._show.board(self._progress, is_still=is_still)
        self._boards.publish(image_message(board, self._stamp))
