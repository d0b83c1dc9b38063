"""The report's moving parts, in headless Chromium."""

import math
from urllib.parse import quote

import pytest

from evita_ros.report import write_report
from report.folders import FIRST, SECOND, crash, stored

SCENE, TIMELINE, MAP = ".player .scene", ".timeline canvas", "#places canvas"
PARTY_PIXELS = """canvas => {
    const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
    copy.drawImage(canvas, 0, 0);
    const { data } = copy.getImageData(0, 0, canvas.width, canvas.height);
    const [red, green, blue] = colour("party-1").match(/\\d+/g).map(Number);
    const found = [];
    for (let k = 0; k < data.length; k += 4)
        if (data[k] === red && data[k + 1] === green && data[k + 2] === blue) found.push(k / 4);
    return found.join(" ");
}"""
LABELS = """zoom => {
    const { clip, view, time } = new Player(document.querySelector(".player-slot"));
    const [written, lines, plain] = [{}, [], [write, strokeLine]];
    write = (pen, text, x, y) => (written[text] = [x, y]);
    strokeLine = (pen, points) => lines.push(points);
    view.zoom = zoom;
    drawLabels(view.canvas.getContext("2d"), view, clip.users, clip.failure, time);
    [write, strokeLine] = plain;
    view.canvas.closest(".player").remove();
    const centres = clip.users.map((user) => [user.id, view.toScreen(user.placeNear(time))]);
    return [written, lines, Object.fromEntries(centres), view.scale];
}"""


@pytest.fixture
def page(visit, two_groups):
    return visit(write_report(two_groups))


def drawn(page, selector=SCENE):
    return hash(page.locator(selector).evaluate("canvas => canvas.toDataURL()"))


def seconds(page):
    return float(page.inner_text(".clock").removesuffix(" s"))


def struck_pixels(page):
    return [int(index) for index in page.locator(SCENE).evaluate(PARTY_PIXELS).split()]


def shown_groups(page):
    return [card.get_attribute("id") for card in page.locator(".group:visible").all()]


@pytest.mark.slow
def test_it_opens_on_the_failure_and_plays_what_led_to_it(page):
    assert seconds(page) == 9.9
    at_failure = drawn(page)
    page.select_option(".player select", "0.25")
    page.get_by_label("Play", exact=True).click()
    page.wait_for_function("() => /^[4-8]/.test(document.querySelector('.clock').textContent)")
    page.get_by_label("Pause").click()
    assert 4 <= seconds(page) < 9.9
    assert drawn(page) != at_failure

    page.select_option(".player select", "4")
    page.get_by_label("Play", exact=True).click()
    page.wait_for_selector(".player:not(.playing)")
    assert seconds(page) == 10.0
    page.get_by_text("To the failure").click()
    assert drawn(page) == at_failure


def test_it_scrubs_by_slider_by_timeline_and_by_key(page):
    before = drawn(page), drawn(page, TIMELINE)
    page.get_by_label("Time", exact=True).fill("50")
    assert seconds(page) == 5.0
    assert drawn(page) != before[0]
    assert drawn(page, TIMELINE) != before[1]
    assert page.inner_text(".caption").endswith("(nearness: vehicle 2)")

    page.locator(SCENE).press(",")
    assert seconds(page) == 4.9
    assert not page.is_visible(".caption")
    page.locator(TIMELINE).click(position={"x": 5, "y": 50})
    assert seconds(page) == 0.0


def test_it_zooms_pans_and_resets(page):
    whole, small = drawn(page), len(struck_pixels(page))
    page.locator(".player").get_by_label("Zoom in").click()
    assert len(struck_pixels(page)) > 1.5 * small > 0

    first = struck_pixels(page)[0]
    box = page.locator(SCENE).bounding_box()
    page.mouse.move(box["x"] + 200, box["y"] + 100)
    page.mouse.down()
    page.mouse.move(box["x"] + 260, box["y"] + 100)
    page.mouse.up()
    assert struck_pixels(page)[0] == first + 60

    page.keyboard.press("0")
    assert drawn(page) == whole


def test_utm_coordinates_are_drawn_as_sharply_as_small_ones(visit, tmp_path):
    origins = [(5_000.0, 5_000.0), (587_000.0, 4_141_000.0)]
    folders = [stored(tmp_path / str(at[0]), [crash(origin=at)]) for at in origins]
    near, far = (set(struck_pixels(visit(write_report(folder)))) for folder in folders)
    assert len(near & far) > 0.98 * len(near | far) > 0


def test_groups_are_reached_by_list_key_map_and_address(page, visit, two_groups):
    assert shown_groups(page) == [FIRST]
    page.click(f".group-list a[href='#{SECOND}']")
    assert shown_groups(page) == [SECOND]
    assert page.locator(f"[id='{SECOND}'] .player").count() == page.locator(".player").count() == 1
    page.keyboard.press("ArrowUp")
    assert shown_groups(page) == [FIRST]
    page.click(f".pins a[href='#{SECOND}']")
    page.wait_for_selector(f"[id='{SECOND}'] .player")
    assert shown_groups(visit(two_groups / "report.html", f"#{quote(SECOND)}")) == [SECOND]


def test_a_number_sits_on_its_own_car_or_is_tied_to_it(page):
    written, lines, centres, metre = page.evaluate(LABELS, 1)
    assert all(math.dist(written[one], centres[one]) < 0.6 * metre for one in "12")
    assert not lines

    written, lines, centres, _ = page.evaluate(LABELS, 0.1)
    for one, (start, end) in zip("12", lines, strict=True):
        assert start == centres[one]
        assert math.dist(end, written[one]) < 1


def test_a_command_is_copied(visit, two_groups):
    page = visit(write_report(two_groups), permissions=["clipboard-read", "clipboard-write"])
    page.get_by_label("Copy: Drive it again").first.click()
    page.wait_for_selector("button:text('Copied')")
    assert page.evaluate("navigator.clipboard.readText()") == "evita replay . 1"


def test_the_canvases_follow_the_theme(page):
    light = drawn(page), drawn(page, MAP)
    page.click("#theme")
    assert drawn(page) != light[0]
    assert drawn(page, MAP) != light[1]


def test_paper_gets_every_group_with_a_still(page):
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    assert page.locator(".group:visible .scene").count() == 2
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert page.locator(".scene").count() == 1


def test_a_phone_need_not_scroll_sideways(visit, tmp_path):
    folder = stored(tmp_path / "night", [crash(place="road-" + "long" * 40)])
    page = visit(write_report(folder), width=340)
    assert page.evaluate("document.documentElement.scrollWidth") == 340
