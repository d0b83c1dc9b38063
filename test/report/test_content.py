"""What the page says of each sort of folder."""

import contextlib
from dataclasses import replace

import pytest
from lxml import html

from apollo.builders import chassis, write_record
from evita_ros.core.needs import Lack, Need
from evita_ros.core.outcome import Outcome
from evita_ros.logs.batch import analyse_logs
from evita_ros.logs.settings import LogSettings
from evita_ros.report import cards, write_report
from evita_ros.report import page as report
from evita_ros.results.record import Origin
from evita_ros.results.store import open_store
from evita_ros.results.trace_arrays import pack_trace
from evita_ros.triage.evidence import keep_test
from evita_ros.triage.groups import groups_of
from evita_ros.triage.scripted import ScriptedTest
from logs.recording import MANUAL, crashing, times
from report.folders import FIRST, SECOND, crash, record_of, stored
from support import make_outcome


def read(folder, **options):
    return html.fromstring(write_report(folder, **options).read_text("utf-8"))


def texts(page, path):
    return [" ".join(element.text_content().split()) for element in page.xpath(path)]


def badges(page):
    return [texts(link, ".//*[contains(@class, 'badge')]") for link in page.xpath("//nav//li")]


def test_the_verdict_counts_and_the_simplest_member_is_explained(two_groups):
    page = read(two_groups)
    assert texts(page, "//h1") == ["1 cause of failure"]
    assert texts(page, "//p[@class='lead']")[0].startswith("3 of 3 scenarios failed, in 2 groups.")
    members = texts(page, f"//*[@id='{FIRST}']//tbody//td")
    assert members == ["1", "2", "9.9 s", "watch", "3", "3", "9.9 s", "watch"]
    assert "Vehicle 1 is responsible" in texts(page, "//p[@class='ruling']")[0]
    assert f"evita shrink . 2 --signature {SECOND}" in texts(page, f"//*[@id='{SECOND}']//code")
    assert (
        "The last new group came after 2 of 3 scenarios." in texts(page, "//*[@id='coverage']")[0]
    )


@pytest.mark.parametrize(
    ("runs", "state", "headline", "warning"),
    [
        ([make_outcome()], "finished", "No failure found", None),
        ([make_outcome()], "stopped", "No failure found, but not all was judged", "was stopped"),
        ([Outcome(error="no bridge")], "finished", "Nothing was judged", "Scenario 1: no bridge"),
    ],
)
def test_with_no_finding_it_says_how_far_to_trust_that(
    visit, tmp_path, runs, state, headline, warning
):
    page = visit(write_report(stored(tmp_path / "night", runs, state=state)))
    assert page.inner_text("h1") == headline
    assert page.locator(".warning", has_text=warning).count() == bool(warning)
    targets = [link.get_attribute("href") for link in page.locator(".bar a").all()]
    assert all(page.locator(target).count() == 1 for target in targets)


def test_a_check_that_some_scenarios_lacked_is_named_with_their_number(tmp_path):
    runs = [make_outcome(), make_outcome(not_judged={"red_light": Lack(Need.LIGHT_COLOURS)})]
    assert texts(read(stored(tmp_path / "night", runs)), "//*[@class='run-on']") == [
        "Red light: no light's colour is known (in 1 of 2 scenarios)"
    ]


def test_new_shrunk_emergent_and_later_groups_are_marked(tmp_path):
    runs = [crash(bystanders=1), crash(place="road-2"), crash(manoeuvres=("straight", "wreck"))]
    folder = stored(tmp_path / "night", runs)
    assert badges(read(folder)) == [[], [], ["later impact"]]
    with open_store(folder) as store:
        first, second, later = groups_of(store)
        outcome, trace = crash()
        origin = Origin(scenario=1, signature=first.signature)
        shrunk = store.add_shrunk(record_of(0, outcome, origin=origin), pack_trace(trace))
        keep_test(store, second.first, ScriptedTest((1,), "emergent", "It vanishes."))

    page = read(folder, known={first.signature, later.signature})
    assert texts(page, "//h1") == ["1 cause of failure, 1 new group"]
    assert badges(page) == [["shrunk"], ["new", "emerges from interaction"], ["later impact"]]
    assert texts(page, f"//*[@id='{FIRST}']//tbody//td")[0] == f"{shrunk.id} shrunk from 1"
    assert texts(page, "//p[@class='lead']")[0].startswith("3 of 3 scenarios failed,")
    assert [card.get("id") for card in page.find_class("current")] == [SECOND]
    assert "It vanishes." in texts(page, f"//*[@id='{SECOND}']//p")
    assert texts(read(folder, known=()), "//h1") == ["1 cause of failure, 3 new groups"]


def test_a_group_with_no_stored_trace_still_has_its_commands(visit, tmp_path):
    page = visit(write_report(stored(tmp_path / "night", [crash()[0]])))
    assert "no run of this group is stored" in page.inner_text(".group .absent")
    assert page.inner_text(".group .command code >> nth=0") == "evita replay . 1"


def many_groups(folder, count):
    """All are collisions, but for the last."""
    outcome, trace = crash(steps=12)
    (finding,) = outcome.findings
    findings = [replace(finding, place=f"road-{k}", x=7.0 * k) for k in range(count)]
    findings[-1] = replace(findings[-1], kind="speeding", impact=None, vehicles=(1,))
    runs = [replace(outcome, findings=tuple(findings[k : k + 50])) for k in range(0, count, 50)]
    return stored(folder, [(run, trace) for run in runs])


@pytest.mark.slow
def test_the_size_holds_however_many_groups_there_are(visit, tmp_path):
    count = report.MOST_ROWS + 500
    path = write_report(many_groups(tmp_path / "night", count))
    assert path.stat().st_size < 15e6 - cards.PLAYER_BYTES
    page = visit(path, "#collision@road-5498:standing+straight")
    assert page.inner_text("#finder li b").startswith("Scenario 110, at 1.1 s")
    page.keyboard.press("Escape")
    assert cards.MOST_PLAYERS <= page.locator(".player-slot").count() <= 80
    assert page.locator("#failures [data-signature]").count() == report.MOST_ROWS
    assert "lists 5,000 of all 5,500" in page.inner_text("#failures > .aside")

    page.fill("#group-filter", "road-2345:")
    assert page.text_content(".matches") == "1 of 5000 groups. 1 of them in brief, below"
    page.fill("#group-filter", "speeding")
    assert page.is_visible("[id^=speeding] .player")


def test_players_stop_when_their_bytes_are_spent(two_groups, monkeypatch):
    monkeypatch.setattr(cards, "PLAYER_BYTES", 100)
    page = read(two_groups)
    assert len(page.find_class("player-slot")) == 1
    assert "no room" in texts(page, f"//*[@id='{SECOND}']/p")[0]


def test_a_record_with_no_map_has_a_file_and_a_time_in_place_of_commands(visit, evita, tmp_path):
    write_record(tmp_path / "drive.record", crashing())
    by_hand = [chassis(time, MANUAL) for time in times(0, 2)]
    write_record(tmp_path / "manual.record", [*crashing(), *by_hand])
    evita("analyze . --out out --workers 1")
    page = visit(write_report(tmp_path / "out"))
    assert page.inner_text(".subject") == "Recorded drives with no map"
    assert page.inner_text(".clock") == "1.1 s"
    assert page.inner_text(".group .command >> nth=0").split("\n")[:2] == [
        "1.1 s into the drive, at 2023-11-14T22:13:21.100Z",
        "drive.record",
    ]
    assert "2 stretches were left out" in page.inner_text(".run-on")
    by_hand = page.inner_text(".unjudged tr:has-text('by hand')")
    assert all(part in by_hand for part in ("manual.record", "0.0 to 2.", "2023-11-14T22:13:20"))
    assert "evita incident" not in page.inner_text("main"), "it needs a map"
    assert "evita replay" not in page.inner_text("main")
    assert "Pareto" not in page.inner_text("main")


@pytest.mark.slow
def test_a_real_campaign_and_its_bags_play_every_group(visit, evita, tmp_path):
    evita("campaign merge --config blind.yaml --scenarios 4 --workers 1 --out night")
    evita("export night --format bag --to bags")
    evita("analyze bags --out logs --workers 1")
    titles = []
    for folder in (tmp_path / "night", tmp_path / "logs"):
        page = visit(write_report(folder))
        for link in page.locator(".group-list a").all():
            link.click()
            assert page.is_visible(f"[id='{link.get_attribute('href')[1:]}'] .scene")
        assert page.locator("script[id^=road-]").count() == 1
        titles.append(page.locator(".group h3").all_text_contents())
        assert "a change of plan near a road user" in page.inner_text("#interactions .heading")
    assert titles[0] == titles[1] != []


def test_logs_of_one_name_are_told_apart_by_the_fewest_folders(tmp_path):
    for day in ("monday", "friday"):
        (tmp_path / "logs" / day).mkdir(parents=True)
        write_record(tmp_path / "logs" / day / "car.record", crashing())
    (tmp_path / "logs/friday/car.record").write_text("broken")
    analyse_logs([tmp_path / "logs"], None, LogSettings(), tmp_path / "out", workers=1)
    text = write_report(tmp_path / "out").read_text()
    assert "<code>monday/car.record</code>" in text
    assert " friday/car.record" in text
    assert "logs/" not in text


@pytest.mark.slow
def test_real_apollo_runs_have_their_cause_and_what_was_not_judged(
    visit, evita, real_data, tmp_path
):
    runs, road = real_data / "apollo/runs", real_data / "apollo/maps/borregas_ave"
    evita(f"analyze {runs} --merge --map {road} --workers 1 --out out")
    page = visit(tmp_path / "out/report.html", width=375)
    assert page.inner_text(".lead").startswith("1 of 3 judged drives failed")
    assert page.inner_text(".tallies h3 >> nth=0") == "What caused them"
    rows = [" ".join(row.split()) for row in page.locator(".unjudged tbody tr").all_inner_texts()]
    assert len(rows) == 5
    assert rows[0].startswith(
        "false_motion/av1.record.00000 false_motion/av2.record.00000 the whole"
    )
    assert rows[4].startswith("left_turn_lockstep/av1.record.00000 15.7 to 25.6 s")
    assert page.evaluate("document.documentElement.scrollWidth") == 375

    page.click(".cause dd a >> nth=0")
    assert page.inner_text(".clock") == "10.0 s"
    page.get_by_label("Time", exact=True).fill("66")
    assert "Vehicle 2 replans for vehicle 1" in page.inner_text(".caption")
    line = page.inner_text(".group code:has-text('evita incident')")
    with contextlib.chdir(tmp_path / "out"):
        assert evita(line.removeprefix("evita ")).status == 0
