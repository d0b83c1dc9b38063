"""The generator node: runs one campaign and reports on it."""

import os
import shlex
import threading
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path

from rclpy.node import Node

from evita_ros.api import conclude, search
from evita_ros.campaign.resume import default_map, stored_settings
from evita_ros.config.settings import Given, RunSettings, Settings
from evita_ros.config.trust import consent
from evita_ros.errors import InputError
from evita_ros.nodes.base import spinning_node
from evita_ros.nodes.catalog import GENERATOR, RECORDER, RESUME, SUMMARY_FILE_VARIABLE, TRUST
from evita_ros.nodes.controls import Controls
from evita_ros.nodes.failure_player import FailurePlayer
from evita_ros.nodes.launch_plan import is_on, shows_only_failures
from evita_ros.nodes.parameters import Parameters, listener_names, optional_path
from evita_ros.nodes.publishing import Publisher
from evita_ros.nodes.republisher import Republisher
from evita_ros.nodes.status import StatusPublisher
from evita_ros.printable import printable
from evita_ros.results.summary import Summary, require_a_judged_scenario

_LOG_PERIOD_SECONDS = 5.0
_PARTLY_RECORDED = (
    "With several workers, the bag gets only one scenario in population_size. "
    "For all of them use workers:=1, or afterwards `evita export DIR --format bag --all`."
)


def run(stop: threading.Event) -> None:
    with spinning_node(GENERATOR) as node:
        status = StatusPublisher(node)
        try:
            parameters = Parameters(node, GENERATOR)
            given = Given.read(optional_path(parameters, "config"), _overrides(parameters))
            with consent(given.values, trust=is_on(TRUST.name, parameters)):
                _generate(node, parameters, given, status, stop)
        except Exception as error:
            status.report_failure(str(error) or type(error).__name__)
            raise
        finally:
            status.flush()


def _generate(
    node: Node,
    parameters: Parameters,
    given: Given,
    status: StatusPublisher,
    stop: threading.Event,
) -> None:
    resume = is_on(RESUME.name, parameters)
    resumed = optional_path(parameters, "out") if resume else None
    road = parameters["map"] or default_map(resumed)
    settings = given.settings(stored_settings(resumed))
    workers = _workers(parameters["workers"])
    listeners = listener_names(parameters)
    publisher = Publisher(node, stop, listeners=listeners)
    plays_failures = shows_only_failures(parameters)
    # The search does not wait for failures to be played, so then a pause holds only the view.
    on_pause = (lambda _: None) if plays_failures else status.report_pause
    Controls(node, parameters, publisher.pace, stop, on_pause)
    parameters.show({"map": road, "show": "all"})
    log = node.get_logger()
    log.info("Starting. The first run compiles the planner, and Ctrl-C waits for that.")
    if RECORDER.name in listeners and workers > 1 and not plays_failures:
        log.warning(_PARTLY_RECORDED)

    def show_settings(in_use: RunSettings) -> None:
        """The setting `odd` is the suite's whole text."""
        parameters.show(in_use.model_dump(exclude={"odd"}) | {"scenarios": settings.scenario_limit})

    player = FailurePlayer(publisher, stop, show_settings) if plays_failures else None
    watcher = Republisher(publisher, show_settings, lambda: status.report_driving(settings))

    def report_progress(summary: Summary) -> None:
        parameters.show({"out": summary.folder})
        status.report(summary, settings)
        log.info(_counts(summary), throttle_duration_sec=_LOG_PERIOD_SECONDS)
        if player:
            player.hear(summary)
        else:
            publisher.pace.wait_while_paused()

    with player or nullcontext():
        summary = search(
            road,
            settings,
            parameters["out"] or None,
            workers=workers,
            resume=resume,
            on_progress=report_progress,
            stop=stop,
            watcher=None if player else watcher,
        )
        if not player:
            publisher.drain()
        log.info("The search is over. Looking for the causes, and writing the report.")
        summary = conclude(Path(summary.folder), stop)
        for warning in summary.warnings:
            log.warning(printable(warning))
        require_a_judged_scenario(summary)
        status.report(summary, settings)
        _report_end(node, summary)
    if player:
        log.info(_played(player.played, summary))


def _played(count: int, summary: Summary) -> str:
    if not summary.total_findings:
        return "No scenario failed, so none was played, monitored or recorded."
    return (
        f"The monitor has judged only the scenarios that were played: {count:,}. For all that "
        f"failed: ros2 launch evita_ros replay.launch.py source:={shlex.quote(summary.folder)}"
    )


def _report_end(node: Node, summary: Summary) -> None:
    log = node.get_logger()
    log.info(f"Campaign {summary.state}: {_counts(summary)}. Stored in {summary.folder}")
    if summary.ended_by == "residual_risk":
        log.info(f"It ended as a new cause had become unlikely: {summary.residual_risk}.")
    if summary_file := os.environ.get(SUMMARY_FILE_VARIABLE):
        Path(summary_file).write_text(summary.model_dump_json(), encoding="utf-8")


def _overrides(parameters: Mapping[str, str]) -> dict[str, str]:
    return {
        name: value for name, value in parameters.items() if value and name in Settings.model_fields
    }


def _workers(text: str) -> int:
    try:
        return int(text)
    except ValueError:
        raise InputError(f"workers is {text!r}: it must be a whole number") from None


def _counts(summary: Summary) -> str:
    return (
        f"scenarios {summary.executed_scenarios}, interactions {summary.total_interactions or 0}, "
        f"findings {summary.total_findings or 0}, errors {summary.errors}"
    )
