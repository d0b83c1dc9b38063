"""Sampling, crossover, mutation and repair of the other road users."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from evita_ros.core.agents import AgentSpec
from evita_ros.core.agents.av import AV
from evita_ros.core.agents.human import Human
from evita_ros.core.agents.recorded import RecordedTrajectory
from evita_ros.core.agents.walker import Walker
from evita_ros.search.contract import Genome
from evita_ros.search.domain import counts_of
from evita_ros.search.placement import Placer, pick
from evita_ros.search.traffic.humans import Humans
from evita_ros.search.traffic.roadside import Roadside
from evita_ros.search.traffic.rules import TrafficRules
from evita_ros.search.validity import Rule

Others: TypeAlias = tuple[AgentSpec, ...]
_MOST_HEAD_START = 30  # steps
_LEAVING_OUT = 0.15  # share of the mutants that lack one of the given road users
_AS_NEAR = 0.8  # of the gap that a given road user had, which still has its excuse


class TrafficGenes:
    """With no traffic asked for or given, nothing here draws a random number."""

    def __init__(self, placer: Placer) -> None:
        settings = placer.settings
        self._validator, self._domain = placer.validator, placer.domain
        self._rules = TrafficRules(placer.road, settings, placer.validator)
        self._roadside, self._humans = Roadside(placer, self._rules), Humans(placer, self._rules)
        # In the order of placing: walkers hide behind the parked, and humans make room for both.
        most = {
            "parked": settings.max_parked,
            "walker": settings.max_walkers,
            "human": settings.max_humans,
        }
        self.most = {kind: count for kind, count in most.items() if count}

    def new(self, genome: Genome, rng: np.random.Generator) -> Genome:
        counts = {kind: pick(self._counts(kind, genome), rng) for kind in self.most}
        return self._fitted(genome, counts, rng)

    def crossed(self, own: Genome, mate: Genome) -> Genome:
        """Of each kind, half of each parent's. What was given stays with its scenario."""
        others: list[AgentSpec] = []
        for kind in self.most:
            ones, theirs = _of_kind(own.others, kind), _of_kind(mate.others, kind)
            others += ones[: len(ones) // 2] + theirs[len(theirs) // 2 :]
        return replace(own, others=tuple(others))

    def mutated(self, genome: Genome, rng: np.random.Generator) -> Genome:
        """About two are nudged or drawn anew, and each kind's number may change by one."""
        if genome.given:
            genome = self._with_given_changed(genome, rng)
        others, counts = [], {}
        for spec in genome.others:
            draw = rng.random() * (len(genome.others) + 1)
            if draw >= 2:
                others.append(spec)
            elif draw >= 1 / 2:
                others.append(self._nudged(spec, rng))
        for kind in self.most:
            counts[kind] = len(_of_kind(genome.others, kind)) + pick((-1, 0, 0, 1), rng)
        return self._fitted(replace(genome, others=tuple(others)), counts, rng)

    def repaired(self, genome: Genome, rng: np.random.Generator) -> Genome:
        """Each drawn one that is unfair or no longer matters is replaced. No given one is."""
        counts = {kind: len(_of_kind(genome.others, kind)) for kind in self.most}
        return self._fitted(genome, counts, rng)

    def broken_rules(self, genome: Genome) -> set[Rule]:
        """Its AVs are valid."""
        if not (genome.others or genome.given):
            return set()
        return {*self._faults(genome).values(), *self._misplaced(genome).values()}

    def excusing(self, genome: Genome) -> Genome:
        """With an excuse for each given road user that breaks a rule, as real traffic does."""
        agents = genome.scenario(0).agents
        unfair = [i for i, rule in self._faults(genome).items() if rule != Rule.HUMAN_HAS_NO_WAY]
        excused = tuple((i, self._rules.gap(agents[i], genome.avs)) for i in unfair)
        return replace(genome, given=replace(genome.given, excused=excused))

    def _faults(self, genome: Genome) -> dict[int, Rule]:
        scenario = genome.scenario(0)
        faults = self._rules.faults(scenario)
        if faults and all(map(self._validator.is_like_given, genome.avs)):
            for i, gap in genome.given.excused:
                if (
                    i in faults
                    and self._rules.gap(scenario.agents[i], genome.avs) >= _AS_NEAR * gap
                ):
                    del faults[i]
        return faults

    def _misplaced(self, genome: Genome) -> dict[int, Rule]:
        """The drawn ones that are too far from the AVs, or too near to one or to each other."""
        placed, found = list(genome.given.road_users().values()), dict[int, Rule]()
        for i, spec in genome.numbered_others().items():
            if isinstance(spec.behaviour, Human):
                rule = self._humans.misplaced(spec, genome.avs)
            elif not (rule := self._roadside.misplaced(spec, genome.avs, placed)):
                placed.append(spec)
            found |= {i: rule} if rule else {}
        return found

    def _fitted(
        self, genome: Genome, counts: Mapping[str, int], rng: np.random.Generator
    ) -> Genome:
        """With the fair ones that it has, and the allowed numbers that are nearest to `counts`."""
        if not self.most:
            return genome
        broken = dict(self._validator.faults(genome.avs))
        avs = tuple(av for i, av in enumerate(genome.avs) if i not in broken)
        if not avs:
            return genome
        valid = self._fair(replace(genome, avs=avs))
        for kind in self.most:
            count = min(self._counts(kind, genome), key=lambda n: abs(n - counts[kind]))
            own = _of_kind(valid.others, kind)
            surplus = [own[i] for i in rng.permutation(len(own))[count:]]
            kept = replace(valid, others=tuple(one for one in valid.others if one not in surplus))
            added = self._drawn(kind, count - len(own), kept, avs, rng)
            valid = replace(kept, others=(*kept.others, *added))
        return replace(genome, others=self._fair(valid).others)

    def _fair(self, genome: Genome) -> Genome:
        for faults_of in (self._misplaced, self._faults):
            faults = faults_of(genome)
            others = (one for i, one in genome.numbered_others().items() if i not in faults)
            genome = replace(genome, others=tuple(others))
        return genome

    def _drawn(
        self, kind: str, count: int, genome: Genome, avs: Sequence[AV], rng: np.random.Generator
    ) -> list[AgentSpec]:
        if kind == "human":
            return self._humans.drawn(genome.scenario(0), avs, count, rng)
        draw = self._roadside.parked if kind == "parked" else self._roadside.walker
        placed, added = [*genome.given.road_users().values(), *genome.others], list[AgentSpec]()
        while len(added) < count and (spec := draw(avs, [*placed, *added], rng)):
            added.append(spec)
        return added

    def _counts(self, kind: str, genome: Genome) -> list[int]:
        """From half of the most on; or else the greatest that keeps the total within the ODD."""
        counts = list(range(self.most[kind] + 1))
        attribute = {"human": "vehicles", "walker": "pedestrians"}.get(kind, "")
        if attribute in self._domain.odd.allowed:
            rest = counts_of(replace(genome, others=()).scenario(0))[attribute]
            counts = [n for n in counts if self._domain.allows(attribute, rest + n)] or [0]
        return [n for n in counts if n >= math.ceil(self.most[kind] / 2)] or counts[-1:]

    def _nudged(self, spec: AgentSpec, rng: np.random.Generator) -> AgentSpec:
        is_human = isinstance(spec.behaviour, Human)
        return (self._humans if is_human else self._roadside).nudged(spec, rng)

    def _with_given_changed(self, genome: Genome, rng: np.random.Generator) -> Genome:
        """Recordings shift in time, one who reacts or walks is nudged, and one may be absent."""
        given, agents = genome.given, dict(genome.given.agents)
        is_recorded = any(isinstance(one.behaviour, RecordedTrajectory) for one in agents.values())
        if (is_recorded or given.lights) and rng.random() < 1 / 3:
            step = given.head_start + round(rng.normal(0.0, 6.0))
            given = replace(given, head_start=min(abs(step), _MOST_HEAD_START))
        fair = (i for i in agents if i not in dict(given.excused))
        movable = [i for i in fair if isinstance(agents[i].behaviour, Human | Walker)]
        if movable and rng.random() < 1 / 2:
            i = pick(movable, rng)
            given = replace(
                given, agents=tuple((agents | {i: self._nudged(agents[i], rng)}).items())
            )
        is_one_absent = len(agents) > 1 and rng.random() < _LEAVING_OUT
        given = replace(given, left_out=pick(list(agents), rng) if is_one_absent else None)
        return replace(genome, given=given)


def _of_kind(others: Others, kind: str) -> list[AgentSpec]:
    return [one for one in others if one.behaviour.kind == kind]
