import threading

import pytest

from campaign.drivers import CRASHING, Broken, register
from evita_ros import Settings, SetupError, run_campaign
from evita_ros.results.store import open_store
from support import Cruiser


@pytest.fixture
def run(tmp_path):
    def run(name="out", on_progress=None, stop=None, **changes):
        settings = Settings(**CRASHING | changes)
        return run_campaign(
            "merge", settings, tmp_path / name, workers=1, on_progress=on_progress, stop=stop
        )

    return run


def test_the_summary_adds_up_what_is_stored(run, tmp_path):
    summary = run()
    with open_store(tmp_path / "out") as store:
        assert store.summary == summary
        outcomes = [record.outcome for record in store.records(only_findings=False)]
    impacts = [f.impact for outcome in outcomes for f in outcome.findings if f.impact]
    assert (summary.state, summary.executed_scenarios, len(outcomes)) == ("finished", 4, 4)
    assert summary.total_vehicles == 32
    assert summary.total_collisions == len(impacts) > 0
    assert summary.unique_collisions == len({impact.collision_class for impact in impacts})
    assert summary.vehicle_steps == sum(d.last_step for o in outcomes for d in o.drives)
    assert (summary.traffic_light_violations, summary.warnings) == (None, ())


def test_a_budget_gives_the_start_of_the_same_sequence_and_a_seed_another(run):
    digests = []
    run("whole", scenarios=2, on_progress=lambda summary: digests.append(summary.digest))
    assert run("timed", scenarios=None, budget=1e-9).digest == digests[0] != digests[1]
    assert run("seeded", scenarios=1, seed=1).digest != digests[0]


def test_only_a_long_campaign_says_that_it_catches_up(run, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("evita_ros.campaign.resume._LONG", 2)
    run(scenarios=1)
    for scenarios in (2, 3):
        settings = Settings(scenarios=scenarios)
        run_campaign("merge", settings, tmp_path / "out", workers=1, resume=True)
    assert caplog.text.count("catches up") == caplog.text.count("the 2 stored") == 1


def test_a_stop_keeps_what_has_been_run(run):
    stop = threading.Event()
    summary = run(stop=stop, on_progress=lambda now: now.executed_scenarios == 2 and stop.set())
    assert (summary.state, summary.executed_scenarios) == ("stopped", 2)


def test_an_exception_leaves_a_stopped_folder(run, tmp_path):
    def interrupt(summary):
        with open_store(tmp_path / "out") as store:
            assert store.summary.state == "running"
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(on_progress=interrupt)
    with open_store(tmp_path / "out") as store:
        assert (store.summary.state, store.record(1).id) == ("stopped", 1)


def test_vehicles_that_roll_to_a_halt_are_reported(run):
    slow = {"algorithm": "evita", "min_start_speed": 8, "max_start_speed": 10}
    summary = run(planner="parker", scenarios=2, **slow)
    assert summary.warnings[0].startswith("VEHICLES DID NOT MOVE")


def test_crashes_and_near_goals_do_not_hide_that_they_only_roll(run):
    summary = run(planner="parker", scenarios=12, max_steps=120, max_vehicles=2, min_vehicles=2)
    assert summary.has_stalled
    assert 2 * summary.endings["timed_out"] <= summary.total_vehicles


def test_an_error_is_neither_a_finding_nor_the_end(run):
    summaries = []
    with pytest.raises(SetupError, match="every scenario ended in an error"):
        run(planner="broken", scenarios=12, on_progress=summaries.append)
    summary = summaries[-1]
    assert (summary.errors, summary.total_findings, summary.total_vehicles) == (12, None, 0)
    assert "no licence" in summary.warnings[0]


def test_an_outage_stops_a_campaign_and_uses_none_of_it_up(run, tmp_path, monkeypatch):
    whole = run("whole", scenarios=25, max_steps=3)

    def lose_the_licence(summary):
        if summary.executed_scenarios == 2:
            monkeypatch.setattr(Cruiser, "plan", Broken.plan)

    with pytest.raises(SetupError, match=r"20 scenarios in a row.*no licence"):
        run(scenarios=25, max_steps=3, on_progress=lose_the_licence)
    monkeypatch.undo()
    register(monkeypatch)
    rest = run_campaign("merge", Settings(), tmp_path / "out", workers=1, resume=True)
    assert (rest.digest, rest.errors) == (whole.digest, 0)


def test_traces_are_kept_up_to_the_cap(run, tmp_path):
    run(max_stored_traces=1)
    with open_store(tmp_path / "out") as store:
        kept = [bool(store.stored_trace(record)) for record in store.records(only_findings=True)]
    assert kept[:2] == [True, False]
    assert sum(kept) == 1


def test_campaigns_with_no_folder_each_get_their_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    settings = Settings(planner="cruiser", scenarios=1, max_steps=1)
    folders = {run_campaign("merge", settings).folder for _ in range(3)}
    assert folders == {f"campaigns/{path.name}" for path in (tmp_path / "campaigns").iterdir()}
    assert len(folders) == 3
