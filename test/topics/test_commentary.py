from dataclasses import replace

from evita_ros.topics.assembler import Assembler
from evita_ros.topics.commentary import MOST_AT_ONCE, PERIOD, Commentary
from evita_ros.topics.judge import Judge
from evita_ros.topics.typestore import new_message
from support import make_trace
from telling import pile_up, told


def judged(*traces):
    assembler, judge = Assembler(), Judge(new_message, print, {})
    events = [event for post in told(*traces) for event in assembler.add(post.name, post.message)]
    return [post for event in events for post in judge.take(event)]


def said(posts, error=""):
    lines = []
    commentary = Commentary(lines.append)
    for post in posts:
        commentary.take(post, 0.0, error)
    commentary.finish()
    return lines


def test_each_finding_and_each_verdict_has_a_line():
    posts = judged(pile_up())
    verdict = posts[-1].message
    *findings, line, total = said(posts)
    assert len(findings) == verdict.findings
    assert any("collision, vehicles 1, 2: " in each for each in findings)
    counts = f"interactions {verdict.interactions}, findings {verdict.findings}"
    assert line.startswith(f"Scenario 1: steps 31, {counts}; not judged: off_road")
    assert total == f"Judged in all: scenarios 1, {counts}"


def test_a_scenario_with_nothing_to_judge_does_not_look_clean():
    empty = make_trace(*(replace(frame, vehicles={}, plans={}) for frame in pile_up().frames))
    assert said(judged(empty)) == [
        "Scenario 1: NOTHING WAS JUDGED: no vehicle to judge",
        "No scenario was judged to its end",
    ]


def test_a_scenario_that_failed_is_named_and_not_counted():
    *_, line, total = said(judged(pile_up()), "lost")
    assert line.endswith("; ended in an error: lost")
    assert total == "No scenario was judged to its end"


def test_a_flood_is_rationed_and_still_counted():
    lines, verdict = [], judged(pile_up())[-1]
    commentary = Commentary(lines.append)
    for now in [0.0] * (MOST_AT_ONCE + 7) + [PERIOD] * 3:
        commentary.take(verdict, now)
    commentary.finish()
    assert len(lines) == MOST_AT_ONCE + 2
    assert lines[-2].endswith("left out before this: 7)")
    assert f"scenarios {MOST_AT_ONCE + 10}," in lines[-1]
