import io
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageSequence

from evita_ros.pictures.animation import run_gif
from evita_ros.pictures.run_picture import draw_run
from evita_ros.run.single import Run

ALARM, GREEN, YELLOW = (0xE5, 0x20, 0x2A), (0x00, 0xA8, 0x3A), (0xFF, 0xC0, 0x00)


@pytest.fixture
def run(store, record, trace):
    return Run(road=store.road, scenario=record.scenario, trace=trace, outcome=record.outcome)


def scenes(content):
    """Without the caption and the speeds."""
    frames = ImageSequence.Iterator(Image.open(io.BytesIO(content)))
    return [np.asarray(frame.convert("RGB"), int)[70:-35] for frame in frames]


def shows(scene, colour):
    return bool((abs(scene - colour).max(axis=2) < 6).sum() > 30)


@pytest.mark.slow
def test_it_leads_up_to_the_failure_marks_it_and_changes_the_lights(run):
    (crash,) = (found for found in run.outcome.findings if found.impact)
    content = run_gif(run, crash, "town")
    shown = scenes(content)
    assert [shows(scene, ALARM) for scene in shown] == [False] * crash.step + [True] * 16
    assert [shows(scene, GREEN) for scene in shown[38:42]] == [True, True, False, False]
    assert [shows(scene, YELLOW) for scene in shown[38:42]] == [False, False, True, True]
    assert len(content) < 400_000


def test_a_long_standstill_plays_faster_and_keeps_the_step_of_its_finding(run, monkeypatch):
    monkeypatch.setattr("evita_ros.pictures.animation._MOST_FRAMES", 10)
    crash = next(found for found in run.outcome.findings if found.impact)
    shown = scenes(run_gif(run, replace(crash, step=len(run.trace.frames) - 1), "town"))
    assert 8 <= len(shown) <= 10
    assert [shows(scene, ALARM) for scene in shown[-2:]] == [False, True]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("text", [r"$\frac{$ 東\x00" + "\udcff\n" + "w" * 500, None])
def test_a_run_of_one_step_is_drawn_whatever_its_message(run, text):
    failure = text and replace(run.outcome.findings[0], step=0, kind=text, detail=text)
    run = replace(run, trace=replace(run.trace, frames=run.trace.frames[:1]))
    content = run_gif(run, failure, text or "")
    assert [shows(scene, ALARM) for scene in scenes(content)] == [bool(text)]
    assert run_gif(run, failure, text or "") == content


@pytest.mark.slow
def test_a_picture_shows_the_most_severe_finding_and_not_the_first(run, tmp_path):
    assert not run.outcome.findings[0].impact
    draw_run(run, "town", tmp_path / "run.svg")
    text = (tmp_path / "run.svg").read_text()
    assert "collision of" in text
    assert "speed, m/s" in text
