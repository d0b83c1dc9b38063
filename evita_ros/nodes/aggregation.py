"""Publishes /diagnostics_agg for rqt's Robot Monitor, where no diagnostic_aggregator does."""

import time
from collections.abc import Iterator, Mapping
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from evita_ros.display.progress import Progress, totals
from evita_ros.nodes.catalog import HOME
from evita_ros.nodes.names import count_publishers, hardware_id
from evita_ros.nodes.wire import Outlets
from evita_ros.topics.health import NOT_JUDGED
from evita_ros.topics.table import AGGREGATED

_STALE_AFTER = 5.0  # s, as in diagnostic_aggregator
# Robot Monitor takes an entry with one of these messages for a heading, and does not list it.
_HEADINGS = {DiagnosticStatus.OK: "OK", DiagnosticStatus.WARN: "Warning"}  # and else "Error"


class Aggregator:
    def __init__(self, node: Node) -> None:
        self._node, self._publisher = node, Outlets(node).open(AGGREGATED)
        self._own = hardware_id(node)
        self._statuses: list[Any] = []
        self._heard_at = 0.0

    @property
    def not_judged(self) -> list[str]:
        """The checks that the monitor says it cannot make."""
        keys = (value.key for status in self._statuses for value in status.values)
        return [key.removeprefix(NOT_JUDGED) for key in keys if key.startswith(NOT_JUDGED)]

    def hear(self, diagnostics: Any) -> None:
        if own := [one for one in diagnostics.status if one.hardware_id == self._own]:
            self._statuses, self._heard_at = own, time.monotonic()

    def publish(self, progress: Progress | None, kinds: Mapping[str, int]) -> None:
        """`kinds` counts the monitor's findings."""
        is_alone = count_publishers(self._node, AGGREGATED.name()) <= 1
        if not (is_alone and self._publisher.get_subscription_count()):
            return
        findings = [
            _status(f"findings/{kind}", DiagnosticStatus.WARN, f"{count:,}")
            for kind, count in totals(progress, kinds)
        ]
        entries = [*self._campaign(progress), *self._monitor(), *findings]
        message = DiagnosticArray(
            status=[_heading("", entries), _heading("findings", findings), *entries]
        )
        message.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(message)

    def _campaign(self, progress: Progress | None) -> Iterator[Any]:
        if progress:
            level = DiagnosticStatus.WARN if progress.problem else DiagnosticStatus.OK
            level = DiagnosticStatus.ERROR if progress.state == "failed" else level
            status = _status("campaign", level, progress.problem or progress.line)
            status.values = [KeyValue(key="subject", value=progress.subject)]
            yield status

    def _monitor(self) -> Iterator[Any]:
        is_stale = time.monotonic() > self._heard_at + _STALE_AFTER
        for heard in self._statuses:
            level = DiagnosticStatus.STALE if is_stale else heard.level
            status = _status(heard.name.removeprefix(f"{self._own}: "), level, heard.message)
            status.values = heard.values
            yield status


def _status(name: str, level: bytes, message: str) -> Any:
    return DiagnosticStatus(name=f"/{HOME}/{name}".rstrip("/"), level=level, message=message)


def _heading(name: str, entries: list[Any]) -> Any:
    level = max((one.level for one in entries), default=DiagnosticStatus.OK)
    return _status(name, level, _HEADINGS.get(level, "Error"))
