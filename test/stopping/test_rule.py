import threading

import pytest

from campaign.drivers import CRASHING
from evita_ros import Settings, run_campaign
from evita_ros.results.campaign_store import open_campaign
from evita_ros.run import pool
from evita_ros.triage import runner
from evita_ros.triage.causes.investigation import investigate, settle
from evita_ros.triage.causes.listing import chains_of, stored_diagnoses

SHORT = CRASHING | {"scenarios": None, "max_steps": 25, "residual_risk": 0.5}
"""The rule first looks after 11 scenarios, and then after 21."""


@pytest.fixture
def run(evita):
    def run(out, stop_at=None, workers=1, **given):
        stop = threading.Event()
        return run_campaign(
            "merge",
            Settings(**given),
            out,
            workers=workers,
            resume=True,
            stop=stop,
            on_progress=lambda now: now.executed_scenarios == stop_at and stop.set(),
        )

    return run


def test_it_ends_on_the_risk_and_only_a_new_limit_takes_it_further(run, evita):
    summary = run("out", **SHORT)
    assert (summary.state, summary.ended_by) == ("finished", "residual_risk")
    assert summary.residual_risk.upper_bound <= 0.5
    assert summary.causes
    assert all(cause.is_settled for cause in summary.causes)
    assert "when a new cause had become unlikely" in evita("show out").out
    assert run("out") == summary
    more = run("out", scenarios=summary.executed_scenarios + 1)
    assert (more.ended_by, more.executed_scenarios) == ("scenarios", summary.executed_scenarios + 1)


def test_another_limit_may_come_first(run):
    assert run("few", **SHORT | {"scenarios": 2}).ended_by == "scenarios"
    assert run("brief", **SHORT | {"budget": 1e-9}).ended_by == "budget"


@pytest.mark.slow
def test_interruptions_and_other_experiments_do_not_move_its_end(run, tmp_path):
    whole = run("whole", **SHORT)
    assert whole.executed_scenarios > 11
    for stop_at in (5, 11, whole.executed_scenarios):
        cut = run("cut", stop_at, **SHORT)
        assert (cut.state, cut.ended_by, cut.executed_scenarios) == ("stopped", None, stop_at)
        with open_campaign(tmp_path / "cut") as store:
            settle(store, store.settings, workers=1, shrinks=False)
    rest = run("cut")
    assert (rest.digest, rest.ended_by) == (whole.digest, "residual_risk")


@pytest.mark.slow
def test_workers_do_not_move_its_end(run):
    given = SHORT | {"planner": "support:Cruiser"}
    one, two = (run(f"with {workers}", workers=workers, **given) for workers in (1, 2))
    assert (one.digest, one.residual_risk) == (two.digest, two.residual_risk)
    assert one.coverage == two.coverage


def test_experiments_that_are_not_heeded_are_neither_lost_nor_repeated(run, tmp_path, monkeypatch):
    run("out", **CRASHING, algorithm="evita")
    with open_campaign(tmp_path / "out") as store, runner.open_runner(store, store.settings) as its:
        chains = chains_of(store)
        every = investigate(store, its, chains)
        monkeypatch.setattr(its, "pool", None)
        first = next(chain for chain in chains if chain.key in every)
        assert investigate(store, its, [first], heeded={}) == {first.key: every[first.key]}
        assert stored_diagnoses(store) == every


def test_causes_and_explanations_load_the_planners_once(run, monkeypatch):
    opened = []
    monkeypatch.setattr(
        runner, "open_pool", lambda *a, **k: opened.append(a) or pool.open_pool(*a, **k)
    )
    summary = run("out", **CRASHING | {"scenarios": 1, "explain_time": 600})
    assert summary.causes[0].is_settled
    assert len(opened) == 1


def test_the_setting(evita):
    assert Settings(residual_risk="2%") == Settings(residual_risk=0.02)
    assert Settings(residual_risk=0.02).scenario_limit is None
    for text in ("0", "1", "5", "100%", "low%"):
        evita(f"campaign merge --residual-risk {text}").assert_refused("residual_risk")
    evita("compare merge --set residual_risk=0.1 --out study").assert_refused("unequal budgets")
