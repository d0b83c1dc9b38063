"""One walk through the report in a second browser."""

import pytest

from evita_ros.report import write_report
from report.conftest import program
from report.firefox import firefox_tab
from report.folders import FIRST, SECOND
from report.test_player import PARTY_PIXELS


@pytest.mark.slow
def test_firefox_draws_plays_and_follows_links(two_groups, tmp_path):
    address = write_report(two_groups).as_uri()
    with firefox_tab(program("firefox-esr", "firefox"), tmp_path / "profile") as tab:
        tab.open(f"{address}#{SECOND}")
        assert tab.text_of(f"[id='{SECOND}'] .clock") == "9.9 s"
        assert len(tab.evaluate(f"({PARTY_PIXELS})(document.querySelector('.scene'))")) > 100
        tab.click(".play")
        assert tab.text_of(".player.playing .clock") != "9.9 s"

        tab.click("#interactions .heat a")
        assert tab.text_of("#finder[open] h3") == "3 scenarios with an interaction in this cell"
        tab.click("#finder li:last-child a")
        assert tab.text_of("#finder .command code").startswith("evita export . --scenario 3")
        tab.click("#finder li a")
        assert tab.text_of(f"[id='{FIRST}'] [data-run='1'] .clock") == "9.9 s"

        size = {"width": 360, "height": 800}
        tab.send("browsingContext.setViewport", context=tab.context, viewport=size)
        assert tab.evaluate("document.documentElement.scrollWidth") <= 360
        assert tab.complaints == []
