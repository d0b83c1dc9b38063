"""What the views say of a campaign."""

import json
import re
from types import SimpleNamespace

import pytest
from PIL import ImageDraw

from evita_ros.display.board import Moment, board_image
from evita_ros.display.heatmap import WIDTH
from evita_ros.display.progress import Progress
from evita_ros.share import share_folder


def progress(kinds=None, **fields):
    summary = json.dumps({"findings_by_kind": kinds or {}, "total_groups": 3})
    usual = {"state": 1, "planner": "Mine", "map": "town.xml", "failure": "", "errors": 0}
    usual |= {"executed_scenarios": 25, "scenario_limit": 100, "summary_json": summary}
    usual |= {"elapsed_seconds": 75.9, "budget_seconds": 0.0}
    return Progress.of(SimpleNamespace(**usual | fields))


@pytest.fixture
def written(monkeypatch):
    """Each line that is drawn, and where it ends."""
    lines = {}

    def note(_draw, place, text, font, **_):
        lines[text] = place[0] + font.getlength(text)

    monkeypatch.setattr(ImageDraw.ImageDraw, "text", note)
    return lines


def test_each_state_of_the_message_has_its_word():
    definition = (share_folder() / "msg/Status.msg").read_text(encoding="utf-8")
    states = re.findall(r"STATE_(\w+)=(\d)", definition)
    assert [progress(state=int(n)).state.upper() for _, n in states] == [s for s, _ in states]


def test_the_share_is_of_the_nearest_limit():
    assert progress().share == 0.25
    timed = progress(budget_seconds=7200.0, elapsed_seconds=5400.0)
    assert (timed.share, timed.line) == (0.75, "Running: 25 of 100 scenarios, 1:30:00 of 2:00:00")


def test_the_board_tells_the_scenario_the_time_the_progress_and_the_totals(written):
    impact = SimpleNamespace(speed=14.62)
    crash = SimpleNamespace(kind="collision", step=49, vehicles=(1, 8), impact=impact)
    board_image(
        progress({"speeding": 1200, "collision": 2}),
        {"collision": 3},
        (),
        Moment(7, 53, "paused", [crash]),
    )
    assert [line for line in written if line][:7] == [
        "Mine on town.xml",
        "Running: 25 of 100 scenarios, 01:15",
        "Findings: 1,203, of which 3 distinct",
        "3 collision",
        "1,200 speeding",
        "Scenario 7 at 5.3 s, paused",
        "4.9 s: collision, av1 and av8, at a relative 14.6 m/s",
    ]


def test_with_no_campaign_the_totals_are_the_monitors(written):
    board_image(None, {"red_light": 2, "speeding": 0}, ["off_road", "deadlock"], None)
    assert list(written)[1:] == [
        "Checks that are not judged: 2",
        "off road, deadlock",
        "Findings: 2",
        "2 red light",
        "No scenario has been played yet",
    ]


def test_long_text_and_many_kinds_stay_on_the_board(written):
    kinds = {f"{'W' * 40}{i}": 1 for i in range(9)}
    board_image(progress(kinds, planner="M" * 9000, failure="two\nlines " * 50), {}, (), None)
    assert max(written.values()) < WIDTH
    assert "4 other" in written
    assert not any("\n" in line for line in written)
