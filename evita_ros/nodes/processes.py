"""Runs a campaign's nodes as child processes, where `ros2 launch` is not installed."""

import importlib.util
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from evita_ros.errors import InputError, SetupError
from evita_ros.nodes.catalog import (
    CAMPAIGN_NODES,
    STOP_TIMEOUT_SECONDS,
    SUMMARY_FILE_VARIABLE,
    NodeSpec,
)
from evita_ros.nodes.signals import stop_on_signals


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


def run_live_campaign(values: Mapping[str, str]) -> str:
    """Runs the nodes with these values of their arguments, and returns the summary as JSON."""
    require_ros()
    with tempfile.TemporaryDirectory() as folder:
        summary_file = Path(folder, "summary.json")
        _run_nodes(values, {**os.environ, SUMMARY_FILE_VARIABLE: str(summary_file)})
        return summary_file.read_text(encoding="utf-8")


def _run_nodes(values: Mapping[str, str], environment: Mapping[str, str]) -> None:
    """Returns when one node has ended, or on Ctrl-C, and then only after all have ended."""
    stop = stop_on_signals()
    processes = {}
    with ExitStack() as stack:
        for node in CAMPAIGN_NODES:
            processes[node.name] = _start(node, values, environment)
            stack.callback(_end, processes[node.name])
        while not stop.is_set() and all(each.poll() is None for each in processes.values()):
            time.sleep(0.1)

    for name, process in processes.items():
        status = process.returncode
        if status == InputError.exit_status:
            raise InputError(f"The {name} node refused its input, for the reason above.")
        if status < 0:
            raise SetupError(f"The {name} node was killed by signal {-status}.")
        if status > 0:
            raise SetupError(f"The {name} node failed, for the reason above.")


def _start(
    node: NodeSpec, values: Mapping[str, str], environment: Mapping[str, str]
) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-P", "-m", "evita_ros.nodes", node.name]
    # Standard output is kept for the command's own result.
    return subprocess.Popen(
        [*command, "--ros-args", *node.ros_arguments(values)], env=environment, stdout=sys.stderr
    )


def _end(process: subprocess.Popen[bytes]) -> None:
    process.send_signal(signal.SIGINT)
    try:
        process.wait(STOP_TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
