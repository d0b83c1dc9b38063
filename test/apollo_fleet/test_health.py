"""A fault of the set-up costs a try, and only Apollo's own failure is a finding."""

import threading

import pytest

from apollo_bridge.instances.contract import UPGRADE_STEP
from apollo_fleet.driving import APART, attached, drive, endings, kinds, options, records, settings
from evita_ros import SetupError, run_campaign
from stand_in import modules

IMPATIENT = {"planner_timeout": 1.5}


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (modules.old_clock, "step 3 was planned on the clock of another step"),
        (modules.old_clock_in_prediction, "step 3 was planned on the clock of another step"),
        (modules.old_obstacles, "step 3 was planned with the obstacles of another step"),
        (modules.old_lights, "step 3 was planned with the lights of another step"),
        (modules.lost_route, "step 3 was planned without its route"),
        (modules.second_plan, "step 3 was planned more than once"),
        (modules.hang_up, "its bridge was lost"),
        (modules.garbage, "its bridge was lost: it sent a damaged frame"),
        (modules.torn_plan, "its bridge was lost: it sent a damaged frame"),
        (modules.silence, "no plan came within 1.5 s"),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_after_a_fault_the_scenario_is_driven_again_as_if_there_was_none(
    stand_ins, tmp_path, caplog, fault, cause
):
    values = attached(stand_ins[:2], **IMPATIENT if fault is modules.silence else {})
    healthy, _ = drive(tmp_path, APART, values)
    stand_ins[1].inject(fault)
    run, summary = drive(tmp_path, APART, values)
    assert (run.outcome.checksums, kinds(run.outcome)) == (healthy.outcome.checksums, [])
    name, (warning,), (message,) = stand_ins[1].address, summary.warnings, caplog.messages
    assert warning.startswith(f"Instance {name} failed once. The last cause: {cause}")
    assert message.startswith(f"Instance {name} failed, and is tried again: {cause}")


def test_a_plan_of_over_64_kb_is_used_only_if_it_is_sealed(stand_ins, tmp_path):
    sealed, stock = stand_ins[:2]
    stock.is_sealed = False
    for each in (sealed, stock):
        each.inject(modules.large_plan)
    assert drive(tmp_path, APART[:1], attached([sealed]))[1].warnings == ()
    with pytest.raises(SetupError, match=r"damaged.*64 kB") as refusal:
        drive(tmp_path, APART[:1], attached([stock]))
    assert UPGRADE_STEP in str(refusal.value)
    assert [list(each.steps) for each in stock.drives] == [[0, 1, 2, 3]]


def test_a_fault_in_every_try_is_an_error_that_fitness_never_sees(stand_ins, tmp_path):
    stand_ins[0].inject(modules.old_obstacles, times=3)
    summary = run_campaign("town", settings(stand_ins[:2], scenarios=2), tmp_path / "run")
    failed, whole = records(tmp_path / "run")
    assert failed.outcome.error.startswith(f"all 3 tries failed. {stand_ins[0].address}: step 3")
    assert (failed.fitness, failed.outcome.findings, summary.errors) == (None, (), 1)
    assert (whole.outcome.error, whole.fitness.vehicles) == (None, 2)


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        pytest.param(modules.silence, "gave no answer within 1.5 s", marks=pytest.mark.slow),
        (modules.hang_up, "lost its bridge at the same moment in two tries"),
    ],
)
def test_the_same_silence_twice_is_a_planner_failure(stand_ins, tmp_path, fault, reason):
    stand_ins[1].inject(fault, times=2)
    run, summary = drive(tmp_path, APART, attached(stand_ins[:2], **IMPATIENT), out="run")
    assert (endings(run), summary.errors) == (["interrupted", "failed"], 0)
    (found,) = run.outcome.findings
    assert (found.kind, found.vehicles, found.step) == ("planner_failure", (2,), 3)
    assert reason in found.detail
    assert stand_ins[1].address in (tmp_path / "run/logs/1-av2.log").read_text()


def test_a_bridge_that_is_lost_at_two_different_moments_is_no_finding(stand_ins, tmp_path):
    for step in (2, 15):
        stand_ins[0].inject(modules.hang_up, step)
    run, summary = drive(tmp_path, APART[:1], attached(stand_ins[:1], max_steps=20))
    assert (kinds(run.outcome), "failed 2 times" in summary.warnings[0]) == ([], True)


@pytest.fixture
def die(tmp_path):
    """Makes a stand-in go for good at step 3, and gives the reset command that then fails."""

    def arm(stand_in):
        def fault(answer):
            (tmp_path / stand_in.address).touch()
            stand_in.close()

        stand_in.inject(fault)
        return {"apollo_reset": f"test ! -e {tmp_path}/{{host}}:{{port}}"}

    return arm


def test_a_spare_takes_over_from_an_instance_that_is_given_up(stand_ins, tmp_path, die):
    values = settings(stand_ins[:3], scenarios=4, max_vehicles=2, **die(stand_ins[0]))
    summary = run_campaign("town", values, tmp_path / "run")
    assert (summary.executed_scenarios, summary.errors) == (4, 0)
    assert f"{stand_ins[0].address} failed 3 times and was given up" in summary.warnings[-1]


def test_the_campaign_goes_on_with_as_many_vehicles_as_there_are_survivors(
    stand_ins, tmp_path, die
):
    values = settings(stand_ins[:3], scenarios=4, seed=1)
    run_campaign("town", values, tmp_path / "whole")
    values = values.model_copy(update=die(stand_ins[2]))
    summary = run_campaign("town", values, tmp_path / "cut")
    whole, cut = ([len(r.scenario.avs) for r in records(tmp_path / n)] for n in ("whole", "cut"))
    assert (3 in whole[1:], cut[1:], summary.errors) == (True, [2, 2, 2], 0)


def test_with_too_few_it_ends_with_exit_3_and_keeps_what_it_has(stand_ins, evita, die):
    for _ in range(2):  # the first scenario, and its rerun
        stand_ins[1].inject(lambda _: None)
    answer = evita(
        f"campaign town {options(attached(stand_ins[:2], **die(stand_ins[1])))} --out run"
    )
    assert answer.status == 3
    assert "1 of 2 work" in answer.err
    assert f"{stand_ins[1].address}: the reset command failed" in answer.err
    summary = evita("show run --json").json
    assert (summary["state"], summary["executed_scenarios"], summary["errors"]) == ("stopped", 1, 0)


@pytest.mark.parametrize(
    ("lanes", "cause"),
    [
        ({"elsewhere": 5}, "its route takes 'elsewhere', which ours lacks"),
        ({"tee_east_out_1": 200}, "its tee_east_out_1 is 200 m long, and ours 80 m"),
        ({"tee_east_in_1": 5}, "its route misses tee_east_out_1"),
    ],
)
def test_an_instance_with_another_map_is_given_up_at_once(stand_ins, tmp_path, lanes, cause):
    stand_ins[0].lanes = lanes
    run, summary = drive(tmp_path, APART[:1], attached(stand_ins[:2]))
    (warning,) = summary.warnings
    assert ("failed once and was given up" in warning, warning.endswith(cause)) == (True, True)
    assert (stand_ins[0].drives[0].steps, endings(run)) == ({}, ["timed_out"])


def test_a_stop_does_not_wait_for_the_plan(stand_ins, tmp_path):
    stop = threading.Event()
    stand_ins[0].inject(lambda answer: (modules.silence(answer), stop.set()))
    values = settings(stand_ins[:2], planner_timeout=3600)
    summary = run_campaign("town", values, tmp_path / "run", stop=stop)
    assert (summary.state, summary.executed_scenarios) == ("stopped", 0)
    assert not any("Instance" in warning for warning in summary.warnings)
