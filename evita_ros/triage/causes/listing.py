"""The root causes of a folder, from what has been examined of its findings."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, TypeAlias

from pydantic import TypeAdapter

from evita_ros.printable import counted
from evita_ros.results.counts import CauseCount
from evita_ros.results.store import Entry, Store
from evita_ros.triage.causes.mechanism import (
    Diagnosis,
    Mechanism,
    by_the_finding,
    needs_examining,
)
from evita_ros.triage.causes.origins import REACTIONS, origin_of
from evita_ros.triage.groups import Group, Member, grouped, members_of

Diagnoses: TypeAlias = dict[str, Diagnosis]
"""By the key of the origin that was examined."""
# Raise the number when codes or experiments change, so that stored findings are examined anew.
DIAGNOSES_KEY, DIAGNOSES_JSON = "diagnoses_1", TypeAdapter[Diagnoses](Diagnoses)


class Chain(NamedTuple):
    """A finding that follows from no other, and all that follow from it. Itself is among them."""

    origin: Member
    members: tuple[Member, ...]

    @property
    def key(self) -> str:
        finding = self.origin.finding
        where = f"{self.origin.source} " if self.origin.source is not None else ""
        return (
            f"{where}{self.origin.scenario} {finding.step} {finding.kind} {list(finding.vehicles)}"
        )


@dataclass(frozen=True, kw_only=True)
class RootCause:
    """One bug. `examined` has those of its origins that were; the others are taken to be alike.

    `signatures` are the groups in which most findings are its own, or else all that it is in.
    """

    mechanism: Mechanism
    chains: tuple[Chain, ...]
    examined: Mapping[str, Diagnosis]
    signatures: tuple[str, ...]
    is_mixed: bool = False  # whether other planners have causes too

    @property
    def id(self) -> str:
        """Once it is settled, it is the same in any campaign of one planner."""
        return self.mechanism.id + (f"@{self.mechanism.planner}" if self.is_mixed else "")

    @property
    def title(self) -> str:
        title = self._words.title
        if self.mechanism.is_vague and self.examined:
            if 2 * sum(told.was_ignored for told in self.examined.values()) > len(self.examined):
                title = f"Heeds {self._words.need} too late, or never"
            elif all(chain.origin.finding.kind in REACTIONS for chain in self.chains):
                title = f"Brakes harshly for {self._words.need}"
        return f"{title} ({self.mechanism.planner})" if self.is_mixed else title

    @property
    def count(self) -> CauseCount:
        return CauseCount(
            id=self.id, title=self.title, finding_count=len(self.found), is_settled=self.is_settled
        )

    @property
    def _words(self) -> Mechanism:
        """A vague one is told more closely if all that were examined agree."""
        if self.mechanism.subject == "entering" and not self.examined:  # it may have been ahead
            return replace(self.mechanism, subject="road_user")
        relations = {told.relation for told in self.examined.values()}
        is_closer = self.mechanism.is_vague and len(relations) == 1 and "" not in relations
        return replace(self.mechanism, subject=min(relations)) if is_closer else self.mechanism

    @cached_property
    def groups(self) -> list[Group]:
        """With only its own members."""
        return grouped(member for chain in self.chains for member in chain.members)

    @cached_property
    def found(self) -> list[Member]:
        return [member for group in self.groups for member in group.found]

    @property
    def scenarios(self) -> set[int]:
        return {member.scenario for member in self.found}

    @property
    def run_count(self) -> int:
        """Scenarios, or drives, which each log numbers from 1."""
        return len({(member.source, member.scenario) for member in self.found})

    @property
    def noun(self) -> str:
        return "scenario" if self.chains[0].origin.source is None else "drive"

    @property
    def facts(self) -> dict[str, str]:
        """In words, by their labels. One that is not known is empty."""
        found = f"{counted(len(self.found), 'finding')} in {counted(self.run_count, self.noun)}"
        if later := len(self.found) - len(self.chains):
            found += f", of which {later:,} followed from another"
        shown_by = self.evidence if self.is_settled else "nothing yet: it was not examined"
        return {"found": found, "needs": "; ".join(self.needs), "shown by": shown_by}

    @property
    def is_settled(self) -> bool:
        """If not, a look at its runs may part it, or join it with another."""
        return bool(self.examined) or not needs_examining(self.chains[0].origin.finding)

    @cached_property
    def smallest(self) -> Member:
        """Of a finding that was examined, if any was, and not of a consequence."""
        chains = [chain for chain in self.chains if chain.key in self.examined] or self.chains
        alike = (
            member
            for chain in chains
            for member in chain.members
            if member.finding.signature == chain.origin.finding.signature
            and (member is chain.origin or member.shrunk_from)
        )
        return min(alike, key=lambda member: member.rank)

    @cached_property
    def worst(self) -> Member:
        return max(self.found, key=lambda member: member.harm)

    @property
    def evidence(self) -> str:
        """Of the scenario that `smallest` is, or was shrunk from."""
        chain = next(chain for chain in self.chains if self.smallest in chain.members)
        told = self.examined.get(chain.key)
        run = f"{self.noun.capitalize()} {chain.origin.scenario}"
        return f"{run}: {told.evidence}" if told and told.evidence else ""

    @property
    def needs(self) -> list[str]:
        """What the experiments name, what all origins had, and whom shrinking could not remove."""
        origins, least = [chain.origin.finding for chain in self.chains], self.smallest
        needs = [self._words.need] if self.mechanism.subject != "nothing" else []
        places = {origin.place for origin in origins}
        if len(origins) >= _ENOUGH_TO_TELL and "" not in places:
            is_at_signal = origins[0].kind in ("red_light", "stop_sign")
            if all(place.startswith("junction") for place in places) and not is_at_signal:
                needs.append("a junction")
            shared = set.intersection(*(set(origin.manoeuvres) for origin in origins))
            needs += [f"a {move.replace('_', ' ')}" for move in sorted(shared & _MOVES)]
        if least.shrunk_from:
            users = {"AV": least.vehicles, "pedestrian": least.pedestrians}
            users["other road user"] = least.others
            needs += [counted(count, noun) for noun, count in users.items() if count]
        return [need for need in dict.fromkeys(needs) if need]


_VIOLENT = 7.0  # m/s between two that collide
_ENOUGH_TO_TELL = 5  # origins
_MOVES = {"left_turn", "right_turn", "lane_change"}


def chains_of(store: Store, entries: Sequence[Entry] | None = None) -> list[Chain]:
    """A shrunk scenario's finding joins the chain of the one that it was shrunk for."""
    chains: dict[Member, list[Member]] = defaultdict(list)
    homes: dict[tuple[int, str], list[Member]] = {}
    for entry in store.entries(only_findings=True) if entries is None else entries:
        members = {member.finding: member for member in members_of(entry)}
        for finding, member in members.items():
            if member.shrunk_from is None:
                chain = chains[members[origin_of(finding, entry.outcome.findings)]]
            elif not (chain := homes.get((member.shrunk_from, finding.signature), [])):
                continue
            chain.append(member)
            homes.setdefault((member.scenario, finding.signature), chain)
    return [Chain(origin, tuple(members)) for origin, members in chains.items()]


def alike(chains: Sequence[Chain]) -> list[list[Chain]]:
    """Those whose origins have one signature, the same planners and a like impact.

    The simplest comes first.
    """
    strata = defaultdict[tuple[object, ...], list[Chain]](list)
    for chain in sorted(chains, key=lambda chain: chain.origin.rank):
        finding = chain.origin.finding
        is_violent = finding.impact is not None and finding.impact.speed > _VIOLENT
        strata[finding.signature, is_violent, *sorted(chain.origin.planners)].append(chain)
    return list(strata.values())


def stored_diagnoses(store: Store) -> Diagnoses:
    return DIAGNOSES_JSON.validate_json(store.find(DIAGNOSES_KEY) or "{}")


def root_causes(chains: Sequence[Chain], diagnoses: Mapping[str, Diagnosis]) -> list[RootCause]:
    """The one with the worst outcome first."""
    by_mechanism = defaultdict[Mechanism, list[Chain]](list)
    for stratum in alike(chains):
        for chain, mechanism in _mechanisms(stratum, diagnoses):
            by_mechanism[mechanism].append(chain)
    shares = defaultdict[str, Counter[Mechanism]](Counter)
    for mechanism, its in sorted(by_mechanism.items()):
        for member in (member for chain in its for member in chain.members):
            shares[member.finding.signature][mechanism] += member.shrunk_from is None
    is_mixed = len({mechanism.planner for mechanism in by_mechanism}) > 1
    causes = [
        RootCause(
            mechanism=mechanism,
            is_mixed=is_mixed,
            chains=tuple(its),
            examined={
                chain.key: told
                for chain in its
                if (told := diagnoses.get(chain.key)) and told.mechanism == mechanism
            },
            signatures=_signatures(mechanism, shares),
        )
        for mechanism, its in sorted(by_mechanism.items())
    ]
    return sorted(causes, key=lambda cause: (cause.worst.harm, len(cause.found)), reverse=True)


def _mechanisms(
    stratum: Sequence[Chain], diagnoses: Mapping[str, Diagnosis]
) -> Iterator[tuple[Chain, Mechanism]]:
    """One that was not examined gets what most of the others had.

    So does a vague one, and one that differs only in how it fails at the same thing.
    """
    known = Counter(diagnoses[chain.key].mechanism for chain in stratum if chain.key in diagnoses)
    first = stratum[0].origin
    usual = max(known, key=known.__getitem__, default=None) or by_the_finding(
        first.finding, next(iter(first.planners), "")
    )
    is_ruling = not usual.is_vague and 2 * known[usual] > known.total()
    for chain in stratum:
        own = diagnoses[chain.key].mechanism if chain.key in diagnoses else usual
        is_alike = own.code in ("meets", "overruns") or own.subject == usual.subject != ""
        yield chain, usual if is_alike and is_ruling else own


def _signatures(mechanism: Mechanism, shares: Mapping[str, Counter[Mechanism]]) -> tuple[str, ...]:
    its: Collection[str] = [name for name, share in shares.items() if mechanism in share]
    chiefly = [name for name in its if shares[name].most_common(1)[0][0] == mechanism]
    return tuple(sorted(chiefly or its, key=lambda name: (-shares[name][mechanism], name)))
