"""The two players of `evita diff`, in headless Chromium."""

from pathlib import Path

import pytest

from triage.commanding import stored


@pytest.mark.slow
def test_the_old_and_the_new_run_keep_one_time(evita, visit):
    stored(evita)
    assert evita("diff run --planner parker --workers 1").status == 1
    page = visit(Path("run/diff.html").absolute(), "#scenario-1")
    clocks, (old, new) = page.locator(".clock"), page.locator(".side").all()
    assert old.bounding_box()["y"] == new.bounding_box()["y"]
    assert len(set(clocks.all_inner_texts())) == 1
    new.locator("input").fill("30")
    assert clocks.all_inner_texts() == ["3.0 s", "3.0 s"]
    old.get_by_label("Play", exact=True).click()
    page.wait_for_function("() => document.querySelectorAll('.clock')[1].textContent != '3.0 s'")
    new.get_by_text("To the mark").click()
    assert (page.locator(".playing").count(), len(set(clocks.all_inner_texts()))) == (0, 1)
    page.locator(".pair > summary").click()
    page.wait_for_selector(".player", state="detached")
