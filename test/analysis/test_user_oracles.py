"""Users' own oracles, right and wrong, as they would write them."""

import textwrap
from pathlib import Path

import pytest

from evita_ros.analysis.monitor import analyse
from evita_ros.analysis.settings import AnalysisSettings, normalised_oracles
from evita_ros.analysis.user_oracles import code_digest, user_oracles
from evita_ros.display.traffic import finding_shapes
from evita_ros.errors import InputError, SetupError
from evita_ros.topics import decoding, table
from evita_ros.topics.assembler import Assembler
from evita_ros.topics.judge import Judge
from evita_ros.topics.typestore import new_message
from support import make_frame, make_state, make_trace
from telling import ROAD, SETTINGS, pile_up, told

CHECKOUT = Path(__file__).parents[2]
EXAMPLE = CHECKOUT / "examples/headway_oracle.py"
PAIR = make_trace(*(make_frame(n, make_state(1, x=50), make_state(2, x=70)) for n in range(60)))


@pytest.fixture
def oracle(tmp_path):
    """The settings for a class whose `judge` has this body, from line 5 on."""

    def write(body="pass", name="MyCheck", head="pass"):
        body = textwrap.indent(body, " " * 8)
        text = f"import numpy as np, os, sys\nclass {name}:\n    {head}\n"
        (tmp_path / f"{name}.py").write_text(f"{text}    def judge(self, now):\n{body}\n")
        return AnalysisSettings(oracle=f"{tmp_path / name}.py:{name}")

    return write


def found(settings, trace=PAIR):
    findings = analyse(ROAD, trace, settings).findings
    return [(f.step, f.vehicles, f.detail) for f in findings if f.kind == "my_check"]


def test_the_example_finds_who_follows_within_a_second_and_nobody_else():
    def frame(step):
        gap = 20 - step  # m, between the bumpers
        return make_frame(
            step,
            make_state(1, x=50, speed=10),
            make_state(2, x=54 + gap, speed=10),
            make_state(3, x=56, y=3.5, speed=10),
        )

    settings = AnalysisSettings(oracle=f"{EXAMPLE}:Tailgating")
    (one,) = analyse(ROAD, make_trace(*map(frame, range(18))), settings).findings
    assert one.signature == "tailgating@road-1:straight+straight"
    assert (one.step, one.vehicles, one.x) == (11, (1, 2), 50)
    assert one.detail == "Followed 0.90 s behind."
    assert "tailgating" in [shape.text for shape in finding_shapes([one])]


def test_an_episode_is_one_finding_and_ends_after_a_second(oracle):
    settings = oracle("if now.step in (*range(5, 20), 29, 40, 41):\n  return {2: f'{now.time:g}'}")
    assert found(settings) == [(5, (2,), "0.5"), (40, (2,), "4")]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("return None", []),
        ("return {}", []),
        ("return []", []),
        ("return {np.int64(2): np.str_('b'), 1: 'a'}", [((1,), "a"), ((2,), "b")]),
        ("return [([2, np.uint8(1), 2], 'b')]", [((2, 1), "b")]),
        ("yield 1, 'first'\nyield (1, 2), 'second'", [((1,), "first")]),
        (r"return {1: ' two\n lines \0\udcff'}", [((1,), r"two lines \x00\udcff")]),
    ],
)
def test_answers_that_are_understood(oracle, body, expected):
    findings = found(oracle(body))
    assert findings == [(0, *each) for each in expected]
    assert all(type(i) is int for _, vehicles, _ in findings for i in vehicles)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return False", "returned False: expected {vehicle id"),
        ("return 'too close'", "returned 'too close': expected"),
        ("return 1, 'too close'", r"returned \(1, 'too close'\): expected"),
        ("return [1, 2]", r"returned \[1, 2\]: expected"),
        ("yield 1", "gave 1: expected"),
        ("return {1: True}", "gave True as the reason"),
        ("return {7: 'a'}", "named vehicle 7, which it was never shown"),
        ("return {(1, 7): 'a'}", "named vehicle 7"),
        ("return {1.0: 'a'}", "named 1.0: expected a vehicle's id"),
        ("return {now.vehicles[1]: 'a'}", "named VehicleState.*expected a vehicle's id"),
        ("return {(): 'a'}", r"named \(\): expected"),
        ("pass\nnow.vehicles[9]", r"raised KeyError: 9 \(MyCheck.py, line 6\)"),
        ("yield 1, 1 / 0", r"raised ZeroDivisionError.*line 5"),
        ("sys.exit(1)", r"raised SystemExit: 1 \(MyCheck.py, line 5\)"),
        ("np.linalg.inv(np.zeros((2, 2)))", r"raised .*LinAlgError.* \(MyCheck.py, line 5\)"),
    ],
)
def test_a_wrong_answer_or_an_exception_is_an_error_of_the_set_up(oracle, body, message):
    with pytest.raises(SetupError, match=f"^the oracle MyCheck, at step 0, {message}"):
        found(oracle(body))


def test_wrecks_are_shown_among_the_others_and_cannot_be_at_fault(oracle):
    why = "str([list(each) for each in (now.vehicles, now.plans, now.others, now.lights)])"
    settings = oracle(f"if now.step == 29:\n  return dict.fromkeys([1, 2, 3, 4, 9], {why})")
    assert found(settings, pile_up()) == [(29, (4,), "[[4], [4], [1, 2, 9], [50]]")]


def test_an_oracle_cannot_change_the_other_results(oracle):
    settings = oracle(
        "for each in now.vehicles, now.plans, now.others, now.lights:\n  each.clear()"
    )
    plain = analyse(ROAD, pile_up(), SETTINGS)
    assert analyse(ROAD, pile_up(), settings) == plain
    with pytest.raises(SetupError, match="read-only"):
        found(oracle("for plan in now.plans.values():\n  plan.x[:] += 1"), pile_up())


def test_each_scenario_has_an_instance_of_its_own(oracle):
    settings = oracle("self.n += 1\nreturn {1: 'third'} if self.n == 3 else None", head="n = 0")
    assert found(settings) == found(settings) == [(2, (1,), "third")]


def test_what_it_prints_goes_to_standard_error(oracle, capfd):
    body = "print('one'); os.write(1, b'two'); print('three', file=sys.__stdout__)"
    found(oracle(body, head="print('loading')"))
    print("ours")
    out, err = capfd.readouterr()
    assert out == "ours\n"
    assert [err.count(word) for word in ("loading", "one", "two", "three")] == [1, 60, 60, 60]


@pytest.mark.parametrize(
    ("name", "head", "kind"),
    [
        ("HeadwayOracle", "pass", "headway"),
        ("LowTTCCheck", "pass", "low_ttc_check"),
        ("Oracle", "pass", "oracle"),
        ("Speeding", "kind = 'too_fast'", "too_fast"),
    ],
)
def test_the_kind_is_given_or_comes_from_the_class(oracle, name, head, kind):
    assert [each.kind for each in user_oracles(oracle(name=name, head=head))] == [kind]


@pytest.mark.parametrize(
    ("name", "head", "message"),
    [
        ("SpeedingOracle", "pass", "has the kind speeding, as has a built-in check"),
        ("A", "kind = 'planner_failure'", "as has a built-in check"),
        ("A", "kind = 'interactions'", "as has a built-in check"),
        ("A", "kind = 'too close'", "has the kind 'too close': expected a name"),
        ("A", "kind = 3", "has the kind 3"),
        ("A", "def __init__(self, limit): pass", "cannot be made: TypeError.*'limit'"),
        ("A", "import nowhere", r"cannot be loaded: ModuleNotFoundError.*\(A.py, line 3\)"),
    ],
)
def test_an_oracle_that_cannot_be_used_is_bad_input(oracle, name, head, message):
    with pytest.raises(InputError, match=message):
        user_oracles(oracle(name=name, head=head))


@pytest.mark.slow
def test_two_oracles_need_two_kinds(oracle):
    sources = [oracle(name=name).oracle for name in ("Gap", "GapOracle")]
    with pytest.raises(InputError, match=r"GapOracle has the kind gap, as has .*Gap.py:Gap;"):
        user_oracles(AnalysisSettings(oracle=sources))


def test_the_setting_is_a_list_or_a_text_with_commas(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for value in (["a.py:A", "b.c:D"], " a.py:A, b.c:D,./a.py:A,", ["a.py:A,b.c:D"]):
        assert AnalysisSettings(oracle=value).oracles == [f"{tmp_path}/a.py:A", "b.c:D"]
    assert AnalysisSettings(oracle="") == AnalysisSettings(oracle=[]) == AnalysisSettings()
    with pytest.raises(ValueError, match=r"file\.py:Class"):
        AnalysisSettings(oracle="a.py")
    (tmp_path / "x,y").mkdir()
    (tmp_path / "x,y/a.py").touch()
    with pytest.raises(ValueError, match="has a comma"):
        normalised_oracles("a.py:A", tmp_path / "x,y")


def test_an_edited_module_has_another_digest(oracle, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    settings, digests = AnalysisSettings(oracle="EditedCheck:EditedCheck"), []
    for body in ("pass", "pass", "return {}"):
        oracle(body, name="EditedCheck")
        digests.append(code_digest(settings))
    assert digests[0] == digests[1] != digests[2]


def heard(posts, overrides):
    """The findings, the verdicts and the warnings of the live monitor."""
    assembler, warnings = Assembler(5.0), []
    judge = Judge(new_message, warnings.append, overrides, ROAD)
    events = [event for post in posts for event in assembler.add(post.name, post.message, 0.0)]
    results = [post for event in [*events, *assembler.finish()] for post in judge.take(event)]
    findings = [decoding.finding_of(p.message) for p in results if p.topic is table.FINDINGS]
    return findings, [p.message for p in results if p.topic is table.VERDICTS], warnings


def test_the_live_monitor_goes_on_without_an_oracle_that_raises(oracle):
    plain = analyse(ROAD, pile_up(), SETTINGS).findings
    crash = next(each for each in plain if each.impact)
    settings = oracle(f"assert now.step < {crash.step}\nreturn {{4: 'early'}}")
    findings, verdicts, warnings = heard(told(pile_up(), pile_up()), {"oracle": settings.oracle})
    assert findings[0].kind == "my_check"
    assert findings == [findings[0], *plain] * 2
    for verdict, warning in zip(verdicts, warnings, strict=True):
        reason = verdict.reasons[verdict.not_judged.index("my_check")]
        assert "AssertionError (MyCheck.py, line 5)" in reason
        assert warning == f"Scenario {verdict.scenario} goes on without my_check: {reason}"


def test_the_live_monitor_goes_on_without_an_oracle_that_is_gone(tmp_path):
    findings, (verdict,), (warning,) = heard(told(pile_up()), {"oracle": f"{tmp_path}/a.py:A"})
    assert tuple(findings) == analyse(ROAD, pile_up(), SETTINGS).findings
    assert "oracle" in verdict.not_judged
    assert "No such file" in warning


def test_an_oracle_that_a_topic_names_is_not_loaded(oracle):
    settings, posts = oracle("return {4: 'ran'}"), told(pile_up())
    for post in posts:
        if post.topic is table.SCENARIO:
            assert "oracle" not in post.message.settings_json
            post.message.settings_json = settings.model_dump_json()
    assert heard(posts, {})[0] == list(analyse(ROAD, pile_up(), SETTINGS).findings)
    assert heard(posts, {"oracle": settings.oracle})[0][0].detail == "ran"
