import sys
from pathlib import Path

import pytest

from evita_ros import InputError
from evita_ros.config.settings import load_settings
from evita_ros.planners.loading import load_planner

MINE = """\
from __future__ import annotations
from dataclasses import dataclass, field

class Bare:
    def reset(self, mission): ...
    def plan(self, observation): ...

@dataclass
class Typed(Bare):
    gap: float = 1.0
    label: str = ""
    weights: list[float] = field(default_factory=list)

class Untyped(Bare):
    def __init__(self, gap=2, eager=False, label="", **rest):
        vars(self).update(gap=gap, eager=eager, label=label, **rest)

class Picky(Bare):
    def __init__(self):
        raise OSError("no licence")

class Half:
    def plan(self, observation): ...
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("mine.py").write_text(MINE)


def made(planner, config=None, **options):
    overrides = {f"planner_options.{key}": value for key, value in options.items()}
    settings = load_settings(config, overrides | ({"planner": planner} if planner else {}))
    return [load_planner(choice).new() for choice in settings.planners]


def test_texts_become_what_the_constructor_asks_for():
    (typed,) = made("mine.py:Typed", gap="2", label="1.10", weights="[1, 2.5]")
    assert vars(typed) == {"gap": 2.0, "label": "1.10", "weights": [1.0, 2.5]}
    (untyped,) = made("mine.py:Untyped", gap="1.50", eager="yes", label="7", more="0.50", word="a")
    assert vars(untyped) == {"gap": 1.5, "eager": True, "label": "7", "more": 0.5, "word": "a"}


@pytest.mark.parametrize(
    ("text", "value"),
    [("010", 10), ("[010, -2]", [10, -2]), ("1:30", "1:30"), ("[&a [1], *a]", "[&a [1], *a]")],
)
def test_an_option_of_no_known_type_is_not_octal_nor_a_time_nor_expanded(text, value):
    assert made("mine.py:Untyped", more=text)[0].more == value


def test_a_file_of_settings_names_planners_beside_it_and_options_for_all_or_one(tmp_path):
    Path("team").mkdir()
    Path("team/theirs.py").write_text(MINE)
    Path("team/night.yaml").write_text(
        "planner: [theirs.py:Typed, bold=theirs.py:Typed]\n"
        "planner_options:\n  gap: 3\n  label: all\n  bold: {gap: 0.5}\n"
    )
    usual, bold = made(None, Path("team/night.yaml"), **{"Typed.label": "one"})
    assert [(usual.gap, usual.label), (bold.gap, bold.label)] == [(3.0, "one"), (0.5, "all")]


def test_a_package_in_the_working_folder_and_a_file_with_a_neighbour():
    Path("stack_of_mine").mkdir()
    Path("stack_of_mine/neighbour_of_mine.py").write_text(MINE)
    Path("stack_of_mine/random.py").write_text("from neighbour_of_mine import Typed")
    assert made("stack_of_mine.neighbour_of_mine:Typed")[0].gap == 1.0
    assert made("stack_of_mine/random.py:Typed")[0].gap == 1.0
    assert hasattr(sys.modules["random"], "shuffle")


def test_two_versions_of_a_planner_each_get_their_own_neighbour():
    for version, gap in {"old": 1.0, "new": 2.0}.items():
        Path(version).mkdir()
        Path(version, "gains_of_mine.py").write_text(f"GAP = {gap}")
        text = MINE.replace("float = 1.0", "float = GAP")
        Path(version, "p.py").write_text(
            text.replace("\n\n", "\nfrom gains_of_mine import GAP\n", 1)
        )
    assert [each.gap for each in made("a=old/p.py:Typed,b=new/p.py:Typed")] == [1.0, 2.0]


def test_no_two_vehicles_share_an_option():
    settings = load_settings(None, {"planner": "mine.py:Typed", "planner_options.weights": "[1]"})
    new = load_planner(settings.planners[0]).new
    new().weights.append(2)
    assert new().weights == [1]


@pytest.mark.parametrize(
    ("planner", "options", "words"),
    [
        ("mine.py", {}, "the choices are reference, frenetix, ros, apollo, package.module:Class"),
        ("yours.py:Typed", {}, "yours.py: No such file"),
        ("no_such.module:Typed", {}, "No module named 'no_such'"),
        ("mine.py:Tiped", {}, "no class Tiped; it has Bare, Typed, Untyped, Picky$"),
        ("mine.py:Half", {}, "has no method reset"),
        ("mine.py:Picky", {}, r"cannot be made: OSError: no licence \(mine.py, line 20\)"),
        ("mine.py:Typed", {"gaps": "1"}, "no option gaps; it has gap, label, weights, sensing"),
        ("mine.py:Typed", {"gap": "wide"}, "gap is 'wide'"),
        ("mine.py:Bare", {"gap": "1"}, "no option gap; it has sensing_range"),
        ("reference", {"reaction_delay": "-1"}, "reaction_delay is -1"),
        ("a=mine.py:Typed", {"A.gap": "1"}, "no planner is called A"),
        ("mine.py:Typed", {"weights": "1,2"}, r"a list is written \[1, 2\]"),
        ("reference,reference", {}, "two are called reference"),
    ],
)
def test_what_cannot_be_loaded_is_named(planner, options, words):
    with pytest.raises(InputError, match=words):
        made(planner, **options)


def test_a_script_that_is_its_own_planner_starts_no_second_campaign():
    Path("script.py").write_text("import evita_ros as e; e.run_campaign('merge', e.Settings())")
    with pytest.raises(InputError, match="__main__"):
        made("script.py:Mine")


def test_a_syntax_error_has_its_line():
    Path("torn.py").write_text("x = 1\ndef (")
    with pytest.raises(InputError, match=r"SyntaxError.*torn.py, line 2"):
        made("torn.py:Mine")
