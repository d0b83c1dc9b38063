"""Only what a planner's decision names is called a cause."""

import pytest

from evita_ros.cli.log_screen import cause_heading
from evita_ros.core.outcome import Outcome

STATING, SILENT = Outcome(decisions=("follow vehicle", "ok")), Outcome(decisions=("ok",))


@pytest.mark.parametrize(
    ("judged", "heading"),
    [
        ([("ground_truth", STATING)], "nearest"),
        ([("changed_decisions", STATING)], "cause"),
        ([("changed_decisions", SILENT)], "nearest"),
        ([("decisions", STATING), ("ground_truth", STATING)], "cause or nearest"),
        ([(None, STATING)], "cause or nearest"),
    ],
)
def test_the_heading_goes_by_how_they_were_found(judged, heading):
    assert cause_heading(judged) == heading


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "heading"), [("ground_truth", "nearest"), ("decisions", "cause")]
)
def test_a_campaign_s_interactions_have_it(evita, source, heading):
    settings = f"--set cause_source={source} --set max_steps=40 --set explain_time=0"
    evita(f"campaign highway --scenarios 3 --workers 1 {settings} --out a")
    assert evita("interactions a").out.split()[:4] == ["scenario", "step", "vehicle", heading]
