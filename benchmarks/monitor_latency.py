"""Load the monitor node as eight live Apollo instances would, and time its verdicts.

    scripts/loopback-only.sh python benchmarks/monitor_latency.py --seconds 300

The traffic is made up. Eight vehicles drive side by side on a ring road, and each publishes at
20 Hz on its five topics, with plans of 130 points. Every judged plan differs from the one before,
so each must be answered by an interaction. The delay runs from just before a plan is published
until its interaction is back in this process: it includes both trips through DDS, and the wait
for the other vehicles' plans of that step. The peer, which runs afterwards, only receives such
messages. The exit status is 1 if a target is missed. It needs Linux, for /proc.
"""

import argparse
import gc
import math
import multiprocessing
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import rclpy
from rclpy.experimental import EventsExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.core.plan import Decision, Plan
from evita_ros.core.trace import Frame
from evita_ros.core.vehicle import STEP, VehicleState
from evita_ros.nodes.listening import Listener
from evita_ros.nodes.signals import stop_on_signals
from evita_ros.nodes.wire import Outlets, message_class, new_message, qos
from evita_ros.topics import table
from evita_ros.topics.decoding import nanoseconds
from evita_ros.topics.encoding import header
from evita_ros.topics.facts import STEP_NS, MapData
from evita_ros.topics.message_builder import MessageBuilder, Post

VEHICLES, POINTS, RADIUS, SPEED, LANE_WIDTH, SECTIONS = 8, 130, 300.0, 10.0, 3.5, 12
WARM_UP_STEPS = 20
MOST_DELAY, MOST_CORES, MOST_GROWTH = 0.015, 1.0, 0.02


def ring_map() -> MapData:
    """Two lanes round a circle, in CommonRoad."""

    def bound(tag: str, radius: float, section: int) -> str:
        angles = math.tau * (section + np.linspace(0, 1, 40)) / SECTIONS
        points = (
            f"<point><x>{radius * math.sin(a)}</x><y>{-radius * math.cos(a)}</y></point>"
            for a in angles
        )
        return f"<{tag}>{''.join(points)}</{tag}>"

    def lanelet(lane: int, section: int) -> str:
        first, middle = 100 * (lane + 1), RADIUS + lane * LANE_WIDTH
        side, beside = ("Left", 100) if lane else ("Right", 200)
        return (
            f'<lanelet id="{first + section}">'
            + bound("leftBound", middle - LANE_WIDTH / 2, section)
            + bound("rightBound", middle + LANE_WIDTH / 2, section)
            + f'<predecessor ref="{first + (section - 1) % SECTIONS}"/>'
            + f'<successor ref="{first + (section + 1) % SECTIONS}"/>'
            + f'<adjacent{side} ref="{beside + section}" drivingDir="same"/>'
            + "<laneletType>urban</laneletType></lanelet>"
        )

    text = (
        '<commonRoad commonRoadVersion="2020a" benchmarkID="ZAM_Ring-1_1_T-1" timeStepSize="0.1">'
        "<location><geoNameId>-999</geoNameId><gpsLatitude>999</gpsLatitude>"
        "<gpsLongitude>999</gpsLongitude></location><scenarioTags/>"
        + "".join(lanelet(lane, section) for lane in range(2) for section in range(SECTIONS))
        + "</commonRoad>"
    )
    return MapData(name="ring", suffix=".xml", data=text.encode())


def frame_at(step: int) -> Frame:
    ahead = 0.05 * np.arange(POINTS)
    vehicles, plans = {}, {}
    for i in range(1, VEHICLES + 1):
        radius = RADIUS + LANE_WIDTH * (i % 2)
        speed = SPEED + step % 2
        angle = (SPEED * step * STEP + 12.0 * (i // 2) + speed * ahead) / RADIUS
        x, y = radius * np.sin(angle), -radius * np.cos(angle)
        vehicles[i] = VehicleState(
            id=i, x=x[0], y=y[0], heading=angle[0], speed=SPEED, length=4.5, width=1.8
        )
        plans[i] = Plan(
            times=step * STEP + ahead,
            x=x,
            y=y,
            heading=angle,
            speed=np.full(POINTS, speed),
            decisions=(Decision("follow", "vehicle", i % VEHICLES + 1),),
        )
    return Frame(step=step, vehicles=vehicles, plans=plans, lights={1: "green"})


def only_receive() -> None:
    stop = stop_on_signals()
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    Listener(Node("peer"), table.ASSEMBLED_TOPICS, lambda _name, _message: None).spin(stop)


def usage(pid: int) -> tuple[float, float]:
    """CPU seconds and resident megabytes."""
    fields = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
    seconds = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
    return seconds, int(fields[21]) * os.sysconf("SC_PAGE_SIZE") / 1e6


class Fleet:
    """The vehicles. Unless it `has_world`, no simulator's /evita/world says what is due."""

    def __init__(self, *, has_world: bool) -> None:
        self.has_world = has_world
        self.node = Node("fleet")
        self.executor = EventsExecutor()
        self.executor.add_node(self.node)
        self.outlets = Outlets(self.node, [table.WORLD] if has_world else [])
        self.message_builder = MessageBuilder(new_message, shows_lights=True)
        self.sent: dict[tuple[int, int], float] = {}
        self.delays: list[float] = []
        self.published = self.needed = 0
        self.receipts, self.verdicts, self.diagnostics = {}, [], []
        self.listen(table.RECEIPTS, lambda m: self.receipts.update({m.listener: m}))
        self.listen(table.VERDICTS, self.verdicts.append)
        self.listen(table.DIAGNOSTICS, self.diagnostics.append)
        self.listen(table.INTERACTIONS, self.note)

    def listen(self, topic, callback) -> None:
        self.node.create_subscription(message_class(topic.type), topic.name(), callback, qos(topic))

    def note(self, interaction) -> None:
        if sent := self.sent.pop((interaction.step, interaction.vehicle), None):
            self.delays.append(time.perf_counter() - sent)

    def wait(self, condition) -> None:
        deadline = time.monotonic() + 120
        while not condition():
            if time.monotonic() > deadline:
                sys.exit("The monitor does not answer.")
            self.executor.spin_once(timeout_sec=0.05)

    def idle_until(self, moment: float) -> None:
        while (left := moment - time.perf_counter()) > 0:
            self.executor.spin_once(timeout_sec=left)

    def send(self, posts: list[Post], *, is_timed: bool = False) -> None:
        for post in posts:
            if post.topic is table.SCENARIO:
                post.message.has_world = self.has_world
            if is_timed and post.topic is table.PLANNING:
                self.sent[post.message.step, post.vehicle] = time.perf_counter()
            if self.has_world or post.topic is not table.WORLD:
                self.outlets.publish(post.topic, post.message, post.vehicle)
                self.published += post.vehicle is not None
                self.needed += post.topic in (table.PLANNING, table.OBSTACLES)

    def connect(self, listener: str) -> None:
        vehicles = frame_at(0).vehicles
        self.send(self.message_builder.open(ring_map()))
        self.send(self.message_builder.begin(1, AnalysisSettings(), vehicles, {}))
        for vehicle in vehicles:
            for topic in table.VEHICLE_TOPICS:
                self.outlets.open(topic, vehicle)
        self.wait(lambda: listener in self.receipts)
        self.wait(lambda: len(self.receipts[listener].vehicles) == VEHICLES)
        self.outlets.settle()

    def drive(self, step: int, moment: float, *, is_timed: bool) -> None:
        """Half-way through the step, and at its end."""
        frame = frame_at(step)
        final, halfway = self.message_builder.step(frame), self.message_builder.step(frame)
        for post in halfway[1:-1]:
            post.message.header = header(new_message, post.stamp - STEP_NS // 2)
            if post.topic is table.PLANNING:
                post.message.may_be_replaced = True
        self.idle_until(moment - STEP / 2)
        self.send(halfway[1:-1])
        self.idle_until(moment)
        self.send(final, is_timed=is_timed)
        self.idle_until(moment + STEP / 4)


def measure(fleet: Fleet, listener: str, pid: int, seconds: int) -> np.ndarray:
    """The listener's usage, once a second."""
    fleet.connect(listener)
    for step in range(WARM_UP_STEPS):  # the monitor reads the map and loads its compiled code
        fleet.drive(step, time.perf_counter() + STEP / 2, is_timed=False)
    fleet.wait(lambda: nanoseconds(fleet.receipts[listener].stamp) >= fleet.message_builder.now)
    gc.freeze()
    samples, start = [], time.perf_counter() + STEP
    for index in range(10 * seconds):
        if index % 10 == 0:
            samples.append(usage(pid))
        fleet.drive(WARM_UP_STEPS + index, start + index * STEP, is_timed=listener == "monitor")
    samples.append(usage(pid))
    fleet.send(fleet.message_builder.end(()))
    return np.array(samples)


def values_of(diagnostics) -> dict[str, str]:
    return {each.key: each.value for each in diagnostics.status[0].values}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=int, default=300)
    parser.add_argument("--world", action="store_true", help="also publish /evita/world")
    options = parser.parse_args()
    seconds = options.seconds
    if seconds < 4:
        parser.error("--seconds must be at least 4")
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    rclpy.init()
    fleet = Fleet(has_world=options.world)
    monitor = subprocess.Popen([sys.executable, "-m", "evita_ros.nodes", "monitor"])
    try:
        samples = measure(fleet, "monitor", monitor.pid, seconds)
        fleet.wait(lambda: fleet.verdicts)
        lags = [float(values_of(each)["longest lag (ms)"]) for each in fleet.diagnostics[-seconds:]]
        fleet.diagnostics.clear()
        fleet.wait(lambda: fleet.diagnostics)
    finally:
        monitor.terminate()
        monitor.wait()
    published, needed, peer_seconds = fleet.published, fleet.needed, min(seconds, 10)
    peer = multiprocessing.get_context("spawn").Process(target=only_receive)
    peer.start()
    try:
        peer_samples = measure(fleet, "peer", peer.pid, peer_seconds)
    finally:
        peer.terminate()
        peer.join()

    cores = (samples[-1, 0] - samples[0, 0]) / seconds
    peer_cores = (peer_samples[-1, 0] - peer_samples[0, 0]) / peer_seconds
    early, last = samples[len(samples) // 5, 1], samples[-1, 1]
    median, p99, longest = np.percentile(fleet.delays, [50, 99, 100])
    health = values_of(fleet.diagnostics[-1])
    # The monitor takes all of a vehicle's topics but its decisions, which the plans repeat.
    # With a world, it takes neither their odometry nor their lights.
    heard = int(health["messages from vehicles"])
    expected = needed if options.world else published * 4 // 5
    dropped = sum(int(health[f"{kind} messages"]) for kind in ("late", "invalid"))
    lost = expected - heard
    incomplete = fleet.verdicts[0].incomplete_steps
    checks = {
        f"{published} messages sent; {lost} lost, {dropped} late or invalid, "
        f"{incomplete} steps incomplete, {len(fleet.sent)} plans unanswered": not (
            lost or dropped or incomplete or fleet.sent
        ),
        f"{len(fleet.delays)} verdicts: median {1000 * median:.1f} ms, 99% {1000 * p99:.1f} ms, "
        f"longest {1000 * longest:.1f} ms": p99 <= MOST_DELAY,
        f"{cores:.2f} of a core, {cores / peer_cores:.1f} times the {peer_cores:.2f} of only "
        "receiving": cores < MOST_CORES,
        f"{early:.1f} MB after a fifth of the time, {last:.1f} MB at the end": (
            last <= early * (1 + MOST_GROWTH)
        ),
    }
    for text, is_met in checks.items():
        print("met   " if is_met else "MISSED", text)
    usual, rare = np.percentile(lags, [50, 99])
    print(f"Inside the monitor, each second's longest lag: median {usual:.1f}, 99% {rare:.1f} ms")
    return not all(checks.values())


if __name__ == "__main__":
    sys.exit(main())
