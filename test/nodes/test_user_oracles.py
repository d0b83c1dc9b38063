"""`oracle:=` and `resume:=`. test_equality.py has the oracles of a config file."""

import json
import re

import pytest

from evita_ros.campaign.loop import run_search
from evita_ros.config.settings import load_settings

ORACLE = """class Third:
    def judge(self, snapshot):
        return {1: "As first written."} if snapshot.step == 3 else None
"""


@pytest.mark.slow
def test_a_resumed_campaign_and_its_monitor_keep_to_its_map_settings_and_oracle(
    ros, evita, short, tmp_path
):
    file = tmp_path / "third.py"
    file.write_text(ORACLE)
    given = {"oracle": f"{file}:Third", "scenarios": 3}
    whole = run_search(
        "merge", load_settings(tmp_path / "short.yaml", given), tmp_path / "whole", workers=1
    )

    def heard(*arguments):
        job = evita("live", "out:=night", *arguments, "--json")
        assert job.finish() == 0
        found = re.findall(r"Scenario (\d) at 0.3 s: third, .*: As first written", job.output)
        return found, json.loads(job.stdout)["digest"]

    assert heard(short, "map:=merge", "oracle:=third.py:Third", "scenarios:=1")[0] == ["1"]
    file.write_text(ORACLE.replace("As first written", "Edited"))
    assert heard("resume:=true", "scenarios:=3") == (["2", "3"], whole.digest)


def test_the_monitor_refuses_an_oracle_that_it_cannot_load(node):
    job = node("monitor", "oracle:=gone.py:Gone")
    assert job.finish() == 2
    assert "gone.py: No such file" in job.output
