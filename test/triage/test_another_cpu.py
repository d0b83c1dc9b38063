"""Another CPU changes a run's last digits. That is the same run, and a millimetre is not."""

import math
from dataclasses import replace

import pytest

from evita_ros.core.outcome import Outcome
from evita_ros.planners import PLANNERS
from evita_ros.run.sameness import step_driven_differently
from support import Cruiser, make_frame, make_plan, make_state, make_trace
from triage.commanding import CHASE, stored


@pytest.fixture
def faster_by(monkeypatch):
    def change(amount):
        class Nudged(Cruiser):
            def plan(self, seen):
                plan = super().plan(seen)
                return replace(plan, x=plan.x + amount, speed=plan.speed + amount)

        monkeypatch.setitem(PLANNERS, "cruiser", Nudged)

    return change


@pytest.mark.parametrize("has_trace", [True, False])
def test_last_digits_are_the_same_run_and_a_real_change_is_not(evita, faster_by, has_trace):
    before = stored(evita, CHASE if has_trace else CHASE[:1])
    faster_by(1e-9)
    assert evita("simulate scenario.yaml --json").json["digest"] != before["digest"]
    assert evita("replay run 1 --json").json["reproduced"]
    assert evita("export run --scenario 1 --format bag --to bag").status == 0
    again = evita("analyze run --workers 1 --json").json
    assert (again["errors"], again["digest"]) == (0, before["digest"])

    faster_by(1e-3)
    assert not evita("replay run 1 --json").json["reproduced"]
    if not has_trace:
        assert evita("export run --scenario 1 --format csv --to tables").status == 3
        assert evita("analyze run --workers 1").status == 3


@pytest.mark.parametrize("column", ["speed", "heading"])
def test_a_plan_that_differs_only_in_one_column_is_another_run(column):
    def trace(**columns):
        plan = make_plan([0.0, 0.1], [0.0, 1.0], **columns)
        return make_trace(make_frame(0, make_state(), plans={1: plan}))

    then, now = Outcome(checksums=(1,)), Outcome(checksums=(2,))
    assert step_driven_differently(then, now, trace(), trace(**{column: 0.01})) == 0
    assert step_driven_differently(then, now, trace(), trace(**{column: 0.0005})) is None
    turned = trace(heading=math.pi), trace(heading=-math.pi)
    assert step_driven_differently(then, now, *turned) is None


def test_a_failure_whose_trace_was_not_kept_is_explained(evita, faster_by):
    evita("campaign merge --config blind.yaml --workers 1 --set max_stored_traces=0 --out night")
    faster_by(1e-9)
    assert len(evita("explain night --json").json) == len(evita("groups night --json").json) > 0
