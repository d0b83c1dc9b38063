import pytest

from run.running import PAIR
from run.test_trust import as_another_user, has_run  # noqa: F401 - fixtures

pytestmark = pytest.mark.slow


def test_a_resumed_campaign_of_someone_else_needs_trust(launch, evita, has_run, as_another_user):  # noqa: F811
    with as_another_user():
        small = ["--scenarios", "1", "--set", "max_steps=10", "--set", "explain_time=0"]
        assert not evita(
            "campaign", "--oracle", "oracle.py:Calm", "--out", "theirs", *small
        ).finish()
    assert has_run()
    resume = ["campaign", "out:=theirs", "resume:=true", "scenarios:=2"]

    job = launch(*resume)
    assert (bool(job.finish()), has_run()) == (True, False)
    assert "oracle.py:Calm" in job.output
    assert (launch(*resume, "trust:=true").finish(), has_run()) == (0, True)


def test_a_replay_of_someone_elses_scenario_needs_trust(launch, has_run, tmp_path):  # noqa: F811
    (tmp_path / "sent.yaml").write_text(PAIR.replace("{max", "{planner: planner.py:Straight, max"))
    replay = ["replay", "source:=sent.yaml", "realtime_factor:=0"]

    assert (bool(launch(*replay).finish()), has_run()) == (True, False)
    assert (launch(*replay, "trust:=true").finish(), has_run()) == (0, True)
