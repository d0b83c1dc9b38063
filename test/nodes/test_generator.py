"""The generator node alone, started as `ros2 run` starts it."""

import functools
import json
import signal

import pytest


@pytest.fixture
def generator(node):
    return functools.partial(node, "generator")


@pytest.mark.slow
def test_status_fields_agree_with_the_summary(generator, listen):
    status = listen()
    job = generator("scenarios:=1000000", "budget:=2h")
    status.wait_for_a_stored_scenario()

    job.process.send_signal(signal.SIGTERM)

    last = status.wait_for("STOPPED")
    assert job.finish() == 0
    summary = json.loads(last.summary_json)
    own = {"stamp", "state", "failure", "budget_seconds", "scenario_limit", "summary_json"}
    for name in set(last.get_fields_and_field_types()) - own - {"not_judged"}:
        assert getattr(last, name) == (0 if summary[name] is None else summary[name]), name
    assert last.not_judged == list(summary["not_judged"])
    assert "red_light" in last.not_judged
    assert (last.scenario_limit, last.budget_seconds) == (1000000, 7200.0)
    assert last.vehicle_steps > 0
    assert last.stamp.sec > 0


@pytest.mark.slow
def test_it_is_running_with_its_limits_during_the_first_scenario(generator, listen):
    status = listen()
    generator("scenarios:=7", "budget:=2h", "realtime_factor:=0.001")
    first = status.wait_for("RUNNING")
    assert (first.executed_scenarios, first.scenario_limit, first.budget_seconds) == (0, 7, 7200.0)


def test_status_is_latched_and_tells_of_a_failure(listen):
    from evita_ros.nodes.base import spinning_node
    from evita_ros.nodes.catalog import GENERATOR
    from evita_ros.nodes.status import StatusPublisher

    with spinning_node(GENERATOR) as node:
        StatusPublisher(node).report_failure("the disk is full")
        assert listen().wait_for("FAILED").failure == "the disk is full"


@pytest.mark.slow
def test_parameters_are_described_while_a_campaign_runs(generator, listen):
    from rcl_interfaces.srv import DescribeParameters

    status = listen()
    generator("scenarios:=1000000")
    status.wait_for_a_stored_scenario()
    client = status.node.create_client(DescribeParameters, "/evita/generator/describe_parameters")
    status.spin_until(client.service_is_ready)

    names = ["map", "config", "planner", "scenarios", "budget", "seed", "workers", "out"]
    answer = client.call_async(DescribeParameters.Request(names=names))

    status.spin_until(answer.done)
    descriptors = answer.result().descriptors
    assert [each.name for each in descriptors if each.description] == names
    assert [each.name for each in descriptors if each.read_only] == ["workers"]


@pytest.mark.parametrize(
    ("parameter", "named"),
    [
        ("workers:=0", "workers"),
        ("workers:=many", "workers"),
        ("seed:=x", "seed"),
        ("config:=absent.yaml", "absent.yaml"),
    ],
)
def test_a_bad_parameter_is_named(generator, tmp_path, parameter, named):
    job = generator(parameter)
    assert job.finish() == 2
    assert named in job.output
    assert "Traceback" not in job.output
    assert not (tmp_path / "campaigns").exists()
