import shutil
from pathlib import Path

import pytest

STUDY = Path(__file__).parents[1] / "stored/0.1.0-comparison"


@pytest.mark.slow
def test_a_phone_shows_the_winners_figures_without_scrolling_sideways(evita, visit, tmp_path):
    shutil.copytree(STUDY, tmp_path / "study")
    evita("compare --out study")
    page = visit(tmp_path / "study/report.html", width=360)
    winner = page.locator("#overview tr:has(a[href='#total_groups']) .ahead")
    assert page.inner_text("h1").startswith(winner.get_attribute("data-search"))
    box = winner.bounding_box()
    assert 0 < box["x"] < box["x"] + box["width"] < 360
