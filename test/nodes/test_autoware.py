"""monitor.launch.py beside an Autoware, which is the test. Some need Autoware's own messages."""

import os
import time

import pytest

from autoware import writing as say
from autoware.drives import APPROACH, STRAIGHT, braking_for, driving, junction_map, to_the_light
from evita_ros.errors import InputError
from evita_ros.topics import table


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

    def play(argument, cars):
        (tmp_path / "lanelet2_map.osm").write_text(junction_map().text)
        probe = listen()
        heard = [probe.hear(one) for one in (table.FINDINGS, table.INTERACTIONS, table.VERDICTS)]
        graphs.update({domain: Graph(domain, messages) for domain, messages in cars.items()})
        timed = sorted(((one, d) for d in cars for one in cars[d]), key=lambda one: one[0].time)
        for said, domain in (one for one in timed if one[0].time < 0):
            graphs[domain].publish(said)
        job = launch("monitor", f"autoware:={argument}", "map:=lanelet2_map.osm")
        publishers = [one for graph in graphs.values() for one in graph.publishers.values()]
        probe.spin_until(lambda: all(one.get_subscription_count() for one in publishers))
        time.sleep(0.5)  # for the other side to match
        start = time.monotonic()
        for said, domain in (one for one in timed if one[0].time >= 0):
            time.sleep(max(start + said.time - time.monotonic(), 0))
            graphs[domain].publish(said)
        probe.spin_until(lambda: heard[2])
        assert not probe.node.count_publishers("/clock")
        job.press_ctrl_c()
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
    assert not [reason for reason in verdict.reasons if reason.startswith("needs")]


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
