"""Whatever the report counts leads to its scenarios, and a link names its failure."""

import base64
import gzip
import json
import shlex
from dataclasses import replace

import pytest
from lxml import html

from evita_ros.report import cards, index, write_report
from evita_ros.report.anchors import anchor_of
from evita_ros.results.store import open_store
from evita_ros.triage.groups import groups_of
from report.folders import FIRST, SECOND, crash, stored
from support import make_interaction, make_outcome

ODD = "collision@road-it's $HOME:standing+straight"


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """Scenarios 1 and 2 can be watched; 5 passed, and the others have no stored run."""
    runs = [
        crash(steps=12),
        crash(steps=14, speed=14),
        crash(steps=16, place="road-2", origin=(300, 0))[0],
        crash(steps=18, place="road-it's $HOME")[0],
        make_outcome(make_interaction("L", step=33)),
        crash(steps=20, place="road-it's $HOME")[0],
    ]
    return write_report(stored(tmp_path_factory.mktemp("links") / "night", runs))


def listed(page, title):
    page.wait_for_selector(f"#finder[open] h3:has-text('{title}')")
    return [text.split(",")[0] for text in page.locator("#finder li b").all_inner_texts()]


def commands(page):
    return [shlex.split(line) for line in page.locator("#finder .command code").all_inner_texts()]


def index_of(path):
    (text,) = html.parse(path).xpath("//script[@type='application/gzip']/text()")
    return json.loads(gzip.decompress(base64.b64decode(text)))


def test_a_member_is_watched_or_gives_its_commands(visit, report):
    page = visit(report)
    assert page.inner_text(".clock") == "1.1 s"
    page.click(".current .runs .all")
    assert listed(page, "lane 1") == ["Scenario 1", "Scenario 2"]
    page.click("#finder li:has-text('watch') >> nth=1")
    page.wait_for_selector(".clock:text('1.3 s')")
    assert page.url.endswith(f"#{FIRST}/2/1.3s/1+2")
    assert page.inner_text(".group .command:visible code >> nth=0") == "evita replay . 2"

    page.click(".group-list a:has-text('$HOME')")
    page.click(".current .members a >> nth=1")
    listed(page, "Scenario 6, at 1.9 s")
    assert ["evita", "shrink", ".", "6", "--signature", ODD] in commands(page)
    page.keyboard.press("Escape")
    page.click(".current .members a >> nth=1")
    listed(page, "Scenario 6")


def test_cells_classes_and_marks_lead_to_their_scenarios(visit, report):
    page = visit(report)
    page.click("#interactions .heat a:text-is('1')")
    assert listed(page, "1 scenario with") == ["Scenario 5"]
    page.click("#finder li a")
    listed(page, "Scenario 5")
    assert "replans at 3.3 s" in page.inner_text("#finder")
    assert ["evita", "replay", ".", "5"] in commands(page)
    page.keyboard.press("Escape")

    page.click(".speeds a:text-is('1')")
    assert listed(page, "1 collision: 13.9") == ["Scenario 2"]
    page.get_by_label("Close").click()
    page.click(".car a")
    assert len(listed(page, "5 collisions: back")) == 5
    page.keyboard.press("Escape")

    canvas = page.locator("#places canvas")
    width, height = canvas.evaluate("one => [one.clientWidth, one.clientHeight]")
    span = 316 - 12  # m between the outermost marks, with a margin on each side
    x = width * (1 - (30 + 0.08 * span) / (60 + 1.16 * span))
    canvas.click(position={"x": x, "y": height / 2})
    assert listed(page, "1 finding at about x = 31") == ["Scenario 3"]


def test_every_link_leads_somewhere_and_a_false_one_says_so(visit, report):
    page = visit(report, "#group-2")
    listed(page, "Not in this report")
    lost = page.evaluate("""async () => {
        const finder = new Finder(document.getElementById("finder"));
        await finder.open("");
        const addresses = [...document.querySelectorAll("a")].map((a) => a.getAttribute("href"));
        return addresses.map((one) => one.slice(1))
            .filter((one) => !document.getElementById(one) && !finder.answer(one));
    }""")
    assert lost == []


def test_a_link_survives_further_scenarios_that_change_the_order(visit, tmp_path):
    early = html.parse(write_report(stored(tmp_path / "early", [crash(steps=12)])))
    (link,) = early.xpath("//*[@class='runs']/a[@id]/@href")
    more = [crash(steps=12), crash(steps=16, place="road-2", speed=14), crash(steps=11)]
    page = visit(write_report(stored(tmp_path / "resumed", more)), link)
    assert page.inner_text(".current .meta").startswith("Group 2")
    assert page.inner_text(".detail:visible b") == "Scenario 1, at 1.1\N{NO-BREAK SPACE}s."


def test_the_filter_takes_signatures_and_says_when_nothing_matches(visit, report):
    page = visit(report)
    for query, count in {SECOND: 1, f"{FIRST}, {SECOND}": 2, f"{FIRST} # known": 1, "": 3}.items():
        page.fill("#group-filter", query)
        assert page.locator(".group-list li:visible").count() == count, query
    page.fill("#group-filter", SECOND)
    assert page.get_attribute(".group:visible", "id") == SECOND
    page.fill("#group-filter", "red_light@road-1:straight")
    assert page.inner_text(".matches") == "No group matches “red_light@road-1:straight”."


def test_one_hard_crash_ranks_before_many_touches(tmp_path):
    touch, hard = crash(steps=12, speed=0.8)[0], crash(steps=12, place="road-2", speed=13.9)[0]
    folder = stored(tmp_path / "night", [touch, touch, touch, hard])
    with open_store(folder) as store:
        assert [group.signature for group in groups_of(store)] == [SECOND, FIRST]


def test_the_worst_member_is_the_first_to_get_a_further_player(tmp_path, monkeypatch):
    monkeypatch.setattr(cards, "MOST_FURTHER", 1)
    runs = [crash(steps=12), crash(steps=13), crash(steps=14, speed=14)]
    page = html.parse(write_report(stored(tmp_path / "night", runs)))
    assert [one.split("/")[1] for one in page.xpath("//*[@class='runs']/a/@id")] == ["1", "3"]


def test_a_full_index_keeps_small_groups_whole_and_names_no_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(index, "MOST_FINDINGS", 4)
    outcome = crash(steps=12, detail="See /home/ann/secret/planner.py")[0]
    other = replace(outcome, findings=(replace(outcome.findings[0], place="road-2"),))
    groups = index_of(write_report(stored(tmp_path / "night", [*[outcome] * 5, other])))["groups"]
    assert [(len(one["members"]), one["leftOut"]) for one in groups] == [(3, 2), (1, 0)]
    assert "Vehicle 1: See planner.py" in groups[0]["members"][0]


@pytest.mark.parametrize(
    ("detail", "prefix"),
    [("Crossed light 1.", "Vehicle 1: "), ("Cut off vehicle 12.", "Vehicle 1: "), ("Truck 1.", "")],
)
def test_a_finding_says_whose_it_is(tmp_path, detail, prefix):
    page = html.parse(write_report(stored(tmp_path / "night", [crash(steps=12, detail=detail)[0]])))
    assert page.xpath("//p[@class='detail']/text()") == [f" {prefix}{detail}"]


def test_long_names_that_differ_keep_their_own_anchors():
    assert anchor_of("a" * 300 + "1") != anchor_of("a" * 300 + "2")
