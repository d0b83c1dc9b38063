"""The monitor node alone, with the test as a system that something else drives."""

import functools
import signal
import threading

import pytest

from evita_ros.analysis.monitor import analyse
from evita_ros.topics import decoding, table
from telling import SETTINGS, foreign, pile_up, told


@pytest.fixture
def monitor(node):
    return functools.partial(node, "monitor")


def connect(probe, posts, **policies):
    """A publisher for each of the posts' topics, once the monitor listens to it."""
    from rclpy.qos import QoSProfile

    from evita_ros.nodes.wire import message_class

    receipts, profile = probe.hear(table.RECEIPTS), QoSProfile(depth=1000, **policies)
    topics = {post.name: post.topic for post in posts if post.topic in table.ASSEMBLED_TOPICS}
    publishers = {
        name: probe.node.create_publisher(message_class(topic.type), name, profile)
        for name, topic in topics.items()
    }
    vehicles = {post.vehicle for post in posts} - {None}
    probe.spin_until(lambda: receipts and vehicles <= set(receipts[-1].vehicles))
    probe.spin_until(lambda: all(each.get_subscription_count() for each in publishers.values()))
    return publishers


def publish(publishers, posts):
    for post in posts:
        if post.name in publishers:
            publishers[post.name].publish(post.message)


def statuses(diagnostics):
    return {status.name: status for status in diagnostics[-1].status} if diagnostics else {}


def value(diagnostics, key):
    status = statuses(diagnostics).get("evita: monitor")
    return status and {each.key: each.value for each in status.values}.get(key)


@pytest.mark.slow
def test_vehicles_with_no_scenario_and_no_map_are_found_and_judged(monitor, listen):
    from evita_ros.nodes.wire import new_message

    probe, posts = listen(), foreign(told(pile_up(), new=new_message))
    interactions, findings, verdicts, diagnostics = map(
        probe.hear, (table.INTERACTIONS, table.FINDINGS, table.VERDICTS, table.DIAGNOSTICS)
    )
    job = monitor()
    publish(connect(probe, posts), posts)
    probe.spin_until(lambda: value(diagnostics, "judged steps") == "31")
    probe.spin_until(lambda: "silent" in statuses(diagnostics)["evita: av4"].message)
    assert "evita: av3" not in statuses(diagnostics)  # it has arrived
    assert value(diagnostics, "not judged: off_road") == "no map"

    job.process.send_signal(signal.SIGINT)
    probe.spin_until(lambda: verdicts)
    assert job.finish() == 0
    outcome = analyse(None, pile_up(), SETTINGS)
    assert tuple(map(decoding.interaction_of, interactions)) == outcome.interactions
    assert tuple(map(decoding.finding_of, findings)) == outcome.findings
    assert verdicts[0].not_judged == list(outcome.not_judged)
    assert "not announced" in job.output
    assert "collision, vehicles 1, 2" in job.output
    assert "Scenario 1: steps 31" in job.output
    assert "Another monitor" not in job.output


@pytest.mark.slow
def test_a_second_monitor_is_warned_of(monitor, listen):
    from evita_ros.nodes.wire import Outlets

    probe = listen()
    Outlets(probe.node, [table.VERDICTS])
    diagnostics, job = probe.hear(table.DIAGNOSTICS), monitor()
    probe.spin_until(lambda: len(diagnostics) > 2)
    job.press_ctrl_c()
    assert job.finish() == 0
    assert job.output.count("Another monitor") == 1


@pytest.mark.parametrize("raw", [False, True])
def test_announced_vehicles_are_subscribed_to_before_the_scenario_is_handed_on(listen, raw):
    from evita_ros.nodes.listening import Listener
    from evita_ros.nodes.wire import Outlets, new_message

    probe, names = listen(), []
    receipts = probe.hear(table.RECEIPTS)

    def hear(*_):
        names.extend(each.topic_name for each in probe.node.subscriptions)

    listener = Listener(probe.node, (table.SCENARIO, table.PLANNING), hear, raw=raw)
    announcement = told(pile_up(), new=new_message)[0].message
    announcement.vehicles[3].id = -4
    Outlets(probe.node).publish(table.SCENARIO, announcement)
    done = threading.Event()
    listener.spin(done, lambda: names and receipts and done.set())
    assert {name for name in names if "/av" in name} == {f"/av{i}/planning" for i in (1, 2, 3)}
    assert not receipts[-1].vehicles  # nothing publishes their topics yet


@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize(
    "topic", [table.SCENARIO, table.CLOCK, table.WORLD], ids=lambda t: t.name()
)
def test_a_listener_outlives_a_message_that_cannot_be_decoded(listen, topic, raw):
    from rclpy.serialization import serialize_message

    from evita_ros.nodes.listening import Listener
    from evita_ros.nodes.wire import Outlets, new_message

    node, heard, done = listen().node, [], threading.Event()
    listener = Listener(node, (topic,), lambda _, message: heard.append(message), raw=raw)
    outlets, message = Outlets(node, (topic,)), new_message(topic.type)
    outlets.settle()
    whole = serialize_message(message)
    for data in (whole[: min(16, len(whole) - 4)], whole):
        outlets.publish(topic, data)
    listener.spin(done, lambda: len(heard) > raw and done.set())
    assert [len(one) < len(whole) for one in heard] == [True, False] if raw else heard == [message]


@pytest.mark.slow
def test_a_gap_is_reported_and_other_thresholds_and_a_map_are_used(monitor, listen, tmp_path):
    from evita_ros.nodes.wire import new_message

    (tmp_path / "lax.yaml").write_text("cumulative_threshold: 1000000")
    probe, posts = listen(), told(pile_up(), new=new_message)
    verdicts, diagnostics = probe.hear(table.VERDICTS), probe.hear(table.DIAGNOSTICS)
    monitor("config:=lax.yaml", "map:=highway")
    kept = [p for p in posts if not (p.name == "/av4/planning" and p.message.step == 7)]
    publish(connect(probe, posts), kept)  # not even /evita/scenario is latched
    probe.spin_until(lambda: verdicts and value(diagnostics, "judged steps") == "31")

    assert (verdicts[0].incomplete_steps, verdicts[0].interactions) == (1, 0)
    assert "no map" not in verdicts[0].reasons
    assert value(diagnostics, "last gap") == "scenario 1, step 7: nothing came on /av4/planning"


@pytest.mark.slow
def test_what_a_world_repeats_is_not_listened_to_until_the_world_is_gone(monitor, listen):
    from evita_ros.nodes.wire import new_message

    probe, posts = listen(), told(pile_up(), new=new_message)
    verdicts, diagnostics = probe.hear(table.VERDICTS), probe.hear(table.DIAGNOSTICS)
    monitor()
    publishers = connect(probe, posts)
    odometry = publishers["/av1/odometry"]
    publish(publishers, posts[:1])
    probe.spin_until(lambda: not odometry.get_subscription_count())
    publish(publishers, posts[1:])
    probe.spin_until(lambda: verdicts)
    outcome = analyse(None, pile_up(), SETTINGS)
    assert (verdicts[0].findings, verdicts[0].incomplete_steps) == (len(outcome.findings), 0)

    probe.node.destroy_publisher(publishers["/evita/world"])
    probe.spin_until(odometry.get_subscription_count)
    odometry.publish(b"\0\1\0\0" + b"\xff" * 60)
    probe.spin_until(lambda: value(diagnostics, "invalid messages") == "1")
    publishers["/evita/scenario"].publish(b"\0\1\0\0" + bytes(12))
    probe.spin_until(lambda: value(diagnostics, "invalid messages") == "2")


@pytest.mark.slow
def test_a_best_effort_publisher_is_heard(monitor, listen):
    from rclpy.qos import ReliabilityPolicy

    from evita_ros.nodes.wire import new_message

    probe = listen()
    posts = [post for post in told(pile_up(), new=new_message) if post.name == "/av4/odometry"]
    diagnostics = probe.hear(table.DIAGNOSTICS)
    monitor("patience:=0.1")
    publish(connect(probe, posts, reliability=ReliabilityPolicy.BEST_EFFORT), posts)
    probe.spin_until(lambda: int(value(diagnostics, "judged steps") or 0))
    assert value(diagnostics, "not judged: interactions") == "no plans"


@pytest.mark.parametrize(
    ("parameter", "words"),
    [("patience:=-1", "patience"), ("map:=nowhere", "no such map"), ("config:=c.yaml", "did you")],
)
def test_bad_parameters_are_refused(monitor, tmp_path, parameter, words):
    (tmp_path / "c.yaml").write_text("cumulative_treshold: 3")
    job = monitor(parameter)
    assert job.finish() == 2
    assert words in job.output
    assert "Traceback" not in job.output
