import pytest

from evita_ros import InputError, Settings
from evita_ros.config.settings import load_settings
from evita_ros.share import share_folder
from towns import town


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("90s", 90), ("10m", 600), ("1h30m", 5400), ("1.5 H", 5400), ("5min", 300), ("45", 45)],
)
def test_a_budget_is_a_time(text, seconds):
    assert load_settings(None, {"budget": text}).budget == seconds


@pytest.mark.parametrize("text", ["soon", "1:30", "0s", "-5", "inf", "1.2.3m", "10 miles"])
def test_any_other_budget_is_refused(text):
    with pytest.raises(InputError, match="budget is "):
        load_settings(None, {"budget": text})


def test_overrides_win_over_the_file_and_an_empty_value_is_no_limit(tmp_path):
    path = tmp_path / "night.yaml"
    path.write_text("seed: 1\nmax_vehicles: 3\nscenarios: 7\nbudget: null\n")
    assert load_settings(path, {}).scenario_limit == 7
    settings = load_settings(path, {"seed": "2", "scenarios": "", "budget": "1m"})
    assert settings == Settings(seed=2, max_vehicles=3, budget=60)
    assert (settings.scenario_limit, Settings().scenario_limit) == (None, 100)


AS_IN_THE_PAPER = {"algorithm": "evita", "near_miss_gap": 0, "excuse_unavoidable": False}


def test_the_papers_table_is_the_defaults_with_three_hours():
    assert load_settings(share_folder() / "config/paper.yaml", {}) == Settings(
        budget=3 * 3600, **AS_IN_THE_PAPER
    )


def test_its_urban_column_is_the_defaults_of_a_town_with_a_day_and_five_vehicles():
    paper = load_settings(share_folder() / "config/paper_urban.yaml", {}).for_search(town())
    assert paper == Settings(budget=24 * 3600, max_vehicles=5, **AS_IN_THE_PAPER).for_map(town())


@pytest.mark.parametrize(
    ("given", "speeds"),
    [({"max_speed": "0"}, (0, 0)), ({"max_speed": 8}, (5, 8)), ({"min_speed": "12"}, (12, 12))],
)
def test_the_default_start_speeds_follow_the_valid_range(given, speeds):
    settings = load_settings(None, given)
    assert (settings.min_start_speed, settings.max_start_speed) == speeds


def test_a_given_start_speed_does_not():
    with pytest.raises(InputError, match=r"max_start_speed \(9.0\) must not exceed max_speed"):
        load_settings(None, {"max_speed": 8, "max_start_speed": 9})
