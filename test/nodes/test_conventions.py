"""What a ROS user expects of any launch: namespaces, remapping, parameter files and dumps."""

import signal

import pytest

from evita_ros.errors import InputError
from evita_ros.topics import table
from nodes.test_controls import call, let_pass
from nodes.test_launch_plan import lineup_of
from nodes.test_monitor import statuses, value
from telling import foreign, pile_up, told

NIGHT = """
/**:
  ros__parameters: {use_sim_time: True, robot: 7}
evita:
  generator:
    ros__parameters:
      seed: 010
      map: merge
      config: night.yaml
      max_vehicles: 3
other: {ros__parameters: {map: elsewhere}}
"""


@pytest.fixture
def with_file(tmp_path):
    def plan(text, **given):
        (tmp_path / "params.yaml").write_text(text)
        return lineup_of("campaign", params_file=str(tmp_path / "params.yaml"), **given)

    return plan


def test_a_params_file_yields_to_arguments_and_reaches_the_nodes_that_follow_from_it(with_file):
    plan = with_file(NIGHT, map="town", namespace="a")
    assert {'seed:="010"', 'map:="town"'} <= set(plan.ros_arguments["generator"])
    assert {'oracle_config:="night.yaml"', "use_sim_time:=true"} <= set(
        plan.ros_arguments["monitor"]
    )
    assert plan.warnings == ["params_file: generator has no parameter max_vehicles"]
    (warning,) = with_file("generatr: {ros__parameters: {seed: 1}}").warnings
    assert "names no node of this launch" in warning


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("seed: 3", "has no ros__parameters; a file of settings is a config"),
        ("a: [", "cannot be read"),
        ("/**: {ros__parameters: {planner: [a, b]}}", "planner must be one value"),
        (
            "{generator: {ros__parameters: {oracle: a}}, monitor: {ros__parameters: {oracle: b}}}",
            "oracle is both a and b",
        ),
    ],
)
def test_a_params_file_that_cannot_be_followed_is_refused(with_file, text, cause):
    with pytest.raises(InputError, match=cause):
        with_file(text)


@pytest.mark.parametrize(
    "given",
    [{"namespace": "1st"}, {"log_level": "loud"}, {"remappings": "/a=/b"}, {"use_sim_time": "y"}],
)
def test_a_value_that_ros_would_refuse_is_named_before_any_node_starts(given):
    with pytest.raises(InputError, match=next(iter(given))):
        lineup_of("monitor", **given)


@pytest.mark.parametrize(
    ("given", "home"),
    [
        ({"namespace": "a/"}, "/a"),
        ({"ros_namespace": "/fleet"}, "/fleet"),
        ({"ros_namespace": "/fleet", "namespace": "a"}, "/fleet/a"),
        ({"ros_namespace": "/fleet", "namespace": "/a"}, "/a"),
    ],
)
def test_rviz_follows_the_nodes_into_a_namespace(monkeypatch, given, home):
    monkeypatch.setattr("shutil.which", lambda name: name)
    plan = lineup_of("campaign", rviz="true", **given)
    assert f"__ns:={home}/evita" in plan.ros_arguments["visualiser"]
    shown = (table.CLOCK, table.MARKERS, table.MAP_MARKERS, table.INTERACTION_MAP)
    assert {f"{one.name()}:={home}{one.name()}" for one in shown} <= set(plan.rviz_command)


@pytest.mark.parametrize(("name", "follows"), [("replay", True), ("monitor", False)])
def test_rviz_follows_a_clock_of_ours(monkeypatch, name, follows):
    monkeypatch.setattr("shutil.which", lambda name: name)
    assert ("use_sim_time:=true" in lineup_of(name, rviz="true").rviz_command) == follows


@pytest.mark.slow
def test_a_monitor_says_that_it_hears_nothing_and_then_hears_a_remapped_sensor(launch, listen):
    from rclpy.qos import qos_profile_sensor_data

    from evita_ros.nodes.wire import message_class, new_message

    probe, theirs = listen(), "/localization/kinematic_state"
    diagnostics = probe.hear(table.DIAGNOSTICS)
    job = launch("monitor", f"remappings:=/av1/odometry:={theirs}")
    probe.spin_until(lambda: diagnostics)
    probe.spin_until(lambda: "no vehicle" in statuses(diagnostics)["evita: monitor"].message)

    kind = message_class(table.ODOMETRY.type)
    publisher = probe.node.create_publisher(kind, theirs, qos_profile_sensor_data)
    probe.spin_until(publisher.get_subscription_count)
    posts = foreign(told(pile_up(), new=new_message))
    poses = (post.message for post in posts if post.name == table.ODOMETRY.name(1))
    probe.node.create_timer(0.1, lambda: (pose := next(poses, None)) and publisher.publish(pose))
    probe.spin_until(lambda: int(value(diagnostics, "judged steps")) > 0)
    assert "no vehicle" not in statuses(diagnostics)["evita: monitor"].message
    job.press_ctrl_c()
    job.finish()
    assert f"pose is expected on {theirs}" in job.output


@pytest.mark.slow
def test_two_campaigns_run_side_by_side_and_their_bags_have_plain_names(
    launch, listen, short, tmp_path
):
    probe, counts = listen(), {"a": 2, "b": 3}
    clock = probe.hear(table.CLOCK)
    jobs = {
        name: launch(
            "campaign", short, f"namespace:={name}", f"scenarios:={count}", f"out:={name}",
            "realtime_factor:=1", "record:=true", f"bag:={name}-bag",
        )
        for name, count in counts.items()
    }  # fmt: skip
    probe.spin_until(lambda: all(probe.node.count_publishers(f"/{n}/av1/odometry") for n in jobs))
    for name, job in jobs.items():
        assert job.finish() == 0
        assert f"Judged in all: scenarios {counts[name]}," in job.output
        assert "Another monitor" not in job.output
        assert "/av1/odometry" in (tmp_path / f"{name}-bag/metadata.yaml").read_text().split()
    let_pass(probe, 0.1)
    assert clock == probe.messages == []


@pytest.mark.slow
def test_parameters_show_what_is_in_use_and_change_the_pace(node, listen, tmp_path):
    from rclpy.parameter import Parameter
    from rclpy.parameter_client import AsyncParameterClient

    (tmp_path / "own.yaml").write_text("{max_steps: 20, max_vehicles: 2, explain_time: 0, seed: 4}")
    probe = listen()
    clock, client = probe.hear(table.CLOCK), AsyncParameterClient(probe.node, "/evita/generator")
    job = node("generator", "config:=own.yaml", "scenarios:=1000", "realtime_factor:=1")

    def answer(request):
        probe.spin_until(request.done)
        return request.result()

    def refusal(name, value):
        return answer(client.set_parameters([Parameter(name, value=value)])).results[0].reason

    probe.wait_for_a_stored_scenario()
    probe.spin_until(client.services_are_ready)
    *shown, out = answer(client.get_parameters(["map", "algorithm", "seed", "out"])).values
    assert [one.string_value for one in shown] == ["highway", "guided", "4"]
    assert (tmp_path / out.string_value).is_dir()
    assert "only when the node starts" in refusal("seed", 5)
    assert "must be a number" in refusal("realtime_factor", "fast")

    assert call(probe, "step").success
    let_pass(probe, 1.0)
    heard = len(clock)
    assert refusal("realtime_factor", 0.0) == ""
    assert call(probe, "step").success
    probe.spin_until(lambda: len(clock) > heard)
    let_pass(probe, 1.0)
    assert len(clock) - heard <= 3  # a scenario's end and start tell the time too

    assert refusal("pause_on_finding", True) == ""
    publisher = probe.node.create_publisher(*finding_topic())
    probe.spin_until(publisher.get_subscription_count)
    assert call(probe, "resume").success
    probe.spin_until(lambda: probe.messages[-1].state == probe.messages[-1].STATE_RUNNING)
    publisher.publish(publisher.msg_type(scenario=3))
    probe.spin_until(lambda: probe.messages[-1].state == probe.messages[-1].STATE_PAUSED)
    job.process.send_signal(signal.SIGINT)
    assert job.finish() == 0
    assert "Paused on a finding in scenario 3" in job.output


def finding_topic():
    from evita_ros.nodes.wire import message_class, qos

    return message_class(table.FINDINGS.type), table.FINDINGS.name(), qos(table.FINDINGS)
