"""Planners with one known bug each, and what `evita causes` makes of them."""

import json
import random
import shutil
import sys
from collections import deque
from dataclasses import replace
from pathlib import Path

import pytest

from evita_ros.core.outcome import Finding, Impact
from evita_ros.core.plan import Decision
from evita_ros.planners import PLANNERS
from evita_ros.ticket.choosing import chosen_cause
from evita_ros.triage.causes.listing import Chain, root_causes
from evita_ros.triage.causes.mechanism import Diagnosis, Mechanism
from evita_ros.triage.causes.origins import origin_of
from evita_ros.triage.groups import Member
from support import Cruiser
from triage.commanding import ahead_of, car, stored


class Watchful(Cruiser):
    """Brakes in time for whoever it heeds."""

    braking, reach = 6.0, 60.0

    def heeded(self, seen):
        return seen.others

    def acceleration(self, seen):
        ahead = ahead_of(replace(seen, others=tuple(self.heeded(seen))), self.reach)
        return -self.braking if any(o.speed < seen.ego.speed for o in ahead) else 0.0


class BlindToStanding(Watchful):
    def heeded(self, seen):
        return [other for other in seen.others if other.speed > 0.5]


class Squeezing(Watchful):
    """Heeds what stands, but leaves it too little room."""

    def heeded(self, seen):
        return [o for o in seen.others if o.speed > 0.5 or abs(o.y - seen.ego.y) < 1]


class BlindToTrucks(Watchful):
    def heeded(self, seen):
        return [other for other in seen.others if other.kind != "truck"]


class BlindWhenClosing(Watchful):
    def heeded(self, seen):
        return [other for other in seen.others if seen.ego.speed - other.speed < 10]


class TracksOne(Watchful):
    def heeded(self, seen):
        return sorted(seen.others, key=lambda other: abs(other.x - seen.ego.x))[:1]


class ShortSighted(Watchful):
    reach = 15.0


class WeakBrakes(Watchful):
    braking, reach = 2.0, 45.0


class Sluggish(Watchful):
    braking, reach = 3.0, 45.0

    def reset(self, mission):
        super().reset(mission)
        self._past = deque(maxlen=13)

    def heeded(self, seen):
        self._past.append(seen.others)
        return self._past[0]


class Drifting(Cruiser):
    def plan(self, seen):
        plan = super().plan(seen)
        return replace(plan, y=plan.y + plan.times - seen.time, heading=plan.heading + 0.1)


class Haunted(Cruiser):
    """Brakes for a track that it has lost."""

    def acceleration(self, seen):
        return 0.0 if seen.others else -7.0

    def plan(self, seen):
        return replace(super().plan(seen), decisions=(Decision("stop", "vehicle", 2),))


class Fidgety(BlindToStanding):
    """No two runs of it are the same."""

    chance = random.Random()

    def acceleration(self, seen):
        return super().acceleration(seen) + self.chance.uniform(0, 0.2)


@pytest.fixture(autouse=True)
def _planners(monkeypatch):
    bugs = (BlindToStanding, BlindToTrucks, BlindWhenClosing, TracksOne, ShortSighted, WeakBrakes)
    for planner in (*bugs, Sluggish, Squeezing, Drifting, Haunted, Fidgety):
        monkeypatch.setitem(PLANNERS, planner.__name__.lower(), planner)


def chase(speed, **leader):
    """Vehicle 1 closes in on 2. Vehicle 3 keeps level with 1, and 4 falls behind."""
    ahead = car(2, 2, 0, speed) | {"start": {"lane": 12, "s": 40}} | leader
    return [car(1, 2, 10, 22), ahead, car(3, 1, 10, 22), car(4, 3, 4, 18)]


@pytest.mark.parametrize(
    ("planner", "vehicles", "cause", "shown"),
    [
        ("cruiser", chase(4), "ignores:everyone", "a slow car put right ahead"),
        ("blindtostanding", chase(0), "ignores:standing", "rolling at 1 m/s"),
        ("squeezing", chase(0, offset=1.3), "meets:ahead", "plans the same when vehicle 2"),
        ("blindtotrucks", chase(4, type="truck"), "ignores:truck", "as a car"),
        ("blindwhenclosing", chase(4), "ignores:closing", "at 7 m/s in place of 18"),
        ("tracksone", chase(4), "ignores:crowded", "all the others are withheld"),
        ("shortsighted", chase(4), "ignores:far", "a slow car 42 m ahead"),
        ("weakbrakes", chase(4), "brakes_weakly", "more than 2.0 m/s²"),
        ("sluggish", chase(4), "is_late", "after 1.2 s"),
    ],
)
def test_one_crash_is_laid_to_the_bug_that_its_planner_has(evita, planner, vehicles, cause, shown):
    stored(evita, vehicles, planner)
    (found,) = evita("causes run --workers 1 --json").json
    assert (found["id"], found["is_settled"]) == (cause, True)
    assert shown in found["evidence"]
    assert found["worst"]["signature"].startswith("collision@")
    assert found["worst"]["signature"] in found["signatures"]


@pytest.mark.parametrize(
    ("planner", "vehicles", "cause"),
    [
        ("drifting", [car(1, 1, 10, 10)], "strays:straight"),
        (
            "haunted",
            [car(1, 1, 10, 15), car(2, 2, 10, 15) | {"goal": {"lane": 2, "s": 40}}],
            "waits_for:ghost",
        ),
    ],
)
def test_a_failure_with_nobody_near_has_its_mechanism_too(evita, planner, vehicles, cause):
    stored(evita, vehicles, planner, max_steps=60)
    assert [one["id"] for one in evita("causes run --workers 1 --json").json] == [cause]


@pytest.mark.slow
def test_blindness_to_crossing_traffic_is_one_cause_at_any_junction(evita):
    planted = Path(__file__).with_name("planted.py")
    options = "--set planner_options.blind_to_crossing=true --set max_steps=300 --scenarios 12"
    evita(f"campaign town --planner {planted}:Planted {options} --algorithm guided --out run")
    worst = evita("causes run --workers 1 --json").json[0]
    assert (worst["id"], len(worst["signatures"]) > 1) == ("ignores:crossing", True)


def test_a_cause_is_shrunk_once_and_then_leads_the_summary(evita, monkeypatch):
    stored(evita, chase(0), "blindtostanding")
    assert evita("show run --json").json["causes"] == []
    (first,) = evita("causes run --workers 1 --json").json
    assert (first["smallest"]["scenario"], first["smallest"]["vehicle_count"]) == (10000001, 2)
    assert first["needs"] == ["a road user that stands", "2 AVs"]
    assert evita("show run").out.splitlines()[3].strip().startswith(f"1.  {first['title']}")

    monkeypatch.setitem(PLANNERS, "blindtostanding", None)  # nothing is left to be run
    assert evita("causes run --workers 1 --json").json == [first]


def test_a_planner_that_does_not_repeat_is_not_said_to_heed_anything(evita, caplog):
    stored(evita, chase(0), "fidgety")
    answer = evita("causes run --workers 1 --json")
    (found,) = answer.json
    assert (found["id"], found["is_settled"], found["evidence"]) == ("meets:ahead", False, "")
    assert "answers the same observations differently" in answer.err + caplog.text


def test_a_campaign_whose_planner_is_gone_gets_what_its_findings_tell(evita, monkeypatch):
    # A test that loads a file of examples/ leaves that folder on the path.
    monkeypatch.setattr(sys, "path", [p for p in sys.path if Path(p).name != "examples"])
    shutil.copytree(Path(__file__).parents[1] / "stored/0.1.0/campaign", "old")
    groups = evita("groups old --json").json
    answer = evita("causes old --trust --workers 1 --json")
    assert (answer.status, "cannot be loaded" in answer.err) == (2, True)
    found = json.loads(answer.out)
    assert sum(one["finding_count"] for one in found) == sum(g["finding_count"] for g in groups)


@pytest.mark.slow
def test_no_explanation_names_a_light_or_sign_that_the_planner_does_not_read(evita):
    example = Path(__file__).parents[2] / "examples" / "idm_planner.py"
    turning = {"start": {"lane": 9, "s": 30}, "speed": 12, "goal": {"lane": 46, "s": 20}}
    slow = {"start": {"lane": 9, "s": 62}, "speed": 1, "goal": {"lane": 7, "s": 20}}
    Path("turn.yaml").write_text(json.dumps({"map": "town", "vehicles": [turning, slow]}))
    evita(f"simulate turn.yaml --planner {example}:IdmPlanner --set max_steps=150 --out run")
    assert "light" in {one["cause"]["kind"] for one in evita("interactions run --json").json}
    told = " ".join(s for one in evita("explain run --json").json for s in one["chain"])
    assert "for vehicle 2" in told
    assert "light" not in told
    assert evita("causes run --workers 1 --json").json[0]["id"] == "ignores:light"


def found(kind, step, *parties, moves=("straight", "straight"), x=0.0):
    is_crash = kind == "collision"
    impact = Impact(struck=parties[-1], point="B", speed=3, angle=0, speed_bin=0, angle_bin=0)
    return Finding(
        kind=kind,
        step=step,
        vehicles=parties if is_crash or kind == "near_miss" else parties[:1],
        parties=parties,
        manoeuvres=moves[: len(parties)],
        x=x,
        y=0.0,
        lane=None,
        impact=impact if is_crash else None,
    )


CROSSING = ("crossing", "crossing")
RED, CRASH = found("red_light", 50, 1), found("collision", 70, 1, 2)


@pytest.mark.parametrize(
    ("origin", "later"),
    [
        (RED, found("collision", 70, 1, 2, moves=CROSSING)),
        (RED, found("harsh_braking", 45, 2, 1, moves=CROSSING)),
        (found("emergency_stop", 20, 1, 2), found("harsh_braking", 24, 1, 2)),
        (found("harsh_braking", 20, 1), found("harsh_braking", 28, 2, 1)),
        (CRASH, found("harsh_braking", 62, 1, 2)),
        (CRASH, found("collision", 120, 3, 2, moves=("straight", "wreck"))),
        (CRASH, found("no_progress", 300, 3, x=20.0)),
        (found("speeding", 10, 1), found("off_road", 30, 1)),
    ],
)
def test_a_consequence_goes_with_its_origin(origin, later):
    assert [origin_of(one, [later, origin]) for one in (origin, later)] == [origin, origin]


@pytest.mark.parametrize(
    "pair",
    [
        (RED, CRASH),  # into its leader
        (RED, found("near_miss", 55, 1, 2, moves=("right_turn", "bicycle"))),  # told 1 s late
        (RED, found("collision", 70, 2, 3, moves=CROSSING)),
        (RED, found("collision", 200, 1, 2, moves=CROSSING)),
        (CRASH, found("harsh_braking", 62, 2)),  # it braked for nothing, and was rammed
        (CRASH, found("no_progress", 300, 3, x=200.0)),
    ],
)
def test_a_finding_that_merely_comes_later_is_its_own_origin(pair):
    assert [origin_of(one, pair) for one in pair] == list(pair)


def test_findings_of_one_chain_have_one_origin():
    chance = random.Random(1)
    kinds = ("collision", "near_miss", "harsh_braking", "emergency_stop", "red_light", "deadlock")
    for _ in range(300):
        findings = [
            found(chance.choice(kinds), chance.randrange(40), *chance.sample((1, 2, 3), 2))
            for _ in range(5)
        ]
        for one in findings:
            origin = origin_of(one, findings)
            assert origin_of(origin, findings) == origin


def test_two_bugs_in_one_group_are_two_causes_and_the_rest_goes_with_the_commoner():
    members = [Member(scenario=n, finding=CRASH, vehicles=2) for n in range(1, 7)]
    chains = [Chain(member, (member,)) for member in members]
    common, rare = Mechanism("ignores", "standing"), Mechanism("brakes_weakly")
    told = [common, rare, common, Mechanism("meets", "ahead"), common]
    diagnoses = {chain.key: Diagnosis(one) for chain, one in zip(chains, told, strict=False)}
    causes = root_causes(chains, diagnoses)
    assert [(one.id, one.scenarios, len(one.examined)) for one in causes] == [
        ("ignores:standing", {1, 3, 4, 5, 6}, 3),
        ("brakes_weakly", {2}, 1),
    ]


def test_one_that_rolls_past_signs_has_no_second_bug_where_it_seems_to_ignore_one():
    members = [Member(scenario=n, finding=found("stop_sign", 9, 1), vehicles=1) for n in (1, 2, 3)]
    chains = [Chain(member, (member,)) for member in members]
    told = (Mechanism(code, "stop_sign") for code in ("overruns", "ignores", "overruns"))
    diagnoses = {chain.key: Diagnosis(one) for chain, one in zip(chains, told, strict=True)}
    assert [one.id for one in root_causes(chains, diagnoses)] == ["overruns:stop_sign"]


def test_a_cause_is_still_found_by_the_id_that_it_had_before_it_was_examined():
    member = Member(scenario=1, finding=RED, vehicles=1)
    chain = Chain(member, (member,))
    (before,) = root_causes([chain], {})
    after = root_causes([chain], {chain.key: Diagnosis(Mechanism("ignores", "light"))})
    assert (before.id, chosen_cause(after, before.id, Path()).id) == (
        "does:red_light",
        "ignores:light",
    )
