import math
import os

import pytest

from evita_ros.errors import InputError
from evita_ros.suites.odd import Odd
from evita_ros.suites.reading import (
    MAX_BYTES,
    MAX_FILES,
    MAX_NESTING,
    parse_suite,
    read_conditions,
    read_suite,
)
from evita_ros.suites.suite import Suite, Transformation
from evita_ros.suites.values import Span
from evita_ros.suites.vocabulary import RELATIONS, TRANSFORMATIONS

TEXT = """\
odd {  # where it is meant to work
    infrastructure {
        include drivable_area_type motorway, distributor_road
        include marking_wear up to 60 %
        exclude junction roundabout
    }
    environment {
        include visibility at least 50 m
        exclude rainfall at least 30 mm/h
    }
    constraints { include speed 0 km/h to 130 km/h; include vehicles 2 to 5 }
    time { include time_of_day day, twilight, night }
    connectivity { include positioning gnss }
}
source { visibility at least 2 km; rainfall 0 mm/h; time_of_day day }
transform fog { visibility 70 m to 300 m; draws 3 }
transform fog as thick_fog { visibility 50 m }
transform mirror
relation path { tolerance 7 % }
max_uncertainty 40 %
attempts 6
"""


def write(folder, **texts):
    for name, text in texts.items():
        (folder / f"{name}.suite").write_text(text, encoding="utf-8")
    return folder / f"{next(iter(texts))}.suite"


def only_transformation(text):
    (transformation,) = parse_suite(text, "s").transformations
    return transformation


def test_a_whole_suite():
    assert parse_suite(TEXT, "s") == Suite(
        Odd(
            {
                "drivable_area_type": frozenset({"motorway", "distributor_road"}),
                "marking_wear": (Span(0, 0.6),),
                "junction": frozenset({"none", "intersection"}),
                "visibility": (Span(50, math.inf),),
                "rainfall": (Span(0, math.nextafter(30, 0)),),
                "speed": (Span(0, 130 / 3.6),),
                "vehicles": (Span(2, 5),),
                "time_of_day": frozenset({"day", "twilight", "night"}),
                "positioning": frozenset({"gnss"}),
            }
        ),
        {"visibility": Span(2000), "rainfall": Span(0, 0), "time_of_day": frozenset({"day"})},
        (
            Transformation("fog", "fog", {"visibility": Span(70, 300)}, draws=3),
            Transformation("thick_fog", "fog", {"visibility": Span(50, 50)}),
            Transformation("mirror", "mirror"),
        ),
        {"path": {"tolerance": 0.07}},
        max_uncertainty=0.4,
        attempts=6,
    )


@pytest.mark.parametrize("text", ["odd", "odd {}", "odd\n{\n time\n}\nsource", "# nothing yet"])
def test_empty_blocks_change_nothing(text):
    assert parse_suite(text, "s") == Suite()


@pytest.mark.parametrize(
    "saved",
    [
        "\N{BYTE ORDER MARK}" + TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r"),
        TEXT.replace(" ", "\t"),
        TEXT.replace(" ", "\N{NO-BREAK SPACE}"),
        TEXT.replace("\n", " ;\n\n"),
        TEXT.replace(" {", "\n{").strip(),
    ],
    ids=["windows", "cr", "tabs", "no-break spaces", "semicolons", "braces on their own lines"],
)
def test_how_a_file_was_saved_changes_nothing(tmp_path, saved):
    (tmp_path / "s").write_bytes(saved.encode())
    assert read_suite(tmp_path / "s") == parse_suite(TEXT, "s")


@pytest.mark.parametrize(
    ("line", "low", "high"),
    [
        ("visibility 80 to 400 m", 80, 400),
        ("visibility 80m to 1.5km", 80, 1500),
        ("visibility .5 km to 1e3 m", 500, 1000),
        ("visibility at most 90 m", 0, 90),
        ("visibility above 80 to below 90 m", math.nextafter(80, 99), math.nextafter(90, 0)),
        ("lane_width 275 cm", 2.75, 2.75),
        ("speed 50 kph to 70 mph", 50 / 3.6, 70 * 0.44704),
        ("temperature -10 to +40 °C", -10, 40),
        ("temperature below \N{MINUS SIGN}5 degC", -273.15, math.nextafter(-5, -9)),
        ("glare at least 7%", 0.07, 1),
        ("vehicles above 2", 3, math.inf),
    ],
)
def test_numbers_as_people_type_them(tmp_path, line, low, high):
    (tmp_path / "a.conditions").write_text(f"# of a\n{line}\n", encoding="utf-8")
    assert read_conditions(tmp_path / "a.conditions") == {line.split()[0]: Span(low, high)}


def test_angles_are_held_in_radians_and_open_ranges_end_with_the_valid_span():
    text = "transform perspective { pitch -1.5 to 3°; yaw up to 2 deg; roll 0.1 rad }"
    known = TRANSFORMATIONS["perspective"].parameters
    assert only_transformation(text).parameters == {
        "pitch": Span(math.radians(-1.5), math.radians(3)),
        "yaw": Span(known["yaw"].valid.low, math.radians(2)),
        "roll": Span(0.1, 0.1),
    }


def test_what_is_not_written_has_its_default():
    known = TRANSFORMATIONS["inserted_object"].parameters
    assert only_transformation("transform inserted_object").parameters == {
        "object": frozenset(known["object"].default),
        "distance": known["distance"].default,
    }
    defaults = {name: each.default.low for name, each in RELATIONS["temporal"].parameters.items()}
    relations = parse_suite("relation temporal { window 7 }", "s").relations
    assert relations == {"temporal": defaults | {"window": 7}}
    assert isinstance(relations["temporal"]["window"], int)


def test_a_transformation_gives_its_own_conditions_and_those_written():
    assert only_transformation("transform night { gives glare up to 5 % }").gives == {
        "time_of_day": frozenset({"night"}),
        "glare": Span(0, 0.05),
    }


def test_a_transformation_outside_the_odd_is_left_to_the_runner():
    text = "odd { environment { include visibility at least 5 km } }; transform fog"
    assert only_transformation(text).kind == "fog"


def test_a_text_is_only_text():
    prompt = r"__import__('os') # $HOME; {x} C:\new"
    text = f'transform diffusion {{ model "org/name"; prompt "{prompt}"; steps 2; strength 50 % }}'
    parameters = only_transformation(text).parameters
    assert (parameters["model"], parameters["prompt"]) == ("org/name", prompt)


def test_paths_start_at_the_file_that_names_them(tmp_path):
    (tmp_path / "library/weights").mkdir(parents=True)
    library = 'use "more.suite"; transform diffusion { model "weights"; prompt "" }'
    write(tmp_path / "library", forest=library, more="attempts 3")
    suite = read_suite(write(tmp_path, top='use "library/forest.suite"'))
    assert suite.transformations[0].parameters["model"] == str(tmp_path / "library/weights")
    assert suite.attempts == 3


def test_a_file_replaces_what_it_uses_and_adds_to_its_odd(tmp_path):
    top = """
        transform fog { visibility 90 m }
        odd { time { exclude time_of_day night }; constraints { include vehicles 6 } }
        source { rainfall 1 mm/h }
        use "base.suite"
        attempts 2
    """
    suite, base = read_suite(write(tmp_path, top=top, base=TEXT)), parse_suite(TEXT, "s")
    fog = Transformation("fog", "fog", {"visibility": Span(90, 90)})
    assert suite.transformations == (fog, *base.transformations[1:])
    assert suite.odd.allowed["time_of_day"] == {"day", "twilight"}
    assert suite.odd.allowed["vehicles"] == (Span(2, 6),)
    assert suite.source == base.source | {"rainfall": Span(1, 1)}
    assert (suite.relations, suite.max_uncertainty, suite.attempts) == (base.relations, 0.4, 2)


def test_a_file_that_is_used_twice_is_read_once(tmp_path):
    top = write(
        tmp_path,
        top='use "left.suite"; use "right.suite"',
        left='use "base.suite"; attempts 2',
        right='use "base.suite"',
        base="attempts 1",
    )
    assert read_suite(top).attempts == 2


def test_an_error_in_a_used_file_names_that_file(tmp_path):
    top = write(tmp_path, top='use "base.suite"', base="\nodd { time { include season wet } }")
    with pytest.raises(InputError, match=r"base\.suite, line 2, column 29: "):
        read_suite(top)


def test_a_cycle_is_refused(tmp_path):
    top = write(tmp_path, a='use "b.suite"', b='\nuse "./a.suite"')
    with pytest.raises(InputError, match=r"b\.suite, line 2, .* each other"):
        read_suite(top)


def test_nesting_has_a_limit(tmp_path):
    chain = {f"s{n}": f'use "s{n + 1}.suite"' for n in range(MAX_NESTING + 1)}
    write(tmp_path, **chain, **{f"s{MAX_NESTING + 1}": "attempts 2"})
    assert read_suite(tmp_path / "s1.suite").attempts == 2
    with pytest.raises(InputError, match=f"nested {MAX_NESTING} deep at most"):
        read_suite(tmp_path / "s0.suite")


def test_the_number_of_files_has_a_limit(tmp_path):
    used = {f"s{n}": "odd" for n in range(MAX_FILES + 1)}
    uses = [f'use "{name}.suite"' for name in used]
    assert read_suite(write(tmp_path, top="\n".join(uses[1:]), **used)) == Suite()
    with pytest.raises(InputError, match=f"line {MAX_FILES + 1}, .* {MAX_FILES} files at most"):
        read_suite(write(tmp_path, top="\n".join(uses)))


@pytest.mark.parametrize("name", ["absent", ".", "pipe", "loop", "a\0b", "long" * 99])
def test_only_a_file_can_be_used(tmp_path, name):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(InputError, match=r"top\.suite, line 1, column 5: "):
        read_suite(write(tmp_path, top=f'use "{name}"'))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "No such file"),
        (b" \n", "the file is empty"),
        (b"#" * (MAX_BYTES + 1), "larger than the limit of 100 kB"),
        ("odd\n# 5 °C".encode("cp1252"), "line 2, column 5: expected text in UTF-8"),
        ("odd".encode("utf-16"), "line 1, column 1: expected text in UTF-8"),
    ],
    ids=["absent", "empty", "large", "cp1252", "utf-16"],
)
def test_a_file_that_cannot_be_read_is_named(tmp_path, content, message):
    if content is not None:
        (tmp_path / "a.suite").write_bytes(content)
    with pytest.raises(InputError, match=rf"a\.suite.*{message}"):
        read_suite(tmp_path / "a.suite")


def test_conditions_may_be_empty_but_hold_no_block(tmp_path):
    path = tmp_path / "a.conditions"
    path.write_text("")
    assert read_conditions(path) == {}
    path.write_text("source { time_of_day day }")
    with pytest.raises(InputError, match=r"a\.conditions, line 1, column 8: expected a value"):
        read_conditions(path)
