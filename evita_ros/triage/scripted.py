"""The paper's Figure 1 as a test: does a failure need the other vehicles to react?

Single-vehicle testing surrounds one planner with cars on fixed trajectories. Here each of those is
what its planner drives with no other AV. The traffic stays as it is, and humans go on reacting.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal, TypeAlias

from evita_ros.core.agents.recorded import RecordedTrajectory
from evita_ros.core.outcome import Finding, Outcome
from evita_ros.core.scenario import Scenario
from evita_ros.core.vehicle import STEP
from evita_ros.errors import SetupError
from evita_ros.triage.recurring import STUCK, cut_short, finding_with

if TYPE_CHECKING:
    from evita_ros.triage.runner import Runner

Dependence: TypeAlias = Literal["emergent", "remains", "inconclusive"]


@dataclass(frozen=True, slots=True)
class ScriptedTest:
    """Each of the `vehicles` was to drive among scripts."""

    vehicles: tuple[int, ...]
    verdict: Dependence
    sentence: str


def vehicles_to_test(
    scenario: Scenario, finding: Finding, blamed: Sequence[int]
) -> tuple[int, ...]:
    own = tuple(i for i in blamed if i in scenario.avs)
    return own or tuple(i for i in finding.vehicles if i in scenario.avs)


def scripted_test(
    runner: "Runner", scenario: Scenario, finding: Finding, tested: tuple[int, ...]
) -> ScriptedTest:
    """It is emergent if none of the `tested` fails among scripts."""
    if len(scenario.avs) == 1:
        other = "vehicle under test" if scenario.others else "vehicle"
        sentence = f"It needs no other {other}: single-vehicle testing finds it."
        return ScriptedTest(tested, "remains", sentence)
    scenario = replace(scenario, max_steps=None)  # among scripts it may fail later
    scripts = dict(_solo_scripts(runner, scenario, tested))
    doubt = None
    for vehicle in (i for i in tested for _ in range(runner.repeats)):
        others = {i: script for i, script in scripts.items() if i != vehicle}
        outcome = _among_scripts(runner, scenario, others, vehicle, finding)
        setup = f"With {_cars(list(others))}, vehicle {vehicle}"
        if again := _same_failure(outcome, finding, vehicle):
            return ScriptedTest(
                tested,
                "remains",
                f"{setup} fails in the same way, at {again.step * STEP:.1f} s: "
                "single-vehicle testing can find this.",
            )
        if end := cut_short(outcome, [vehicle], finding.step):
            doubt = (
                f"{setup} has another failure first ({end.kind.replace('_', ' ')} at "
                f"{end.step * STEP:.1f} s), so the scripted-car test says nothing."
            )
    # Or a planner that has been fixed since would pass for one that needs the others.
    controls = (runner.run(scenario).outcome for _ in range(runner.repeats))
    if not any(finding_with(outcome, finding.signature) for outcome in controls):
        raise SetupError("its failure did not come again, even without scripted cars")
    if doubt:
        return ScriptedTest(tested, "inconclusive", doubt)
    if len(tested) == 1:
        vanishes = f"{setup} does not bring the failure about"
    else:
        vanishes = "The failure vanishes whichever vehicle drives among scripted cars"
    vanishes += f", in {runner.repeats} runs" if runner.repeats > 1 else ""
    return ScriptedTest(
        tested,
        "emergent",
        f"{vanishes}. It emerges from interaction, and single-vehicle testing misses it.",
    )


def _among_scripts(
    runner: "Runner",
    scenario: Scenario,
    scripts: Mapping[int, RecordedTrajectory],
    vehicle: int,
    finding: Finding,
) -> Outcome:
    """A script is blind, so a bystander may run into the vehicle first. Then it is left out."""
    scenario = scenario.with_behaviours(scripts)
    while True:
        outcome = runner.run(scenario).outcome
        end = cut_short(outcome, [vehicle], finding.step)
        intruders = scripts.keys() & set(end.vehicles if end else ()) - set(finding.parties)
        if not intruders or _same_failure(outcome, finding, vehicle):
            return outcome
        scenario = scenario.without(intruders)


def _solo_scripts(
    runner: "Runner", scenario: Scenario, tested: tuple[int, ...]
) -> Iterator[tuple[int, RecordedTrajectory]]:
    for vehicle in scenario.avs:
        if (vehicle,) != tested:
            trace = runner.run(scenario.without(scenario.avs.keys() - {vehicle})).trace
            yield vehicle, RecordedTrajectory(tuple(trace.states_of(vehicle)))


def _same_failure(outcome: Outcome, finding: Finding, vehicle: int) -> Finding | None:
    """At any place, since scripted cars keep another time."""
    kinds = STUCK if finding.kind in STUCK else {finding.kind}
    for again in (*outcome.findings, *outcome.excused):  # a script is often beyond avoiding
        is_same_pair = not finding.impact or set(again.vehicles) == set(finding.vehicles)
        is_own = vehicle in again.vehicles and again.fault == finding.fault
        if again.kind in kinds and is_own and is_same_pair:
            return again
    return None


def _cars(vehicles: Sequence[int]) -> str:
    if len(vehicles) == 1:
        return f"vehicle {vehicles[0]} as a scripted car on its solo trajectory"
    return "the other vehicles as scripted cars on their solo trajectories"
