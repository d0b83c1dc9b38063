"""What a user must know about a campaign."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from pydantic import BaseModel, ConfigDict, Field

from evita_ros.analysis.oracles.planner_failure import PlannerFailureOracle
from evita_ros.analysis.settings import CauseSource
from evita_ros.core.agents.av import AV
from evita_ros.core.needs import Lacks
from evita_ros.core.trace import Drive
from evita_ros.core.vehicle import STEP
from evita_ros.errors import SetupError
from evita_ros.results.counts import CauseCount, Counts, State, Totals
from evita_ros.results.coverage import CoverageCounts, EndedBy, Risk
from evita_ros.results.gaps import Gap, cut_short, is_missed, waiver_for
from evita_ros.results.map_losses import MapLoss
from evita_ros.results.notes import Note, NoteCode
from evita_ros.results.record import Record

_GENTLE_BRAKING = 2.0  # m/s²
_CREEP = 5.0  # m
_FEEBLE_START = 0.5  # m/s²; in a short run, no car gets far from rest
_VEHICLES_PER_ARRIVAL = 10  # at most, of one planner


class PlannerCounts(BaseModel):
    """What the vehicles of one planner did. A finding counts once for each planner in it."""

    model_config = ConfigDict(frozen=True)

    total_vehicles: int
    endings: dict[str, int]
    total_interactions: int
    findings_by_kind: dict[str, int]


class Summary(Totals):
    """A campaign's totals, and what only a search has. A count of None was not judged."""

    is_campaign = True

    folder: str = Field(description="Where the results are stored.")
    map: str = Field(description="The map's name.")
    region: str | None = Field(None, description="`X,Y,RADIUS`, or `null` for the whole map.")
    planner: str = Field(description="The planner under test.")
    repaired_scenarios: int = Field(description="Scenarios that needed a repair.")
    broken_rules: dict[str, int] = Field(
        description="How many broke each validity rule before repair."
    )
    endings: dict[str, int] = Field(
        description="How many vehicles `arrived`, `collided`, went `off_road`, `timed_out`, "
        "`failed`, or were `interrupted`, or `cut_short` by the search."
    )
    traffic: dict[str, int] = Field(
        {},
        description="The other road users, summed over scenarios: `human`, `parked`, `walker` "
        "and `recorded`.",
    )
    waiting_at_lights: int = Field(
        0, description="Vehicles that timed out at a red light. Raise `max_steps` for them."
    )
    has_stalled: bool = Field(False, description="Whether most vehicles only rolled to a halt.")
    planned_steps: int = Field(0, description="Steps at which a vehicle's planner was asked.")
    unfair_collisions: int = Field(
        0, description="Collisions of a vehicle whose start only `fair_start=false` allows."
    )
    clamped_steps: int = Field(description="Steps that asked for more than the vehicle can do.")
    simplest_failing_scenario: int | None = Field(
        description="The first failing scenario with the fewest vehicles."
    )
    by_planner: dict[str, PlannerCounts] = Field(
        default_factory=dict,
        description="Vehicles, endings, interactions and findings for each planner.",
    )
    causes: tuple[CauseCount, ...] = Field(
        (),
        description="The distinct bugs, the worst first, each with its `id`, `title`, "
        "`finding_count` and `is_settled`. Empty until the campaign has ended.",
    )
    coverage: CoverageCounts | None = Field(
        None,
        description="How many `conflicts`, `manoeuvres` and parts of the `odd` were `reached`, of "
        "their `total`. `null` until the campaign has ended.",
    )
    residual_risk: Risk | None = Field(
        None,
        description="The chance that the next scenario shows a new cause: its `estimate` and "
        "`upper_bound`, with the counts behind them.",
    )
    ended_by: EndedBy | None = Field(
        None,
        description="Why it finished: `scenarios`, `budget`, `planned_steps`, `residual_risk`, or "
        "`exhausted` if the search found no new scenario.",
    )
    cause_source: CauseSource = Field(
        "ground_truth",
        description="What `interactions_by_cause` goes by. `ground_truth` is nearness.",
    )
    reruns: int = Field(0, description="On Apollo, scenarios that were run twice.")
    equal_reruns: int = Field(0, description="Reruns that drove the same.")
    lacks: Lacks = Field({}, exclude=True, repr=False)  # the codes that `not_judged` words
    notes: tuple[Note, ...] = Field((), exclude=True, repr=False)  # and that `warnings` words

    @property
    def has_repeated(self) -> bool:
        """Whether scenarios were run again, as Apollo's are, and all drove the same."""
        return 0 < self.reruns == self.equal_reruns

    def _own_gaps(self) -> Iterator[Gap]:
        if not self.total_vehicles:
            yield Gap(None, "no vehicle was judged")
            return
        yield from cut_short(
            self.errors, self.endings.get("failed", 0), self.executed_scenarios, "scenarios"
        )
        for kind, reason in self.lacks.items():
            if is_missed(kind, reason):
                yield Gap(waiver_for(kind), f"{kind} was not judged: {reason}")
        planners: Mapping[str, PlannerCounts | Summary] = self.by_planner or {self.planner: self}
        for planner, its in planners.items():
            arrived, collided = (its.endings.get(key, 0) for key in ("arrived", "collided"))
            # Any other ending comes with a finding, and a collision ends at most two.
            excused = max(collided - 2 * its.findings_by_kind.get("collision", 0), 0)
            vehicles = arrived + its.endings.get("timed_out", 0) + excused
            if vehicles >= _VEHICLES_PER_ARRIVAL and arrived * _VEHICLES_PER_ARRIVAL < vehicles:
                late = vehicles - arrived - excused
                text = f"only {arrived:,} vehicles of {planner} arrived; {late} timed out"
                text += f", and {excused:,} had a collision that is not counted" if excused else ""
                yield Gap(waiver_for("arrivals"), text)
                return
        if self.has_stalled:
            yield Gap(waiver_for("arrivals"), "most vehicles did no more than roll to a halt")


def require_a_judged_scenario(summary: Summary) -> None:
    if summary.errors and summary.errors == summary.executed_scenarios:
        raise SetupError("every scenario ended in an error")


def _ending(drive: Drive, record: Record) -> str:
    """A vehicle is not late if its search gave it only the time for a meeting."""
    return (
        "cut_short" if drive.ending == "timed_out" and record.scenario.max_steps else drive.ending
    )


def _is_stalled(drive: Drive, av: AV) -> bool:
    """Whether it did no more than roll to a halt. In a short run, that is half of cruising on."""
    seconds = (drive.last_step - av.start_step) * STEP
    rolling = min(av.speed**2 / (2 * _GENTLE_BRAKING), av.speed * seconds / 2)
    creep = min(_CREEP, _FEEBLE_START * seconds**2 / 2)
    return drive.ending == "timed_out" and drive.distance < rolling + creep


def _has_coasted(drive: Drive, av: AV) -> bool:
    """Whether it came no further than by braking gently all along."""
    seconds = min((drive.last_step - av.start_step) * STEP, av.speed / _GENTLE_BRAKING)
    return drive.distance <= max(av.speed * seconds - _GENTLE_BRAKING * seconds**2 / 2, 0.0)


class Tally:
    """Adds records up, in order."""

    def __init__(self, *, folder: str, map_name: str, planner: str) -> None:
        self._names = {"folder": folder, "map": map_name, "planner": planner}
        self.region: str | None = None
        self.cause_source: CauseSource = "ground_truth"
        self.ended_by: EndedBy | None = None
        self.risk: Risk | None = None
        self.notes: list[Note] = []
        self.map_losses: tuple[MapLoss, ...] = ()
        self.reruns = self.equal_reruns = 0
        self._outcomes = Counts("no scenario ran without an error")
        self._counts = Counter[str]()
        self._broken_rules = Counter[str]()
        self._endings, self._traffic = Counter[str](), Counter[str]()
        self._endings_of = defaultdict[str, Counter[str]](Counter)
        self._kinds_of = defaultdict[str, Counter[str]](Counter)
        self._interactions_of = Counter[str]()
        self._steps_of, self._clamped_of = Counter[str](), Counter[str]()
        self._simplest: tuple[int, int] | None = None
        self._first_error: dict[str, object] = {}
        self._digest = hashlib.sha256()

    def add(self, record: Record) -> None:
        outcome, attempts, avs = record.outcome, record.attempts, record.scenario.avs
        self._digest.update(outcome.digest())
        self._counts.update(total=attempts.total, valid=attempts.valid, repaired=attempts.repaired)
        self._counts.update(planned=record.planned_steps, unfair=len(record.unfair_collisions))
        self._broken_rules.update(attempts.broken_rules)
        self._outcomes.add(outcome)
        self._traffic.update(one.behaviour.kind for one in record.scenario.others.values())
        if outcome.error and not self._first_error:
            self._first_error = {"scenario": record.id, "error": outcome.error}
        for drive in outcome.drives:
            self._endings[_ending(drive, record)] += 1
            av = avs[drive.vehicle]
            is_stalled = _is_stalled(drive, av) and not record.scenario.max_steps
            had_no_turn = bool(av.start_step) and av.start_step >= drive.last_step
            # One that coasts into a crash, or to a near goal, has not shown that it can drive.
            is_untried = _ending(drive, record) != "timed_out" and _has_coasted(drive, av)
            is_excused = had_no_turn or is_untried or (is_stalled and drive.is_waiting_at_light)
            self._counts.update(
                steps=drive.last_step,
                clamped=drive.clamped_steps,
                waiting=drive.is_waiting_at_light,
                stalled=is_stalled and not is_excused,
                excused=is_excused,
            )
        self._attribute(record)
        if outcome.findings:
            self._simplest = min(filter(None, [self._simplest, (len(avs), record.id)]))

    def _attribute(self, record: Record) -> None:
        outcome = record.outcome
        names = {drive.vehicle: drive.planner or self._names["planner"] for drive in outcome.drives}
        for drive in outcome.drives:
            self._endings_of[names[drive.vehicle]][_ending(drive, record)] += 1
            self._steps_of[names[drive.vehicle]] += drive.last_step
            self._clamped_of[names[drive.vehicle]] += drive.clamped_steps
        self._interactions_of.update(names.get(found.vehicle, "") for found in outcome.interactions)
        for finding in outcome.findings:
            for name in {names[i] for i in finding.vehicles if i in names}:
                self._kinds_of[name][finding.kind] += 1

    def summary(self, state: State, elapsed_seconds: float) -> Summary:
        counts, outcomes = self._counts, self._outcomes
        notes = (*self._own_notes(), *self.notes)
        return Summary(
            lacks=self._outcomes.lacks,
            **self._names,
            **outcomes.totals(has_result=outcomes.errors < outcomes.executed),
            region=self.region,
            state=state,
            ended_by=self.ended_by,
            residual_risk=self.risk,
            cause_source=self.cause_source,
            elapsed_seconds=round(elapsed_seconds, 3),
            total_scenarios=counts["total"],
            valid_scenarios=counts["valid"],
            repaired_scenarios=counts["repaired"],
            broken_rules=dict(self._broken_rules.most_common()),
            endings=dict(self._endings.most_common()),
            traffic=dict(self._traffic.most_common()),
            waiting_at_lights=counts["waiting"],
            has_stalled=self._has_stalled,
            vehicle_steps=counts["steps"],
            planned_steps=counts["planned"],
            unfair_collisions=counts["unfair"],
            clamped_steps=counts["clamped"],
            simplest_failing_scenario=self._simplest[1] if self._simplest else None,
            by_planner={
                name: PlannerCounts(
                    total_vehicles=endings.total(),
                    endings=dict(endings.most_common()),
                    total_interactions=self._interactions_of[name],
                    findings_by_kind=dict(self._kinds_of[name].most_common()),
                )
                for name, endings in sorted(self._endings_of.items())
            },
            map_losses=self.map_losses,
            notes=notes,
            warnings=tuple(map(str, notes)),
            digest=self._digest.hexdigest(),
            reruns=self.reruns,
            equal_reruns=self.equal_reruns,
        )

    @property
    def _has_stalled(self) -> bool:
        return 2 * self._counts["stalled"] > self._endings.total() - self._counts["excused"]

    def _own_notes(self) -> Iterator[Note]:
        counts, outcomes = self._counts, self._outcomes
        if self._has_stalled:
            vehicles = self._endings.total() - counts["excused"]
            yield NoteCode.STALLED(stalled=counts["stalled"], vehicles=vehicles)
        for name, steps in sorted(self._steps_of.items()):
            if self._clamped_of[name] > steps / 20:
                yield NoteCode.CLAMPED(share=self._clamped_of[name] / steps, planner=name)
        if failures := outcomes.kinds[PlannerFailureOracle.kind]:
            yield NoteCode.PLANNERS_FAILED(count=failures)
        if self.equal_reruns < self.reruns:
            yield NoteCode.NOT_REPEATING()
        if errors := outcomes.errors:
            yield NoteCode.ERRORS(count=errors, total=outcomes.executed, **self._first_error)
