"""What the page says, which cases it shows, and how it is worked."""

import weakref
from collections import Counter

import pytest
from PIL import Image

from evita_ros.metamorphic.report.page import write_report
from evita_ros.metamorphic.report.pairs import FOLLOW_UP_COLOUR, SOURCE_COLOUR
from evita_ros.metamorphic.report.selection import MOST_CASES, choose_cases
from evita_ros.metamorphic.results import NoiseFloor, Omission
from evita_ros.metamorphic.samples import Output
from metamorphic.report_cases import case, check, summary_of
from report.conftest import browser, visit  # noqa: F401 - fixtures

PICTURES = ("source.jpg", "follow-up.jpg")
PASSED, UNSURE = case(check("passed", 0.0)), case(check("inconclusive"))
BROKEN = Omission(source="broken.jpg", kind="unreadable", reason="it is no picture")
HOSTILE = "</script><!--<script>\"'><u id=made>{{7*7}}&amp;"
MIXED = [
    case(check("passed", 0.01), source="fine.jpg", pictures=PICTURES),
    case(
        check(distance=0.03, noise=0.001),
        check("passed", 0, "detections", tolerance=0, unit=""),
        source="drive.mp4",
        frame=12,
        transformation="thick",
        parameters={"visibility": 80.0},
        before=Output(uncertainty=0.1),
        after=Output(uncertainty=0.25),
        follow_up="follow-ups/a #1/0.png",
        pictures=PICTURES,
    ),
    case(check("inconclusive"), source="dark.jpg", turned_uncertain=True, pictures=PICTURES),
    case(check(distance=None), source="lost.jpg", pictures=PICTURES),
]


@pytest.fixture
def show(visit, tmp_path):  # noqa: F811
    for name, width in zip(PICTURES, (640, 630), strict=True):
        Image.new("RGB", (width, 360)).save(tmp_path / name)

    def show(cases, omissions=(), width=1280, **fields):
        path = tmp_path / "report.html"
        write_report(path, summary_of(cases, **fields), iter(cases), iter(omissions))
        return visit(path, width=width)

    return show


def sources(page):
    titles = page.locator(".case:visible h3").all_text_contents()
    return [title.partition(" on ")[2] for title in titles]


@pytest.mark.parametrize(
    ("cases", "omissions", "state", "tone", "headline"),
    [
        ([PASSED, PASSED, UNSURE], [], "finished", "passed", "No violation in 3 cases"),
        ([PASSED, case()], [BROKEN], "stopped", "failed", "1 violation in 2 cases"),
        ([], [], "finished", "unsure", "Nothing was tested"),
        ([UNSURE], [], "finished", "unsure", "No case was conclusive"),
        ([PASSED, UNSURE], [], "finished", "unsure", "but 1 inconclusive"),
        ([PASSED], [], "stopped", "unsure", "but the run is incomplete"),
        ([PASSED], [BROKEN], "finished", "unsure", "but the run is incomplete"),
    ],
)
def test_only_a_whole_run_that_held_reads_as_a_pass(
    tmp_path, cases, omissions, state, tone, headline
):
    write_report(tmp_path / "report.html", summary_of(cases, state=state), cases, omissions)
    text = (tmp_path / "report.html").read_text("utf-8")
    assert f'class="verdict {tone}"' in text
    assert f"{headline}</h1>" in text


def test_a_case_has_all_that_is_needed_to_judge_it(show, tmp_path):
    floor = NoiseFloor(frames=4, over_tolerance=1, largest=0.025, unit="%")
    page = show(MIXED, [BROKEN], noise_floor={"path": floor}, rejections={"a lane moved": 3})

    assert sources(page) == ["lost.jpg", "drive.mp4, frame 12", "dark.jpg", "fine.jpg"]
    card = page.locator("#case-2")
    for fact in ("visibility 80 m", "uncertainty 0.10", "uncertainty 0.25", "seed 7"):
        assert fact in card.inner_text()
    assert card.locator(".is-violation .figure").all_text_contents() == ["3 %", "2 %", "0.1 %"]
    assert card.locator("img").evaluate_all("all => all.map(i => i.naturalWidth)") == [640, 630]
    saved = card.locator(".aside a").last.evaluate("link => link.href")
    assert saved == (tmp_path / MIXED[1].follow_up).as_uri()
    for side, colour in (("source", SOURCE_COLOUR), ("follow-up", FOLLOW_UP_COLOUR)):
        key = page.locator(f".key .of-{side}")
        assert key.evaluate("key => getComputedStyle(key).backgroundColor") == f"rgb{colour}"
    assert page.inner_text("#noise tbody").split("\t")[1:] == ["2.5 %", "1 of 4 inputs"]
    assert "3\ta lane moved" in page.inner_text("#rejections")
    assert "broken.jpg" in page.inner_text("#unreadable")


def test_filters(show):
    page = show(MIXED)
    page.click("#by-transformation >> text=thick")
    assert sources(page) == ["drive.mp4, frame 12"]
    page.click(".notice a")
    assert sources(page) == ["dark.jpg"]
    page.select_option("[name=verdict]", "violation")
    assert page.inner_text("output") == "2 of 4 shown"
    page.select_option("[name=relation]", "detections")
    assert sources(page) == []
    assert page.is_visible("#no-match")
    page.click(".lead a")
    assert len(sources(page)) == 4


def test_the_keyboard_enlarges_flips_and_moves_on(show):
    page = show(MIXED)
    page.locator("#case-1 .picture").first.press("Enter")
    assert page.get_attribute("dialog[open] img", "alt").startswith("The source")
    page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowDown")
    assert "drive.mp4" in page.inner_text("dialog h3")
    follow_up = page.locator("#case-2 img").last
    assert page.get_attribute("dialog img", "src") == follow_up.get_attribute("src")
    page.keyboard.press("Escape")
    page.wait_for_selector("#case-2 figure:last-child .picture:focus")


def test_users_text_stays_text_and_fits_a_phone(show):
    long = HOSTILE + "w" * 5000
    odd = case(
        check(relation=HOSTILE, detail=long),
        source=long,
        transformation=HOSTILE,
        kind="diffusion",
        parameters={"prompt": long},
        follow_up=HOSTILE,
        pictures=(HOSTILE, PICTURES[1]),
    )
    omission = Omission(source=long, kind="error", reason=long, transformation=HOSTILE)
    texts = {"input": long, "subject": long, "suite": long, "warnings": [long]}
    page = show([odd, *MIXED], [omission], width=360, rejections={long: 1}, **texts)

    page.select_option("[name=transformation]", HOSTILE)
    for part in ("h3", ".chips", ".detail", ".absent", ".aside"):
        assert HOSTILE in page.inner_text(f".case:visible {part}"), part
    for part in (".subject", ".warning", "#error", "#rejections", "#settings"):
        assert HOSTILE in page.inner_text(part), part
    assert page.locator("u, #made").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_planners_case_has_its_pictures_and_no_key_to_outputs(tmp_path):
    for name in PICTURES:
        Image.new("RGB", (8, 8)).save(tmp_path / name)
    moved = {"kind": "move_map", "parameters": {"distance": 250.0}, "pictures": PICTURES}
    cases = [case(check(relation="trajectory", unit="m"), sensor="planner", **moved)]
    write_report(tmp_path / "report.html", summary_of(cases), cases, [])
    text = (tmp_path / "report.html").read_text("utf-8")
    assert text.count("data:image/jpeg") == 2
    assert "distance <b>250 m" in text
    assert 'class="stroke' not in text


def test_the_page_says_what_it_leaves_out(tmp_path):
    cases = [case(frame=frame) for frame in range(300)] + [PASSED] * 30 + [UNSURE]
    omissions = [BROKEN.model_copy(update={"source": f"{n}.jpg"}) for n in range(130)]
    write_report(tmp_path / "report.html", summary_of(cases), iter(cases), iter(omissions))
    text = " ".join((tmp_path / "report.html").read_text("utf-8").split())
    assert text.count("<article") == MOST_CASES
    assert "shows 200 of 331 cases" in text
    assert "leaves out 126 violations and 5 passed cases. All are in" in text
    assert "30 more are in <code>omissions.jsonl" in text


def test_a_long_video_crowds_out_nothing_and_is_not_kept():
    alive = weakref.WeakValueDictionary()

    def stream():
        yield case(check(distance=0.021), source="first.jpg")
        for frame in range(5000):
            distance = 9 if frame == 1234 else 1 - frame / 10_000
            made = case(check(distance=distance), source="video", frame=frame)
            yield alive.setdefault(frame, made)
        assert len(alive) <= 3 * MOST_CASES
        yield case(check(distance=0.021), source="video", transformation="rain")
        yield from (PASSED, UNSURE)

    shown, counts = choose_cases(stream())
    assert counts == {"violation": 5002, "passed": 1, "inconclusive": 1}
    assert Counter((one.source, one.transformation, one.verdict) for one in shown) == {
        ("video", "fog", "violation"): MOST_CASES - 4,
        ("video", "rain", "violation"): 1,
        ("first.jpg", "fog", "violation"): 1,
        ("a.jpg", "fog", "inconclusive"): 1,
        ("a.jpg", "fog", "passed"): 1,
    }
    assert shown[0].frame == 1234
    assert max(one.frame or 0 for one in shown) > 4000
