"""Whole runs on small campaigns: who is caught, who is not, and what is never a case."""

import math
import os
from pathlib import Path

import numpy as np
import pytest

from evita_ros.campaign.loop import run_search
from evita_ros.config.settings import Settings
from evita_ros.config.trust import consent
from evita_ros.errors import InputError
from evita_ros.maps.reading import find_map
from evita_ros.metamorphic.driving.cases import describe, driving_events
from evita_ros.metamorphic.results import Noise, Omission, Rejection, Response, Trial
from evita_ros.planners import PLANNERS
from evita_ros.results.writing import reopen_store
from evita_ros.run.single import simulate
from evita_ros.suites.odd import Odd
from evita_ros.suites.suite import Suite, Transformation
from evita_ros.suites.values import Span
from evita_ros.user_code import load_class
from metamorphic import driving_planners as planners
from support import Cruiser

IDM = f"{Path(__file__).parents[2] / 'examples' / 'idm_planner.py'}:IdmPlanner"
PARAMETERS = {
    "identity": {},
    "move_map": {"distance": Span(5000, 6000), "angle": Span(1, 2)},
    "renumber": {},
    "far_vehicle": {"distance": Span(200, 300)},
}
HIGHWAY = """\
map: highway
settings: {max_steps: 30}
vehicles:
  - {start: {lane: 1, s: 10}, speed: 8, goal: {lane: 21, s: 90}}
  - {start: {lane: 2, s: 10}, speed: 12, goal: {lane: 22, s: 90}%s}
  - {start: {lane: 2, s: 50}, speed: 16, goal: {lane: 22, s: 90}}
"""
ALONE = """\
map: highway
settings: {max_steps: 30}
vehicles:
  - {start: {lane: 1, s: 10}, speed: %s, goal: {lane: 21, s: 90}}
"""
# Two vehicles come to an all-way stop at the same step, on ways that cross.
TIE = """\
map: town
settings: {max_steps: 70}
vehicles:
  - {start: {lane: 29, s: 72}, speed: 2, goal: {lane: 1, s: 20}}
  - {start: {lane: 3, s: 82.5}, speed: 2, goal: {lane: 32, s: 20}}
"""


def campaign_of(folder, text, **overrides):
    (folder / "scenario.yaml").write_text(text)
    simulate(folder / "scenario.yaml", overrides, folder / "campaign", debug=True)
    return folder / "campaign"


def suite_of(*kinds, **fields):
    transformations = tuple(Transformation(k, k, PARAMETERS[k]) for k in kinds or PARAMETERS)
    defaults = {"transformations": transformations, "relations": {"trajectory": {"tolerance": 0.5}}}
    return Suite(**defaults | fields)


def cases_in(events):
    return {event.case.transformation: event.case for event in events if isinstance(event, Trial)}


def not_passed(events):
    return {name: one.verdict for name, one in cases_in(events).items() if one.verdict != "passed"}


def children():
    return set(Path(f"/proc/self/task/{os.getpid()}/children").read_text().split())


@pytest.fixture(scope="module")
def highway(tmp_path_factory):
    return campaign_of(tmp_path_factory.mktemp("highway"), HIGHWAY % "")


@pytest.fixture
def run(highway, monkeypatch):
    """As a built-in planner, which spares a worker's start for each map."""

    def events(planner, suite=None, folder=highway):
        monkeypatch.setitem(PLANNERS, planner.__name__, planner)
        return list(driving_events(folder, suite or suite_of(), planner.__name__, 0, 1))

    return events


@pytest.mark.parametrize(
    ("planner", "caught_by"),
    [
        (planners.FollowsTheFirstItSees, "renumber"),
        (planners.HasItsIdInItsPace, "renumber"),
        (planners.SlowsFarFromTheOrigin, "move_map"),
        (planners.SlowsUnlessHeadingEast, "move_map"),
        (planners.SharesItsSightings, "far_vehicle"),
        (planners.CannotBeAlone, "far_vehicle"),
        (planners.RaisesWhenTurned, "move_map"),
    ],
)
def test_only_the_transformation_for_a_fault_catches_it(run, planner, caught_by):
    assert not_passed(run(planner)) == {caught_by: "violation"}


def test_the_example_planner_passes_with_lights_and_a_pedestrian(run, tmp_path):
    text = (Path(__file__).parents[1] / "export" / "crossing.yaml").read_text()
    folder = campaign_of(tmp_path, text, planner=IDM)
    noise, *trials = run(load_class(IDM), folder=folder)
    assert isinstance(noise, Noise)
    assert noise.distance < 1e-6
    assert list(cases_in(trials)) == list(PARAMETERS)
    for case in cases_in(trials).values():
        assert (case.verdict, case.checks[0].detail) == ("passed", "")
        assert case.checks[0].distance < 1e-6


def test_a_violation_is_told_and_drawn(run):
    _, trial = run(planners.SlowsFarFromTheOrigin, suite_of("move_map"))
    (check,) = trial.case.checks
    assert (trial.case.source, trial.case.sensor, check.unit) == ("scenario 1", "planner", "m")
    assert check.distance == pytest.approx(1.0 * 3.0**2 / 2, abs=0.01)
    assert "4.5 m off at step 30" in check.detail
    before, after = map(np.asarray, trial.draw())
    assert before.shape == after.shape == (480, 640, 3)
    assert (before[100:400] != after[100:400]).any()


def test_the_reference_planner_breaks_a_tie_by_id(tmp_path):
    events = driving_events(campaign_of(tmp_path, TIE), suite_of("renumber"), None, 0, 1)
    assert not_passed(events) == {"renumber": "violation"}


@pytest.mark.parametrize(
    ("planner", "kind"),
    [(planners.AmplifiesRounding, "move_map"), (planners.DrawsFromTheGlobalGenerator, "renumber")],
)
def test_what_noise_explains_is_inconclusive(run, planner, kind):
    events = run(planner, suite_of(kind))
    assert not_passed(events) == {kind: "inconclusive"}
    assert cases_in(events)[kind].checks[0].noise > 0.5


def test_noise_does_not_excuse_a_planner_that_does_not_repeat(run):
    events = run(planners.NeverRepeats, suite_of("identity", "move_map"))
    assert not_passed(events) == {"identity": "violation", "move_map": "inconclusive"}
    assert cases_in(events)["identity"].checks[0].noise > 0.5


def test_an_id_is_of_what_a_case_is_made_from_and_not_of_who_drives_or_where(run, tmp_path):
    def ids(name, text=HIGHWAY % "", suite=None, **overrides):
        (tmp_path / name).mkdir()
        folder = campaign_of(tmp_path / name, text, max_steps=1, **overrides)
        events = driving_events(folder, suite or suite_of("identity"), None, 0, 1)
        return [event.case.id for event in events if isinstance(event, Trial)]

    first = [cases_in(run(Cruiser, suite_of("identity")))["identity"].id]
    assert ids("elsewhere") == first
    assert ids("fleet", HIGHWAY % ", planner: b", planner="a=reference,b=reference") == first
    (tmp_path / "edited.xml").write_text(find_map("highway").read_text() + "\n")
    others = ids("map", (HIGHWAY % "").replace("highway", str(tmp_path / "edited.xml")))
    others += ids("scenario", HIGHWAY % ", offset: 0.1")
    # One name gives one seed, so each of these differs from another in one thing only.
    for name, transformation in {
        "kind": Transformation("identity", "renumber"),
        "seed": Transformation("identity", "identity", draws=2),
        "near": Transformation("far", "far_vehicle", {"distance": Span(200, 200)}),
        "far": Transformation("far", "far_vehicle", {"distance": Span(300, 300)}),
    }.items():
        others.append(ids(name, suite=suite_of(transformations=(transformation,)))[-1])
    assert len({*first, *others}) == 7


@pytest.mark.slow
def test_a_mixed_fleet_keeps_its_planners_options_senses_and_seeds(tmp_path):
    options = {"own": {"braking": 3, "sensing_range": 20}}
    folder = campaign_of(
        tmp_path,
        HIGHWAY % ", planner: own",
        planner=f"reference,own={planners.__file__}:UsesItsSeed",
        planner_options=options,
    )
    assert describe(folder, None, 1) == ("reference + own", 1)
    case = cases_in(driving_events(folder, suite_of("renumber"), None, 0, 1))["renumber"]
    assert case.checks[0].distance == 0


@pytest.mark.slow
def test_a_death_is_a_violation_and_closing_ends_the_workers(highway, monkeypatch):
    monkeypatch.setattr("evita_ros.metamorphic.driving.cases._NOISE_RUNS", 1)
    before, planner = children(), f"{planners.__file__}:DiesWhenTurned"
    events = driving_events(highway, suite_of("move_map", "identity"), planner, 0, 1)
    with consent({"planner": planner}):
        _, trial = next(events), next(events)
    assert (trial.case.verdict, trial.case.checks[0].distance) == ("violation", None)
    assert "At step 5, vehicle 1 fails" in trial.case.checks[0].detail
    assert "status 7" in trial.case.checks[0].detail
    assert trial.draw()[1].width == 640
    assert children() > before
    events.close()
    assert children() == before


def test_an_error_of_the_set_up_is_no_case_and_the_rest_go_on(run):
    _, omission, trial = run(planners.LosesItsLicenceWhenTurned, suite_of("move_map", "identity"))
    assert (omission.kind, omission.transformation) == ("error", "move_map")
    assert trial.case.verdict == "passed"


def test_a_planner_that_never_works_does_not_pass(run):
    (omission,) = run(planners.AlwaysRaises)
    assert omission.kind == "error"
    assert "never works" in omission.reason


@pytest.mark.parametrize(
    ("allowed", "kind"),
    [({"speed": (Span(0, 10),)}, "outside"), ({"rainfall": (Span(0, 5),)}, "unknown")],
)
def test_a_source_that_is_not_inside_is_omitted(run, allowed, kind):
    (omission,) = run(Cruiser, suite_of(odd=Odd(allowed)))
    assert omission.kind == kind


def test_a_simulation_is_a_clear_day_with_what_the_suite_declares(run):
    odd = Odd(
        {
            "visibility": (Span(50, math.inf),),
            "time_of_day": frozenset({"day"}),
            "rainfall": (Span(0, 5),),
        }
    )
    assert cases_in(run(Cruiser, suite_of("identity", odd=odd, source={"rainfall": Span(0, 0)})))


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"odd": Odd({"vehicles": (Span(1, 3),)})}, "its vehicles is outside the ODD"),
        (
            {
                "transformations": (
                    Transformation("far", "far_vehicle", {"distance": Span(50, 99)}),
                )
            },
            "sensing range",
        ),
    ],
)
def test_an_unfit_follow_up_is_rejected_a_bounded_number_of_times(run, fields, reason):
    events = run(Cruiser, suite_of("far_vehicle", attempts=3, **fields))
    assert list(map(type, events)) == [Noise, Rejection, Rejection, Rejection, Omission]
    assert reason in events[1].reason
    assert events[-1].kind == "exhausted"


def test_the_campaigns_odd_holds_unless_the_suite_has_its_own(run, tmp_path):
    unknown = "environment { include rainfall up to 2 mm/h }"
    odd = f"odd {{ constraints {{ include vehicles 2 to 3 }}; {unknown} }}"
    folder = campaign_of(tmp_path, HIGHWAY % "", odd=odd)
    events = run(Cruiser, suite_of("identity", "far_vehicle"), folder)
    assert list(cases_in(events)) == ["identity"]
    assert (events[-1].kind, events[-1].reason) == ("exhausted", "its vehicles is outside the ODD")
    wider = suite_of("far_vehicle", odd=Odd({"vehicles": (Span(1, 4),)}))
    assert cases_in(run(Cruiser, wider, folder))


def test_every_nth_scenario_gives_the_cases_that_it_gives_among_all(tmp_path):
    settings = Settings(scenarios=3, max_steps=5, max_vehicles=3, explain_time=0)
    run_search("highway", settings, tmp_path / "run", workers=1)
    suite = suite_of(transformations=(Transformation("twice", "renumber", draws=2),))

    def cases(seed, every):
        events = driving_events(tmp_path / "run", suite, None, seed, every)
        return [event.case for event in events if isinstance(event, Trial)]

    whole = cases(0, 1)
    assert len({case.parameters["ids"] for case in whole}) == 6
    assert describe(tmp_path / "run", None, 2) == ("reference", 2)
    assert cases(0, 2) == whole[:2] + whole[4:] != cases(1, 2)


def test_what_cannot_begin_is_refused(highway, tmp_path):
    with pytest.raises(InputError, match="needs the relation trajectory"):
        next(driving_events(highway, suite_of(relations={}), None, 0, 1))
    with pytest.raises(InputError, match="the choices are reference"):
        describe(highway, "nobody", 1)
    folder = campaign_of(tmp_path, HIGHWAY % "", max_steps=1)
    with reopen_store(folder) as store:
        store.change_limits(store.settings.model_copy(update={"backend": "apollo"}))
    with pytest.raises(InputError, match="driven by Apollo"):
        describe(folder, None, 1)


def with_an_obstacle(*kinds):
    obstacle = Transformation("obstacle", "obstacle", {"distance": Span(25, 28)})
    relations = {"trajectory": {"tolerance": 0.5}, "reaction": {"least": 0.5}}
    others = suite_of(*kinds).transformations if kinds else ()
    return Suite(transformations=(*others, obstacle), relations=relations)


@pytest.mark.parametrize(
    ("planner", "settings", "verdict"),
    [
        (load_class(IDM), {}, "passed"),
        (Cruiser, {}, "violation"),
        (Cruiser, {"sensing_range": 8}, "inconclusive"),
    ],
)
def test_a_planner_must_react_to_an_obstacle_that_it_senses(
    run, tmp_path, planner, settings, verdict
):
    events = run(planner, with_an_obstacle(), campaign_of(tmp_path, ALONE % 10, **settings))
    assert cases_in(events)["obstacle"].verdict == verdict
    constant = [one.is_constant for one in events if isinstance(one, Response)]
    assert constant == {"passed": [False], "violation": [True], "inconclusive": []}[verdict]
    assert all(picture.width for one in events if isinstance(one, Trial) for picture in one.draw())


def test_a_planner_that_never_moves_passes_nothing(run, tmp_path):
    events = run(Cruiser, with_an_obstacle("move_map"), campaign_of(tmp_path, ALONE % 0))
    assert not_passed(events) == {"move_map": "inconclusive", "obstacle": "inconclusive"}
