"""What the report tells of a group's members: their runs, explanations and commands."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, zip_longest

from markupsafe import Markup

from evita_ros.report.failure_clip import clip_of, traceback_of
from evita_ros.report.roads import RoadTable
from evita_ros.report.rows import Row, by_claim
from evita_ros.results.store import Store, StoredRun
from evita_ros.triage.evidence import Evidence, evidence_with
from evita_ros.triage.examination import examined
from evita_ros.triage.explanation import Explanation
from evita_ros.triage.groups import Member
from evita_ros.triage.rss.settings import RssSettings
from evita_ros.triage.scripted import ScriptedTest

MOST_CARDS = 200
MOST_PLAYERS = 60  # one for each group
MOST_FURTHER = 20  # players of further members
PLAYER_BYTES = 7_000_000  # for the runs and their maps together
_MOST_TRIED = 2_000  # further members, of which few may have a stored run
_MOST_KEPT = 12  # unpacked runs
_LONGEST_TRACEBACK = 4000  # characters


@dataclass(frozen=True, slots=True, kw_only=True)
class Card:
    """`member` is the one that is shown. `clip` is the JSON of its player.

    `further` are those of the group's other members that can be watched.
    """

    row: Row
    member: Member
    clip: Markup | None = None
    is_crowded_out: bool = False
    explanation: Explanation | None = None
    scripted: ScriptedTest | None = None
    traceback: str = ""
    further: tuple["Card", ...] = ()

    @property
    def is_emergent(self) -> bool:
        return self.scripted is not None and self.scripted.verdict == "emergent"


class _Players:
    """Makes cards with players, and counts their bytes."""

    def __init__(self, store: Store, road_table: RoadTable, rss: RssSettings) -> None:
        self._store, self._road_table, self._rss = store, road_table, rss
        self._size = self.count = 0
        self._runs: dict[int, StoredRun] = {}

    @property
    def has_room(self) -> bool:
        return self._size + self._road_table.size < PLAYER_BYTES

    def card(self, row: Row, *members: Member) -> Card | None:
        """Of the first whose run is stored."""
        for member in members:
            if (run := self._run_of(member)) and run.trace.frames:
                evidence = evidence_with(self._store, member, run)
                card = _card_with_player(row, evidence, self._road_table, self._rss)
                self.count, self._size = self.count + 1, self._size + len(card.clip or "")
                return card
        return None

    def _run_of(self, member: Member) -> StoredRun | None:
        """Unpacking costs the most, and one scenario often has several findings."""
        if member.scenario in self._runs:
            return self._runs[member.scenario]
        run = self._store.stored_run(member.scenario, member.finding, member.source)
        if run and member.source is None and len(self._runs) < _MOST_KEPT:
            self._runs[member.scenario] = run
        return run


def cards_of(
    store: Store,
    rows: Sequence[Row],
    road_table: RoadTable,
    rss: RssSettings,
    wanted: Sequence[Member] = (),
) -> list[Card]:
    """`wanted` are the members that have the first claim to a further player."""
    players, cards = _Players(store, road_table, rss), {}
    for row in by_claim(rows)[:MOST_CARDS]:
        has_room = players.count < MOST_PLAYERS and players.has_room
        card = players.card(row, *row.group.members) if has_room else None
        plain = Card(row=row, member=row.group.first, is_crowded_out=not has_room)
        cards[row.group.signature] = card or plain
    further, most = defaultdict[str, list[Card]](list), players.count + MOST_FURTHER
    for member in _further_members(cards, wanted):
        if players.count == most or not players.has_room:
            break
        signature = member.finding.signature
        if card := players.card(cards[signature].row, member):
            if cards[signature].clip:
                further[signature].append(card)
            else:
                cards[signature] = card
    whole = (replace(card, further=tuple(further[name])) for name, card in cards.items())
    return sorted(whole, key=lambda card: card.row.number)


def _further_members(cards: dict[str, Card], wanted: Sequence[Member]) -> Iterator[Member]:
    """After the `wanted`, each group's worst, and then the groups take turns."""
    groups = [card.row.group for card in cards.values() if card.clip]
    turns = chain.from_iterable(zip_longest(*(group.members for group in groups)))
    candidates = chain(wanted, (group.worst for group in groups), filter(None, turns))
    seen = {card.member for card in cards.values() if card.clip}
    for member in islice(candidates, _MOST_TRIED):
        card = cards.get(member.finding.signature)
        if card and member not in seen and _may_be_stored(member, card.row):
            seen.add(member)
            yield member


def _may_be_stored(member: Member, row: Row) -> bool:
    """A log keeps only the simplest finding of each signature."""
    of_its_log = (one for one in row.group.members if one.source == member.source)
    return member.source is None or next(of_its_log) == member


def _card_with_player(
    row: Row, evidence: Evidence, road_table: RoadTable, rss: RssSettings
) -> Card:
    run = examined(evidence, rss)
    return Card(
        row=row,
        member=evidence.member,
        clip=clip_of(run, road_table),
        explanation=run.explanation,
        scripted=evidence.scripted,
        traceback=_end_of(traceback_of(evidence)),
    )


def _end_of(traceback: str) -> str:
    """In whole lines, since the rest of a path is not known as one."""
    if len(traceback) <= _LONGEST_TRACEBACK:
        return traceback
    return traceback[-_LONGEST_TRACEBACK:].partition("\n")[2]
