"""Runs a launch's nodes as child processes, where `ros2 launch` is not installed."""

import importlib.util
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from apollo_bridge.processes import wait_or_kill
from evita_ros.errors import SetupError
from evita_ros.nodes.catalog import (
    LAUNCHER_VARIABLE,
    STOP_TIMEOUT_SECONDS,
    SUMMARY_FILE_VARIABLE,
    Launch,
)
from evita_ros.nodes.launch_plan import LaunchPlan
from evita_ros.nodes.signals import stop_on_signals

_POLL_SECONDS = 0.05


def require_ros() -> None:
    if importlib.util.find_spec("rclpy") is None:
        raise SetupError(
            "The nodes need rclpy, which is not installed. Source ROS 2 (Jazzy or newer) and "
            "your colcon workspace or, on x86-64 Linux, run `make install` with no ROS sourced. "
            "`evita campaign` needs no ROS."
        )
    if importlib.util.find_spec("evita_ros.msg") is None:
        raise SetupError(
            "The nodes need evita_ros's messages, which are not built. With ROS 2 sourced, run "
            "`colcon build` and source install/setup.bash; with none, run `make install`."
        )


def run_launch(launch: Launch, values: Mapping[str, str]) -> str | None:
    """Returns when all have ended: with the campaign's summary as JSON, if there was one."""
    launch_plan = LaunchPlan(launch, values)
    require_ros()
    for text in (*launch_plan.warnings, *launch_plan.notes):
        print(f"evita: {text}", file=sys.stderr)
    stop = stop_on_signals()
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        summary_file = Path(folder, "summary.json")
        variables = {SUMMARY_FILE_VARIABLE: str(summary_file), LAUNCHER_VARIABLE: str(os.getpid())}
        rviz = (
            stack.enter_context(_child(launch_plan.rviz_command, {}))
            if launch_plan.rviz_command
            else None
        )
        nodes = {}
        for name, arguments in launch_plan.ros_arguments.items():
            command = [sys.executable, "-P", "-m", "evita_ros.nodes", name, "--ros-args"]
            nodes[name] = stack.enter_context(_child(command + arguments, variables))
            launch_plan.note_start(name, nodes[name].pid)
        _supervise(launch_plan, nodes, stop)
        if launch_plan.failure:
            raise launch_plan.failure
        if rviz:
            _wait_for_rviz(rviz, stop)
        return summary_file.read_text(encoding="utf-8") if summary_file.exists() else None


def _supervise(
    launch_plan: LaunchPlan, living: dict[str, subprocess.Popen[bytes]], stop: threading.Event
) -> None:
    while living:
        if stop.is_set():
            launch_plan.stop()
        for name, process in list(living.items()):
            if process.poll() is not None:
                del living[name]
                launch_plan.note_end(name, process.returncode)
        launch_plan.kill_overdue()
        time.sleep(_POLL_SECONDS)


def _wait_for_rviz(rviz: subprocess.Popen[bytes], stop: threading.Event) -> None:
    if rviz.poll() is None and not stop.is_set():
        print("evita: The nodes have ended. Close rviz2, or press Ctrl-C.", file=sys.stderr)
    while rviz.poll() is None and not stop.is_set():
        time.sleep(_POLL_SECONDS)


@contextmanager
def _child(command: list[str], variables: Mapping[str, str]) -> Iterator[subprocess.Popen[bytes]]:
    # Standard output is kept for the command's own result.
    process = subprocess.Popen(command, env={**os.environ, **variables}, stdout=sys.stderr)
    try:
        yield process
    finally:
        process.terminate()
        wait_or_kill(process, STOP_TIMEOUT_SECONDS)
