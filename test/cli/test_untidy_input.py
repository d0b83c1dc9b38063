"""Paths and names as people type them."""

import sys
from pathlib import Path

import pytest

from evita_ros.config.settings import load_settings
from evita_ros.errors import InputError
from evita_ros.files.home import expanded
from evita_ros.planners.loading import load_planner
from evita_ros.suites.reading import read_suite
from evita_ros.triage.baseline import LARGEST_FILE, known_signatures
from maps.samples import REAR_END

PLANNER = """\
# Für die Nacht
class Mine:
    def __init__(self, headway=None): self.headway = headway
    def reset(self, mission): ...
    def plan(self, observation): ...
"""


@pytest.fixture
def home(tmp_path, monkeypatch):
    (folder := tmp_path / "José's home").mkdir()
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setattr(sys, "path", list(sys.path))
    return folder


def planner(source, **options):
    (choice,) = load_settings(None, {"planner": source, "planner_options": options}).planners
    return load_planner(choice).new()


def test_a_tilde_that_no_shell_expanded_is_the_home_folder(evita, home):
    (home / "MY CRASH.YML").write_text(REAR_END, "utf-8-sig", newline="\r\n")
    evita('simulate "~/MY CRASH.YML" --out=~/night')
    assert (home / "night/campaign.sqlite").exists()
    assert not Path("~").exists()


def test_a_tilde_with_no_such_user_is_a_name(evita, home):
    assert expanded("~results/a") == Path("~results/a")
    evita("show ~results").assert_refused("~results: no such folder")


def test_a_suite_uses_another_from_the_home_folder(tmp_path, home):
    (home / "shared.suite").write_text("attempts 2")
    (tmp_path / "top.suite").write_text('use "~/shared.suite"')
    assert read_suite(tmp_path / "top.suite").attempts == 2


def test_a_scenario_names_its_map_from_the_home_folder(evita, home):
    Path("a.yaml").write_text(REAR_END.replace("highway", "~/road.xml"))
    (home / "road.xml").touch()
    evita("simulate a.yaml").assert_refused(str(home / "road.xml"), "empty")


def test_a_planner_saved_on_windows_loads(home):
    (home / "MINE.PY").write_text(PLANNER, "utf-8-sig", newline="\r\n")
    assert planner("~/MINE.PY:Mine", headway="2").headway == 2


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_a_planner_in_another_encoding_is_told_how_to_be_saved(home, encoding):
    (home / "mine.py").write_text(PLANNER, encoding)
    with pytest.raises(InputError, match=r"mine\.py .*UTF-8"):
        planner("~/mine.py:Mine")


def test_a_planners_option_may_look_like_a_date_but_not_be_misspelt(home):
    (home / "mine.py").write_text(PLANNER)
    assert planner("~/mine.py:Mine", headway="2024-13-45").headway == "2024-13-45"
    with pytest.raises(InputError, match=r"did you mean headway\?"):
        planner("~/mine.py:Mine", headwya="2")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("live budgte:=10m", "did you mean budget?"),
        ("live budget=10m", "did you mean budget:=10m?"),
        ("live --json montior", "did you mean monitor?"),
        ("compare merge --algorithm randon --out new", "did you mean random?"),
        ("simulate .", "is a folder; name a scenario's file"),
        pytest.param("show " + "n" * 300, "File name too long", id="long name"),
    ],
)
def test_a_slip_is_named_with_its_mend(evita, line, words):
    evita(line).assert_refused(words)


def test_a_misspelt_kind_of_failure_gets_the_right_one(evita, night):
    answer = evita("explain night --signature colision")
    answer.assert_refused("did you mean collision?")


def test_a_baseline_saved_on_windows_is_read_and_has_a_limit(tmp_path):
    path = tmp_path / "accepted.txt"
    path.write_text("collision:rear_end  # known\n\n", "utf-8-sig", newline="\r\n")
    assert known_signatures([path], None) == {"collision:rear_end"}
    with path.open("wb") as file:
        file.truncate(LARGEST_FILE + 1)
    with pytest.raises(InputError, match="is over 10 MB"):
        known_signatures([path], None)
