"""Publishes a campaign's progress on /evita/status."""

import copy
import threading
from pathlib import Path

from rclpy.clock import Clock
from rclpy.duration import Duration
from rclpy.node import Node

from evita_ros.config.settings import Settings
from evita_ros.msg import Status
from evita_ros.nodes.wire import Outlets
from evita_ros.results.summary import Summary
from evita_ros.topics import table

_PERIOD = 1.0  # s
_STATES = {
    "running": Status.STATE_RUNNING,
    "finished": Status.STATE_FINISHED,
    "stopped": Status.STATE_STOPPED,
}


def _status_message(summary: Summary, settings: Settings) -> Status:
    # A subscriber does not know the generator's working directory.
    summary = summary.model_copy(update={"folder": str(Path(summary.folder).absolute())})
    names = set(Status.get_fields_and_field_types())
    fields = summary.model_dump(mode="json", include=names, exclude_none=True)
    fields["state"] = _STATES[summary.state]
    fields["not_judged"] = list(summary.not_judged)
    return Status(**fields, **_limits(settings), summary_json=summary.model_dump_json())


def _limits(settings: Settings) -> dict[str, float]:
    return {
        "budget_seconds": settings.budget or 0.0,
        "scenario_limit": settings.scenario_limit or 0,
    }


class StatusPublisher:
    def __init__(self, node: Node) -> None:
        self._publisher = Outlets(node).open(table.STATUS)
        self._system_clock = Clock()
        self._is_paused = False
        self._lock = threading.Lock()  # services are answered in another thread
        self._latest = Status(state=Status.STATE_STARTING)
        self._publish()
        # A plot needs points while a scenario takes minutes.
        node.create_timer(_PERIOD, self._publish, clock=self._system_clock)

    def report_driving(self, settings: Settings) -> None:
        """The first summary comes only when a scenario is over, which may take minutes."""
        if self._latest.state == Status.STATE_STARTING:
            self._latest = Status(state=Status.STATE_RUNNING, **_limits(settings))
            self._publish()

    def report(self, summary: Summary, settings: Settings) -> None:
        self._latest = _status_message(summary, settings)
        self._publish()

    def report_pause(self, is_paused: bool) -> None:
        self._is_paused = is_paused
        self._publish()

    def report_failure(self, cause: str) -> None:
        """Keeps the counts of the last report."""
        self._latest.state = Status.STATE_FAILED
        self._latest.failure = cause
        self._publish()

    def flush(self) -> None:
        """Waits for subscribers to take the last message, which goes away with the process."""
        self._publisher.wait_for_all_acked(Duration(seconds=5))

    def _publish(self) -> None:
        with self._lock:
            message = copy.copy(self._latest)
            message.stamp = self._system_clock.now().to_msg()
            if self._is_paused and message.state in (Status.STATE_STARTING, Status.STATE_RUNNING):
                message.state = Status.STATE_PAUSED
            self._publisher.publish(message)
