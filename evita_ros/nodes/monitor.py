"""The monitor node: judges whatever drives on our topics, knowing only what it hears there."""

import threading
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from evita_ros import user_code
from evita_ros.analysis.settings import THRESHOLDS, AnalysisSettings
from evita_ros.config.settings import read_config
from evita_ros.config.trust import consent, oracles_in
from evita_ros.core.collector import spare_what_is_loaded
from evita_ros.files.documents import validated
from evita_ros.logs.bags.messages import UNDECODABLE
from evita_ros.logs.settings import load_log_settings
from evita_ros.maps.reading import find_map, read_map
from evita_ros.nodes.base import open_node
from evita_ros.nodes.catalog import MONITOR, ORACLE_CONFIG, RESUMED, TRUST_RESUMED
from evita_ros.nodes.launch_plan import is_on
from evita_ros.nodes.listening import Listener
from evita_ros.nodes.names import count_publishers, hardware_id, placed
from evita_ros.nodes.parameters import Parameters, optional_path, seconds
from evita_ros.nodes.wire import Outlets, new_message
from evita_ros.printable import printable
from evita_ros.results.campaign_store import has_started, open_campaign
from evita_ros.run.isolation.oracles import isolated_oracles
from evita_ros.topics import table
from evita_ros.topics.assembler import REPEATED_BY_WORLD, Assembler
from evita_ros.topics.autoware.names import POSE
from evita_ros.topics.commentary import Commentary
from evita_ros.topics.encoding import header
from evita_ros.topics.events import Ended, Event, Gap, Stepped
from evita_ros.topics.health import Health
from evita_ros.topics.judge import Judge
from evita_ros.topics.typestore import typestore

_REPORT_PERIOD = 1.0  # s
_LOG_PERIOD = 5.0  # s
_NOTHING_HEARD = (
    "No vehicle has been heard, so nothing is judged. The first one's pose is expected on {}. "
    "Check the remappings, the namespace and ROS_DOMAIN_ID."
)
_AUTOWARE_SEEN = " An Autoware seems to run here; monitor.launch.py watches it with autoware:=true."
_NOT_ALONE = (
    "Another monitor is running, so each interaction, finding and verdict is published twice. "
    "A campaign and a replay bring their own."
)


def run(stop: threading.Event) -> None:
    with open_node(MONITOR) as node:
        parameters = Parameters(node, MONITOR)
        # The relay reads the same file, and takes the vehicles' size from it.
        given = load_log_settings(optional_path(parameters, "config"), {}).given()
        thresholds = {key: given[key] for key in given.keys() & THRESHOLDS}
        own, files = _oracles(parameters, given)
        # As in a campaign, an edit of a file must not change the check half-way.
        with isolated_oracles(own, files, stop):
            _Monitor(node, parameters, thresholds | {"oracle": own.oracle}).run(stop)


def _oracles(
    parameters: Mapping[str, str], given: Mapping[str, object]
) -> tuple[AnalysisSettings, dict[str, bytes]]:
    """Settings that name them, chosen as the generator does, and their files."""
    source = "arguments"
    if path := optional_path(parameters, ORACLE_CONFIG.name):
        given, source = read_config(path), str(path)
    values = {key: given[key] for key in given.keys() & {"oracle", "oracle_timeout"}}
    if parameters["oracle"]:
        values["oracle"], source = parameters["oracle"], "arguments"
    own, kept = validated(AnalysisSettings, values, source), None
    if (folder := optional_path(parameters, RESUMED.name)) and has_started(folder):
        is_trusting = is_on(TRUST_RESUMED.name, parameters)
        with open_campaign(folder) as store, consent({"oracle": own.oracle}, trust=is_trusting):
            store.provenance.require_trust(oracles_in(store.settings), store.beginning.files)
            own, kept = store.settings, store.beginning.files
    return own, user_code.read_files(own.oracles, kept)


class _Monitor:
    def __init__(
        self, node: Node, parameters: Mapping[str, str], overrides: Mapping[str, object]
    ) -> None:
        self._node, self._log = node, node.get_logger()
        self._name = hardware_id(node)
        road = read_map(find_map(parameters["map"])) if parameters["map"] else None
        self._judge = Judge(new_message, self._warn, overrides, road, self._warn_of_oracle)
        self._commentary = Commentary(lambda text: self._log.info(printable(text)))
        self._assembler = Assembler(seconds(parameters, "patience"))
        self._outlets = Outlets(
            node, (table.INTERACTIONS, table.FINDINGS, table.VERDICTS, table.DIAGNOSTICS)
        )
        self._listener = Listener(node, table.ASSEMBLED_TOPICS, self._hear, raw=True)
        self._listener.confirm(0)
        self._health = Health(self._listener.now)
        self._next_report = 0.0

    def run(self, stop: threading.Event) -> None:
        for topic in table.ASSEMBLED_TOPICS:  # which generates its decoder
            typestore().get_msgdef(topic.type)
        spare_what_is_loaded()
        self._listener.spin(stop, self._tick)
        self._take(self._assembler.finish())
        self._commentary.finish()
        self._report()
        self._outlets.flush()

    def _warn(self, text: str) -> None:
        self._log.warning(printable(text), throttle_duration_sec=_LOG_PERIOD)

    def _warn_of_oracle(self, text: str) -> None:
        """Each call of the logger is throttled by itself, so no other warning hides this one."""
        self._log.warning(printable(text), throttle_duration_sec=_LOG_PERIOD)

    def _hear(self, name: str, data: bytes) -> None:
        now, (topic, _) = self._listener.now, table.find_topic(name) or (table.CLOCK, None)
        try:  # in half the time that rclpy's classes take
            message: Any = typestore().deserialize_cdr(data, topic.type)
        except UNDECODABLE:
            self._assembler.refuse(name, "it cannot be decoded")
            return
        if topic is table.SCENARIO:
            self._spare(REPEATED_BY_WORLD if message.has_world else ())
        self._health.hear(name, now, is_last=getattr(message, "is_last", False))
        self._take(self._assembler.add(name, message, now))

    def _spare(self, topics: Collection[table.Topic]) -> None:
        self._listener.pass_over(topics)
        self._health.unheard = topics

    def _tick(self) -> None:
        self._take(self._assembler.poll(self._listener.now))
        if self._listener.now >= self._next_report:
            self._report()

    def _take(self, events: Iterable[Event]) -> None:
        for event in events:
            error = event.error if isinstance(event, Ended) else ""
            for post in self._judge.take(event):
                self._outlets.settle()
                self._outlets.publish(post.topic, post.message)
                self._commentary.take(post, self._listener.now, error)
            self._health.take(event, self._listener.now)
            match event:
                case Stepped():
                    self._listener.confirm(event.info.stamp(event.frame.step))
                case Gap():
                    self._log.warning(f"Gap in {event}", throttle_duration_sec=_LOG_PERIOD)
                case Ended():
                    self._listener.confirm(event.info.stamp(event.last_step + 1))

    def _report(self) -> None:
        now, assembler = self._listener.now, self._assembler
        self._next_report = now + _REPORT_PERIOD
        if self._health.unheard and not count_publishers(self._node, table.WORLD.name()):
            self._spare(())  # the next source may have nothing but odometry
        if count_publishers(self._node, table.VERDICTS.name()) > 1:
            self._log.warning(_NOT_ALONE, once=True)
        # A source of ours says itself why it has not begun.
        if self._health.is_deaf(now) and not count_publishers(self._node, table.SCENARIO.name()):
            name = self._node.resolve_topic_name(placed(self._node, table.ODOMETRY.name(1)))
            hint = _AUTOWARE_SEEN * bool(self._node.count_publishers(POSE.name))
            self._log.warning(_NOTHING_HEARD.format(name) + hint, once=True)
        reports = self._health.reports(
            now, assembler.drops, assembler.last_invalid, self._judge.not_judged
        )
        statuses = [
            DiagnosticStatus(
                level=DiagnosticStatus.WARN if report.problem else DiagnosticStatus.OK,
                name=f"{self._name}: {report.name}",
                message=report.problem or "ok",
                hardware_id=self._name,
                values=[KeyValue(key=key, value=value) for key, value in report.values.items()],
            )
            for report in reports
        ]
        stamp = self._node.get_clock().now().nanoseconds
        message = DiagnosticArray(header=header(new_message, stamp), status=statuses)
        self._outlets.publish(table.DIAGNOSTICS, message)
