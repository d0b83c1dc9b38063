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


@pytest.mark.parametrize(("maps", "needed"), [(1, 4), (2, 5), (4, 5), (5, 6), (10, 6)])
def test_too_few_repetitions_are_pointed_out(maps, needed):
    def said(size):
        samples = {"old": [0] * size, "new": [1] * size}
        return cautions(comparison("total_groups", {str(k): samples for k in range(maps)}))

    assert said(needed) == []
    assert f"too few: with under {needed}" in said(needed - 1)[0]


def test_a_search_with_fewer_runs_than_the_others_is_pointed_out():
    few, uneven = cautions(comparison("total_groups", MAPS | {"y": {"old": LOW, "new": [9]}}))
    assert "(1) are too few" in few
    assert "unequal numbers of runs on y," in uneven


def test_the_help_names_every_search(evita):
    option = evita("compare --help").out.partition("--algorithm NAME")[2].partition("--")[0]
    assert set(ALGORITHMS) <= set(re.findall(r"\w+", option))


def test_the_report_names_the_planner_and_the_winner(evita, visit):
    reported(evita, comparison("total_groups", MAPS))
    page = visit(Path("report.html").absolute(), width=400)
    assert page.inner_text("h1") == "new finds the most distinct failures on 1 of 2 maps"
    assert "the reference planner" in page.inner_text(".subject")
    assert page.locator("#total_groups .box").count() == 6
    assert page.text_content("#total_groups .box text:has(.good)") == "8▲"
    assert page.locator(".heat.small").count() == page.locator(".histogram").count() == 4
    assert page.evaluate("document.documentElement.scrollWidth") == 400


def test_names_stay_text_and_gaps_stay_gaps(evita, visit):
    maps = {HOSTILE: {HOSTILE: [1], "other": [None]}, "y": {HOSTILE: [2], "none": []}}
    fields = {"warnings": [HOSTILE], "findings_by_kind": {HOSTILE: 1}}
    reported(evita, comparison("total_collisions", maps, HOSTILE, **fields))
    page = visit(Path("report.html").absolute())
    for where in (".subject", ".warning", ".boxes thead", ".boxes tbody"):
        assert HOSTILE in page.locator(where).first.text_content(), where
    assert page.locator("u, #made").count() == 0
    assert page.locator("#total_collisions .box").count() == 3


def test_a_comparison_with_no_run_yet_is_reported(evita):
    reported(evita, comparison("total_groups", {"x": {"old": []}}))
    assert "No run has finished yet" in Path("report.html").read_text()


def test_a_box_has_quartiles_whiskers_and_outliers():
    assert box([1, 2, 3, 4, 10], top=10) == Box(10, 20, 30, 40, 40, [100])
    assert box([0], top=1) == Box(0, 0, 0, 0, 0, [])


def test_growth_is_the_median_count_after_each_scenario():
    made_up = comparison("groups_found_at", {"x": {"a": [[1, 1, 9], [2, 4], [4, 5, 6]]}})
    assert growth(made_up, "x")[1] == {"a": [0, 1, 1, 2, 2, 2, 2, 2, 3, 3]}


def test_with_a_budget_of_steps_growth_runs_over_all_of_it():
    made_up = comparison("groups_after", {"x": {"a": [[10, 500], [20, 990], [900]]}})
    made_up.settings["planned_steps"] = 1000
    assert growth(made_up, "x")[1] == {"a": [0] + 97 * [1] + [2, 2]}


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
