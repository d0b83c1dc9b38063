"""Given a real Apollo's answers, we send what we sent it then, and conclude the same."""

import json

import pytest

from apollo_bridge.live import messages, wire
from stand_in import bridge
from transcripts.transcribing import (
    HERE,
    SCENARIOS,
    conclusion_file,
    drive,
    needs_real_data,
    read_transcript,
    replaying,
)


@pytest.mark.parametrize("name", SCENARIOS)
def test_we_send_and_conclude_the_same(request, name):
    real_data = request.getfixturevalue("real_data") if needs_real_data(name) else None
    with replaying(name) as (bridges, instances):
        conclusion = drive(name, real_data, instances)
    assert [each.mismatches[:3] for each in bridges] == [[]] * len(bridges)
    assert [step for each in bridges for step in each.unplayed] == []
    assert conclusion == json.loads(conclusion_file(name).read_text())


def test_a_pose_that_is_a_millimetre_off_is_noticed(monkeypatch):
    rear_axle = messages.rear_axle
    monkeypatch.setattr(messages, "rear_axle", lambda x, *rest: rear_axle(x + 0.001, *rest))
    with replaying("no_route") as ((replay,), instances):
        drive("no_route", None, instances)
    assert {(what, *how) for _, what, how in replay.mismatches} == {
        (bridge.POSE, "pose.position.x")
    }


def test_the_transcripts_are_small_and_have_a_plan_of_over_64_kb():
    files = list(HERE.glob("runs/*.xz"))
    plans = (heard.get(bridge.PLAN, b"") for file in files for _, heard in read_transcript(file))
    assert max(map(len, plans)) > wire.MAX_UNSEALED_SIZE
    assert sum(file.stat().st_size for file in files) < 1_000_000
