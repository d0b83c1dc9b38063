"""YAML as people write it, its limits, and the words for a mistake in it."""

import random

import pytest

from apollo_bridge.yaml_text import DEEPEST_NESTING, typed
from damaging import allocating_less_than, damaged
from evita_ros import InputError, Settings
from evita_ros.config.settings import load_settings
from evita_ros.files.yaml_text import LARGEST_FILE, read_yaml
from evita_ros.scenarios.yaml_file import read_yaml_scenario
from maps.samples import REAR_END

SETTINGS = """\
# Für die Nacht
budget: 1h30m
max_vehicles: 4
replan_measure: "largest"
planner: [a=reference, b=reference]
planner_options:
  a: &slow {sensing_range: 40.5, reaction_delay: 300ms}
  b: {<<: *slow, sensing_range: 60}
"""
VEHICLE = "{start: {lane: 2, s: 10}, speed: 5, goal: {lane: 22, s: 90}}"


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "côté nord.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(saved, encoding):
    settings = load_settings(saved(SETTINGS.replace("\n", "\r\n").encode(encoding)), {})
    assert (settings.budget, settings.max_vehicles) == (5400, 4)
    assert settings == load_settings(saved(SETTINGS), {})


def test_values_stay_as_typed_and_only_a_bare_null_is_none(saved):
    content = read_yaml(saved("a: 010\nb: 1:30\nc: no\nd: null\ne: ~\nf:\ng: 'null'"))
    assert list(content.values()) == ["010", "1:30", "no", None, None, None, "null"]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("010", 10),
        ("-.inf", -float("inf")),
        ("no", False),
        ("[1.5, '2', 1:30, [on, ~]]", [1.5, "2", "1:30", [True, None]]),
        *((text, text) for text in ("1:30", "1:30.5", "2024-13-45", "a: 1", "[1", "'3'", "")),
    ],
)
def test_an_option_is_a_number_a_truth_value_a_list_or_else_its_text(text, value):
    assert (typed(text), type(typed(text))) == (value, type(value))


def test_a_merged_mapping_gives_way_to_the_keys_beside_it(saved):
    options = read_yaml(saved(SETTINGS))["planner_options"]
    assert options["b"] == {"sensing_range": "60", "reaction_delay": "300ms"}


def test_a_file_of_comments_changes_nothing(saved):
    assert load_settings(saved("# seed: 3\n"), {}) == Settings()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (" \n", "the file is empty"),
        ("seed:3", "a space after the colon"),
        ("seed: 1\nseed: 2", "line 2: seed is given twice"),
        ("a:\n\tb: 1", "line 2: .* a tab: use spaces"),
        ("a: 1\nb:\N{NO-BREAK SPACE}2\nc: 3", "a no-break space"),
        ("a: 1\n---\nb: 2", "line 2: .* another document"),
        ("```yaml\nseed: 1\n```", "line 1: .* a code fence: remove"),
        ("[a]: 1", "expected a name before the colon"),
        (r'odd: "C:\0ne"', "use single quotes"),
        (r'odd: "\UFFFFFFFF"', "not valid YAML"),
        ("# Für".encode("cp1252") + b"\nseed: 1", "UTF-8; save it as that"),
        ("max_vehicels: 3", r"unknown key max_vehicels \(did you mean max_vehicles\?\)"),
        ("SEED: 3", r"did you mean seed\?"),
        ("xyzzy: 3", "unknown key xyzzy$"),
        ("algorithm: randon", r"did you mean random\?"),
        ("planner: refrence", r"did you mean reference\?"),
        ("planner: mine.py", "as in mine.py:MyClass"),
        ("replan_measure: largets", r"did you mean largest\?"),
        ("max_speed: 12,5", "write a decimal point"),
        ("{max_speed: 12,5}", "write a decimal point"),
        ("scenarios: 10 000", "a whole number; .* nothing between the thousands"),
        ("max_speed: 50 km/h", "leave out the unit"),
    ],
)
def test_a_mistake_is_named_with_its_fix(saved, content, message):
    with pytest.raises(InputError, match=f"côté nord.yaml.*{message}"):
        load_settings(saved(content), {})


def test_a_misspelt_key_is_matched_against_those_of_its_own_level(saved):
    with pytest.raises(InputError, match=r"key vehicles\.1\.start\.lanes \(did you mean lane\?"):
        read_yaml_scenario(saved(REAR_END.replace("lane:", "lanes:", 1)))


def test_a_file_past_the_limit_is_refused_unread(saved):
    with (path := saved("")).open("wb") as file:
        file.truncate(50 * LARGEST_FILE)
    with allocating_less_than(2 * LARGEST_FILE), pytest.raises(InputError, match="limit of 4 MB"):
        read_yaml(path)


def nested(depth):
    return "a: " + "[" * depth + "]" * depth


@pytest.mark.parametrize(
    "text",
    [nested(DEEPEST_NESTING + 1), nested(2000), "a: &a [*a]", "a: &a {<<: *a}"],
    ids=range(4),
)
def test_nesting_has_a_limit(saved, text):
    assert read_yaml(saved(nested(DEEPEST_NESTING)))["a"]
    with pytest.raises(InputError, match=r"nested.*limit of 32"):
        read_yaml(saved(text))


@pytest.mark.parametrize("form", ["[{}]", "{{<<: [{}]}}"])
def test_aliases_of_aliases_are_refused(saved, form):
    lines = [f"a{n + 1}: &a{n + 1} " + form.format(f"*a{n}, " * 9) for n in range(6)]
    with pytest.raises(InputError, match=r"aliases.*limit of 100,000"):
        read_yaml(saved("\n".join(["a0: &a0 {b: c}", *lines])))


def test_a_long_text_may_not_be_repeated_either(saved):
    with pytest.raises(InputError, match="aliases repeat"):
        read_yaml(saved(f"a: &a {'x' * 2000}\nb: [{'*a, ' * 60}]"))


def test_a_scenario_may_repeat_a_vehicle_up_to_the_limit(saved):
    def with_vehicles(count):
        return saved(f"map: highway\nvehicles: [&car {VEHICLE}{', *car' * (count - 1)}]")

    assert len(read_yaml_scenario(with_vehicles(64)).scenario.avs) == 64
    with pytest.raises(InputError, match=r"vehicles has 65.* 64"):
        read_yaml_scenario(with_vehicles(65))


def test_pedestrians_have_a_limit(saved):
    with pytest.raises(InputError, match=r"pedestrians has 2,?001.* 2,?000"):
        read_yaml_scenario(saved(f"{REAR_END}pedestrians: [{'{crosswalk: 1}, ' * 2001}]"))


@pytest.mark.parametrize(
    ("text", "read"),
    [(SETTINGS, lambda path: load_settings(path, {})), (REAR_END, read_yaml_scenario)],
    ids=["settings", "scenario"],
)
def test_a_damaged_file_is_read_or_refused_in_one_line(saved, text, read):
    rng, refusals = random.Random(0), []
    for _ in range(500):
        path = saved(damaged(text.encode(), rng))
        try:
            read(path)
        except InputError as error:
            refusals.append(str(error))
    assert 100 < len(refusals) < 495
    assert [m for m in refusals if not (m.startswith(str(path)) and m.isprintable())] == []
