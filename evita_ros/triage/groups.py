"""Findings with one signature, which share a kind, a place and manoeuvres."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from evita_ros.analysis.oracles import oracle_of
from evita_ros.core.outcome import Finding
from evita_ros.results.store import Entry, Store

_MOVES = {
    "straight": "driving straight on",
    "crossing": "crossing",
    "oncoming": "oncoming",
    "lane_change": "changing lanes",
    "left_turn": "turning left",
    "right_turn": "turning right",
    "standing": "standing",
    "unseen": "gone",
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Member:
    """A finding in a scenario of so many road users.

    Of a log, `source` is its number in its folder, and `file` and `utc` tell where and when.
    """

    scenario: int
    finding: Finding
    vehicles: int
    pedestrians: int = 0
    others: int = 0
    planners: tuple[str, ...] = ()
    shrunk_from: int | None = None
    source: int | None = None
    file: str | None = None
    utc: str | None = None

    @property
    def rank(self) -> tuple[int, ...]:
        """The least is the simplest."""
        is_as_found = self.shrunk_from is None
        users = self.vehicles, self.pedestrians, self.others
        return *users, is_as_found, self.finding.step, self.scenario

    @property
    def harm(self) -> tuple[bool, int, float]:
        """The greatest is the worst: by its kind, and then by the speed of its impact."""
        finding = self.finding
        speed = finding.impact.speed if finding.impact else 0.0
        return not finding.is_later_impact, oracle_of(finding.kind).severity, speed


@dataclass(frozen=True, slots=True)
class Group:
    """`members` has the simplest first, which may be a shrunk one."""

    signature: str
    members: tuple[Member, ...]

    @property
    def first(self) -> Member:
        return self.members[0]

    @property
    def worst(self) -> Member:
        """Of equals, the simplest. Shrinking changes speeds, so its copies do not count."""
        return max(self.found or self.members, key=lambda member: member.harm)

    def is_among(self, signatures: Collection[str]) -> bool:
        return self.signature in signatures or all(
            member.finding.signature_with_folders in signatures for member in self.members
        )

    @property
    def found(self) -> list[Member]:
        """Those that are not shrunk copies of others."""
        return [member for member in self.members if member.shrunk_from is None]

    @property
    def collision_classes(self) -> Counter[tuple[str, int, int]]:
        impacts = (member.finding.impact for member in self.found)
        return Counter(impact.collision_class for impact in impacts if impact)

    @property
    def planners(self) -> Counter[str]:
        return Counter(name for member in self.found for name in sorted(set(member.planners)))

    @property
    def title(self) -> str:
        """The signature in words."""
        return self.what + self.circumstances

    @property
    def what(self) -> str:
        finding = self.first.finding
        what = "later impact of a pile-up" if finding.is_later_impact else finding.kind
        return what.replace("_", " ").capitalize()

    @property
    def circumstances(self) -> str:
        """The rest of the title."""
        finding = self.first.finding
        if finding.fault:
            return f": {finding.fault.replace('-', ' ')}"
        kind, _, name = finding.place.partition("-")
        road = "at junction" if kind == "junction" else "on the road of lane"
        where = f" {road} {name}" if name else ""
        doing = [
            _MOVES.get(one) or ("an " if one[0] in "aeiou" else "a ") + one for one in finding.pair
        ]
        if len(doing) == 1:
            return f"{where}, {doing[0]}"
        if len(finding.vehicles) == 1:
            other = f"one {doing[1]}" if finding.pair[1] in _MOVES else doing[1]
            return f"{where}, {doing[0]}, for {other}"
        if doing[0] == doing[1] and finding.pair[0] in _MOVES:
            return f"{where}: both {doing[0]}"
        return f"{where}: one {doing[0]}, the other {doing[1]}"


def members_of(entry: Entry) -> Iterator[Member]:
    """A shrunk scenario stands for the one failure that it was shrunk for."""
    outcome, origin, log = entry.outcome, entry.origin, entry.drive
    planners = {drive.vehicle: drive.planner for drive in outcome.drives if drive.planner}
    for finding in outcome.findings:
        if not origin or finding.signature == origin.signature:
            yield Member(
                scenario=entry.scenario,
                finding=finding,
                vehicles=len(outcome.drives),
                pedestrians=entry.pedestrians,
                others=entry.others,
                planners=tuple(planners[i] for i in finding.vehicles if i in planners),
                shrunk_from=origin.scenario if origin else None,
                source=entry.source,
                file=log.file_of(finding) if log else None,
                utc=log.utc_at(finding.step) if log else None,
            )


def grouped(members: Iterable[Member]) -> list[Group]:
    """By severity of kind, then the hardest impact, then size. Later impacts come last."""
    by_signature = defaultdict[str, list[Member]](list)
    for member in members:
        by_signature[member.finding.signature].append(member)
    groups = [
        Group(signature, tuple(sorted(its, key=lambda member: member.rank)))
        for signature, its in by_signature.items()
    ]
    return sorted(groups, key=_urgency)


def _urgency(group: Group) -> tuple[bool, int, float, int, str]:
    is_first_impact, severity, speed = group.worst.harm
    return not is_first_impact, -severity, -speed, -len(group.found), group.signature


def groups_of(store: Store) -> list[Group]:
    return grouped(one for entry in store.entries(only_findings=True) for one in members_of(entry))
