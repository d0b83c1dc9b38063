import re
from pathlib import Path

import pytest

from comparison.made_up import comparison, run
from evita_ros.comparison.metrics import METRICS
from evita_ros.comparison.record import write_comparison
from evita_ros.comparison.standings import results_of
from evita_ros.comparison.wording import cautions, headline
from evita_ros.report.comparison_charts import Box, box, growth
from evita_ros.search import ALGORITHMS
from evita_ros.share import share_folder
from report.test_safety import HOSTILE

LOW, HIGH = [1, 2, 3, 4, 5], [6, 7, 8, 9, 10]
MAPS = {"x": {"old": LOW, "new": HIGH}, "y": {"old": LOW, "new": LOW}}


def reported(evita, made_up):
    write_comparison(Path(), made_up)
    answer = evita("compare --out .")
    assert answer.status == 0, answer.err
    return answer


def test_the_table_has_medians_and_tests(evita):
    answer = reported(evita, comparison("total_groups", MAPS))
    lines = [" ".join(line.split()) for line in answer.out.splitlines()]
    medians = [line for line in lines if re.match(r"Distinct failures \d", line)]
    assert medians == [f"Distinct failures {its}" for its in ("3 - 8 +", "3 3", "3 5.5")]
    assert "x new old 2.67 1.00 0.008 0.016" in lines
    assert "new finds the most distinct failures on 1 of 2 maps." in lines
    assert answer.err == ""


def test_a_lead_that_only_the_mean_of_the_maps_shows_is_named(evita):
    maps = {name: {"old": [0, 0, 1, 2, 3], "new": HIGH} for name in "uvwxyz"}
    answer = reported(evita, comparison("total_groups", maps))
    assert "new finds the most distinct failures on average, but not clearly" in answer.out
    assert "too few: with under 6" in answer.err
    maps["z"]["newest"] = [99]  # it has no mean, and so was not beaten
    assert "No search clearly" in reported(evita, comparison("total_groups", maps)).out


def test_no_collision_is_said_once_and_at_a_glance(evita, visit):
    table = reported(evita, comparison("total_groups", MAPS)).out
    glance = visit(Path("report.html").absolute()).inner_text("#overview")
    assert table.count("collisions") == glance.count("collisions") == 1


def test_what_was_not_judged_is_not_zero(evita):
    table = reported(evita, comparison("total_groups", MAPS, speeding_violations=None)).out
    zero, unjudged = (
        re.search(rf"{label}: (.*?)\.", table)[1] for label in ("None in any run", "Not judged")
    )
    assert "stop sign violations" in zero
    assert ("speeding" in zero, "speeding" in unjudged) == (False, True)


def test_a_box_has_quartiles_whiskers_and_outliers():
    assert box([1, 2, 3, 4, 10], top=10) == Box(10, 20, 30, 40, 40, [100])
    assert box([0], top=1) == Box(0, 0, 0, 0, 0, [])


def test_growth_is_the_median_count_after_each_scenario():
    made_up = comparison("groups_found_at", {"x": {"a": [[1, 1, 9], [2, 4], [4, 5, 6]]}})
    assert growth(made_up, "x")[1] == {"a": [0, 1, 1, 2, 2, 2, 2, 2, 3, 3]}


def test_the_report_and_the_manual_have_every_metric(evita):
    names = {metric.name for metric in METRICS}
    counts = {metric.name: 1 for metric in METRICS if not metric.formula}
    reported(evita, comparison("errors", {"x": {"a": [0]}}, causes_after={"meets": 1}, **counts))
    assert names <= set(re.findall(r'id="(\w+)"', Path("report.html").read_text()))
    manual = (share_folder() / "docs/reference.md").read_text("utf-8")
    assert names <= set(re.findall(r"`(\w+)`", manual))


def test_a_search_does_not_win_by_running_fewer_scenarios():
    timed = comparison("total_groups", {"x": {"quick": [8] * 6, "slow": [4] * 6}})
    timed.series[1].runs[:] = [run(k, total_groups=4, executed_scenarios=2) for k in range(6)]
    assert headline(timed, results_of(timed)).startswith("quick finds the most")
    assert "unequal numbers of scenarios" in cautions(timed)[0]
