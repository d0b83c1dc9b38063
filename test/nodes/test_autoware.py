"""monitor.launch.py beside an Autoware, which is the test. Some need Autoware's own messages."""

import contextlib
import os
import signal
import threading
import time

import pytest

from autoware import writing as say
from autoware.drives import APPROACH, STRAIGHT, braking_for, driving, junction_map, to_the_light
from evita_ros.errors import InputError
from evita_ros.topics import table
from evita_ros.topics.autoware import names
from nodes.conftest import wait_until


class Graph:
    """Publishes as Autoware does, with its states latched."""

    def __init__(self, domain, messages):
        import rclpy
        from rclpy.qos import DurabilityPolicy, QoSProfile

        from evita_ros.nodes.wire import message_class

        self.context = rclpy.Context()
        self.context.init(args=[], domain_id=domain)
        self.node, self.publishers = rclpy.create_node("autoware", context=self.context), {}
        for topic, kind in {one.topic: one.type_name for one in messages}.items():
            is_latched = "route" in topic or "mode" in topic
            durability = DurabilityPolicy["TRANSIENT_LOCAL" if is_latched else "VOLATILE"]
            profile = QoSProfile(depth=100, durability=durability)
            self.publishers[topic] = self.node.create_publisher(message_class(kind), topic, profile)

    def publish(self, said):
        """Through the installed class, so that the bytes on the wire are its own."""
        from rclpy.serialization import deserialize_message

        publisher = self.publishers[said.topic]
        publisher.publish(deserialize_message(said.data, publisher.msg_type))


@pytest.fixture
def watch(launch, listen, tmp_path):
    """Plays each domain's messages in real time. Gives the findings, interactions and verdict."""
    graphs = {}

    def play(argument, cars, *words, is_cut_short=False):
        (tmp_path / "lanelet2_map.osm").write_text(junction_map().text)
        probe = listen()
        heard = [probe.hear(one) for one in (table.FINDINGS, table.INTERACTIONS, table.VERDICTS)]
        graphs.update({domain: Graph(domain, messages) for domain, messages in cars.items()})
        timed = sorted(((one, d) for d in cars for one in cars[d]), key=lambda one: one[0].time)
        for said, domain in (one for one in timed if one[0].time < 0):
            graphs[domain].publish(said)
        job = launch("monitor", f"autoware:={argument}", "map:=lanelet2_map.osm", *words)
        publishers = [one for graph in graphs.values() for one in graph.publishers.values()]
        probe.spin_until(lambda: all(one.get_subscription_count() for one in publishers))
        time.sleep(0.5)  # for the other side to match
        start = time.monotonic()
        for said, domain in (one for one in timed if one[0].time >= 0):
            time.sleep(max(start + said.time - time.monotonic(), 0))
            graphs[domain].publish(said)
        time.sleep(0.1)  # for the last to arrive
        probe.spin_until(lambda: heard[2] or is_cut_short)
        assert not probe.node.count_publishers("/clock")
        job.press_ctrl_c()
        probe.spin_until(lambda: heard[2])
        assert job.finish() == 0
        return heard[0], heard[1], heard[2][0]

    yield play
    for graph in graphs.values():
        graph.node.destroy_node()
        graph.context.shutdown()


@pytest.mark.slow
def test_cars_in_two_domains_are_one_scene_with_only_their_poses(watch):
    own = int(os.environ["ROS_DOMAIN_ID"])
    other = 1 + (own + 50) % 100
    cars = {own: driving(3, 16.0, 0.0), other: driving(3)}
    (collision,), _, verdict = watch(f"{own},{other}", cars)
    assert (collision.kind, collision.step, list(collision.vehicles)) == ("collision", 12, [1, 2])
    assert {"interactions", "deadlock"} <= set(verdict.not_judged)


@pytest.mark.slow
def test_plans_factors_objects_lights_and_a_latched_route_are_heard(watch):
    for package in ("planning", "perception", "internal_planning", "adapi_v1"):
        pytest.importorskip(f"autoware_{package}_msgs.msg")
    stop = say.factor(say.STOP, unsafe=[say.uuid_of(7)])
    walker = say.thing(7, 150.0, 6.0, label=7, size=(0.5, 0.5))
    planned = braking_for(lambda t: [say.factors(t, "run_out", stop)], walker, stop=145.7)
    lamps = [(say.RED, say.CIRCLE), (say.GREEN, say.LEFT_ARROW)]
    messages = [
        *(one for one in planned if "kinematic" not in one.topic),
        *to_the_light(lamps, [APPROACH, STRAIGHT]),
        say.route_state(-1, say.SET),
        say.operation_mode(-1),
        say.mrm_state(0),
        say.mrm_state(1.65, 2),
    ]
    findings, (interaction,), verdict = watch("true", {int(os.environ["ROS_DOMAIN_ID"]): messages})
    assert [one.kind for one in findings] == ["red_light", "emergency_stop"]
    assert (interaction.step, interaction.cause_kind) == (10, "pedestrian")
    reasons = zip(verdict.not_judged, verdict.reasons, strict=True)
    assert [kind for kind, reason in reasons if reason.startswith("needs")] == ["no_route"]


@pytest.mark.slow
def test_remapped_poses_are_heard_and_a_collision_just_before_ctrl_c_is_found(watch):
    cars = {"/odom": driving(2.5, 26.0, 0.0), "/b/localization/kinematic_state": driving(2.5)}
    messages = [one._replace(topic=topic) for topic, its in cars.items() for one in its]
    rule = "remappings:=/a/localization/kinematic_state:=/odom"
    own = {int(os.environ["ROS_DOMAIN_ID"]): messages}
    (collision,), _, _ = watch("/a,/b", own, rule, is_cut_short=True)
    assert (collision.kind, collision.step) == ("collision", 22)


def test_a_remapped_topic_is_heard_only_under_its_new_name(listen, monkeypatch):
    import rclpy

    from evita_ros.nodes.autoware import _Topics

    words = ["--ros-args", "-r", f"{names.POSE.name}:=/odom"]
    words += ["-r", "relay:/planning/planning_factors/run_out:=/why"]
    monkeypatch.setattr("sys.argv", words)
    relay = rclpy.create_node("relay", cli_args=words)
    expected = {
        "/odom": names.POSE,
        names.POSE.name: None,
        "/why": names.FACTORS,
        "/planning/planning_factors/run_out": None,
        "/planning/planning_factors/crosswalk": names.FACTORS,
        names.OBJECTS.name: names.OBJECTS,
    }
    topics = _Topics("", relay)
    relay.destroy_node()
    found = {name: topics.source_of(name, "") for name in expected}
    assert {name: one and one.role for name, one in found.items()} == expected


@pytest.fixture
def listening(listen, monkeypatch):
    """To poses, whose class is what `find_class` gives."""
    from evita_ros.nodes import autoware, wire

    node = listen().node
    node.create_publisher(wire.message_class(table.ODOMETRY.type), names.POSE.name, 1)

    def begin(find_class):
        monkeypatch.setattr(autoware, "message_class", find_class)
        return autoware.listening_to(autoware.places_in("true", node.context.get_domain_id()), node)

    return begin


def test_a_package_built_for_another_python_is_warned_of(listening, monkeypatch):
    from rosidl_generator_py import import_type_support

    class Foreign(type):
        _TYPE_SUPPORT = None

        @classmethod
        def __import_type_support__(cls):
            import_type_support("msgs_of_another_python")

    warnings = []
    monkeypatch.setattr("evita_ros.nodes.autoware._Graph._warn", staticmethod(warnings.append))
    with listening(lambda _: Foreign("Odometry", (), {})) as receive:
        wait_until(lambda: warnings, lambda: receive(0.05))
    assert "nav_msgs is not installed" in warnings[0]


def test_a_signal_that_is_handled_slowly_does_not_hang_the_wait(listening):
    from evita_ros.nodes.wire import message_class

    main, handlers = threading.get_ident(), iter([lambda: time.sleep(0.3), pytest.fail])
    timers = [threading.Timer(at, signal.pthread_kill, (main, signal.SIGUSR1)) for at in (0.1, 30)]
    before = signal.signal(signal.SIGUSR1, lambda *_: next(handlers)())
    try:
        with listening(message_class) as receive:
            for timer in timers:
                timer.start()
            assert receive(0.3) is None
    finally:
        for timer in timers:
            timer.cancel()
        signal.signal(signal.SIGUSR1, before)


def test_any_other_error_of_the_listener_reaches_the_caller(listening):
    with contextlib.ExitStack() as stack:
        receive = stack.enter_context(listening(lambda _: 1 / 0))
        for call in (lambda: wait_until(lambda: False, lambda: receive(0.05)), stack.close):
            with pytest.raises(ZeroDivisionError):
                call()


def test_vehicles_are_named_by_domain_or_namespace(ros):
    from evita_ros.nodes.autoware import places_in

    assert places_in("True", 7) == {1: (7, "")}
    assert places_in("3,/a/,4/b/c", 7) == {1: (3, ""), 2: (7, "/a"), 3: (4, "/b/c")}
    for text in ("yes", "233", "7,/", ",", "/1a"):
        with pytest.raises(InputError, match="autoware"):
            places_in(text, 7)


def test_a_relay_alone_does_not_publish_into_autowares_clock(node):
    job = node("relay", "autoware:=true")
    assert job.finish() == 2
    assert "/clock:=/evita/clock" in job.output
