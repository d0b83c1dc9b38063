import re

import evita_ros
from evita_ros import Settings, Summary
from evita_ros.maps.reading import bundled_maps
from evita_ros.results.store import open_store
from evita_ros.run.single import simulate
from evita_ros.share import share_folder


def section(page, start, end="\0"):
    text = (share_folder() / "docs" / page).read_text(encoding="utf-8")
    return text.split(start, 1)[1].split(end)[0]


def first_column(table):
    return re.findall(r"`(\w+)", " ".join(re.findall(r"(?m)^\| (.*?) \|", table)))


def shown(value):
    return (
        "none" if value in (None, {}) else f"{value:g}" if isinstance(value, float) else str(value)
    )


def test_the_manual_lists_exactly_the_settings_and_their_defaults():
    rows = re.findall(r"(?m)^\| `(\w+)` \| `?(.*?)`? \|", section("settings.md", "# Settings"))
    assert sorted(rows) == sorted((name, shown(value)) for name, value in Settings())


def test_the_manual_lists_exactly_the_fields_of_a_summary():
    listed = first_column(section("campaigns.md", "## The summary", "\n## "))
    assert sorted(listed) == sorted(Summary.model_fields)


def test_the_manual_lists_exactly_the_bundled_maps():
    listed = first_column(section("maps.md", "## Bundled maps", "\n## "))
    assert sorted(listed) == sorted(bundled_maps())


def test_the_manual_lists_exactly_the_public_names():
    assert sorted(first_column(section("campaigns.md", "## Python"))) == sorted(evita_ros.__all__)


def test_the_manual_shows_the_example_planner_whole():
    example = (share_folder() / "examples" / "idm_planner.py").read_text(encoding="utf-8")
    assert section("own-planner.md", "## The example").split("```")[1] == f"python\n{example}"


def test_the_manuals_python_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(section("campaigns.md", "```python", "```"), {"__name__": "__main__"})
    with open_store(tmp_path / "first") as store:
        assert (store.summary.state, store.summary.errors) == ("finished", 0)


def test_the_manuals_town_scenario_is_a_fair_one_with_a_pedestrian(tmp_path):
    page = section("scenarios.md", "### Lights and pedestrians")
    (tmp_path / "a.yaml").write_text(page.split("```yaml")[1].split("```")[0])
    run, summary = simulate(tmp_path / "a.yaml", {}, None)
    assert summary.valid_scenarios == 1
    assert any(frame.others for frame in run.trace.frames)


def test_the_manuals_scenario_is_a_fair_one(tmp_path):
    (tmp_path / "a.yaml").write_text(section("scenarios.md", "```yaml", "```"))
    _, summary = simulate(tmp_path / "a.yaml", {}, None)
    assert (summary.valid_scenarios, summary.total_vehicles) == (1, 2)
