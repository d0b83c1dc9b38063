"""Starts the nodes as a user does, in processes of their own, and listens over real DDS."""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from evita_ros.errors import SetupError
from evita_ros.nodes.processes import require_ros

# Only a test that hangs waits this long; the first campaign also compiles the planner.
PATIENCE_SECONDS = 240
EVITA = [sys.executable, "-P", "-m", "evita_ros.cli"]


def wait_until(condition, step):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        step()


def children_of(pid):
    children = []
    for thread in Path(f"/proc/{pid}/task").iterdir():
        with suppress(FileNotFoundError, ProcessLookupError):  # the thread has just ended
            children += map(int, (thread / "children").read_text().split())
    return children


class Job:
    """A command in a process group of its own, as a shell starts it."""

    def __init__(self, command, folder):
        self.process = subprocess.Popen(
            # Tests in a shell's background inherit a deaf ear to Ctrl-C, which `ros2 launch` keeps.
            ["env", "--default-signal=INT,HUP", *command],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            process_group=0,
        )

    def press_ctrl_c(self):
        os.killpg(self.process.pid, signal.SIGINT)

    def nodes(self):
        """The process ids of the nodes that it runs, by name."""
        found = {}
        for child in children_of(self.process.pid):
            words = Path(f"/proc/{child}/cmdline").read_text().split("\0")
            if "evita_ros.nodes" in words:
                found[words[words.index("evita_ros.nodes") + 1]] = child
        return found

    def workers(self):
        return children_of(self.nodes()["generator"])

    def leftovers(self):
        """Its processes that still run. One that has ended may wait for good to be reaped."""
        found = []
        for file in Path("/proc").glob("[0-9]*/stat"):
            with suppress(FileNotFoundError, ProcessLookupError):
                state, _parent, group, *_ = file.read_text().rpartition(")")[2].split()
                if int(group) == self.process.pid and state != "Z":
                    found.append(int(file.parent.name))
        return found

    def finish(self):
        """The exit status. A process that is left behind times this out."""
        self.stdout, stderr = self.process.communicate(timeout=PATIENCE_SECONDS)
        self.output = self.stdout + stderr
        print(self.output)
        wait_until(lambda: not self.leftovers(), lambda: time.sleep(0.05))
        return self.process.returncode

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


class StatusListener:
    def __init__(self, node):
        from rclpy.qos import DurabilityPolicy, QoSProfile

        from evita_ros.msg import Status

        self.node = node
        self.messages = []
        latched = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        node.create_subscription(Status, "/evita/status", self.messages.append, latched)

    def hear(self, topic):
        """A list that fills with the topic's messages."""
        from evita_ros.nodes.wire import message_class, qos

        heard, kind = [], message_class(topic.type)
        self.node.create_subscription(
            kind, topic.name(), heard.append, qos(topic, is_subscriber=True)
        )
        return heard

    def spin_until(self, condition):
        import rclpy

        wait_until(condition, lambda: rclpy.spin_once(self.node, timeout_sec=0.1))

    def wait_for(self, state):
        """The first message whose state is STATE_`state`."""

        def matching():
            return [each for each in self.messages if each.state == getattr(each, f"STATE_{state}")]

        self.spin_until(matching)
        return matching()[0]

    def wait_for_a_stored_scenario(self):
        self.spin_until(lambda: any(each.executed_scenarios for each in self.messages))


@pytest.fixture
def ros(monkeypatch, tmp_path_factory):
    """Keeps ROS on this machine, off the usual domain and out of the home folder."""
    try:
        require_ros()
    except SetupError as error:
        pytest.skip(str(error))
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
    monkeypatch.delenv("ROS_STATIC_PEERS", raising=False)
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
    monkeypatch.setenv("ROS_DOMAIN_ID", str(1 + (os.getppid() + worker) % 100))
    monkeypatch.setenv("ROS_HOME", str(tmp_path_factory.mktemp("ros")))


@pytest.fixture
def listen(ros):
    """Subscribes to /evita/status when called."""
    import rclpy
    from rclpy.signals import SignalHandlerOptions

    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    node = rclpy.create_node("listener")
    yield lambda: StatusListener(node)
    node.destroy_node()
    rclpy.shutdown()


@pytest.fixture
def start(tmp_path):
    jobs = []

    def start_job(*command):
        jobs.append(Job(command, tmp_path))
        return jobs[-1]

    yield start_job
    for job in jobs:
        job.kill()


@pytest.fixture
def evita(start):
    return lambda *arguments: start(*EVITA, *arguments)


@pytest.fixture
def node(ros, start):
    """Starts one node, as `ros2 run` does."""

    def start_node(name, *parameters):
        words = [word for each in parameters for word in ("-p", each)]
        return start(sys.executable, "-P", "-m", "evita_ros.nodes", name, "--ros-args", *words)

    return start_node


@pytest.fixture
def short(tmp_path):
    """A launch argument that makes scenarios quick."""
    (tmp_path / "short.yaml").write_text("{max_steps: 20, max_vehicles: 3, explain_time: 1}")
    return "config:=short.yaml"


@pytest.fixture(params=["evita live", "ros2 launch"])
def launch(request, ros, start, evita, monkeypatch):
    """Each of the two ways to start the nodes of a launch file."""
    if request.param == "evita live":
        return lambda name, *arguments: evita("live", name, *arguments)
    if shutil.which("ros2") is None:
        pytest.skip("the real `ros2` command is not on PATH")
    if Path(sys.prefix, "lib/evita_ros").is_dir():  # pip installed the nodes, not colcon
        monkeypatch.setenv("AMENT_PREFIX_PATH", sys.prefix)
    return lambda name, *words: start("ros2", "launch", "evita_ros", f"{name}.launch.py", *words)
