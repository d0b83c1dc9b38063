from comparison.made_up import comparison
from evita_ros.comparison.races import Race, races_of
from evita_ros.comparison.wording import race_cell


def races(**finds):
    made = comparison("classes_after", {"map": finds})
    made.settings = {"planned_steps": 1000}
    return races_of(made).get("unique_collisions", {}).get("map", {})


def test_the_share_is_the_median_runs_steps_to_the_best_rivals_median_count():
    found = races(
        ours=[[50, 100, 900], [100, 250, 300], [400]],
        good=[[500, 800], [100], [200, 600, 700]],
        poor=[[], [900], []],
    )
    assert found["ours"] == Race(rival="good", target=2, share=0.25, rival_share=0.8)
    assert found["good"] == Race(rival="ours", target=3, share=None, rival_share=0.9)
    assert [race_cell(found[one]) for one in ("ours", "good")] == [
        "25% (good: 2 at 80%)",
        "never (ours: 3 at 90%)",
    ]


def test_steps_that_the_rival_never_spent_are_no_part_of_its_budget():
    made = comparison("classes_after", {"map": {"ours": [[50]], "good": [[100]]}})
    made.settings = {"planned_steps": 1000}
    for series in made.series:
        series.runs = [run.model_copy(update={"planned_steps": 200}) for run in series.runs]
    assert races_of(made)["unique_collisions"]["map"]["ours"].share == 0.25


def test_there_is_no_race_against_nothing_or_for_runs_that_kept_no_steps():
    assert list(races(ours=[[10]], poor=[[]])) == ["poor"]
    assert races(ours=[None], other=[None]) == {}
