"""What the report tells of one group: its run, its explanation and its commands."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from markupsafe import Markup

from evita_ros.core.outcome import PLANNER_FAILURE
from evita_ros.report.clip import clip_data
from evita_ros.report.roads import RoadTable
from evita_ros.report.rows import Row, by_claim
from evita_ros.report.shell import as_json
from evita_ros.results.store import Store
from evita_ros.triage.commands import command_line
from evita_ros.triage.evidence import Evidence, evidence_of
from evita_ros.triage.examination import examined
from evita_ros.triage.explanation import Explanation
from evita_ros.triage.groups import Member
from evita_ros.triage.rss.settings import RssSettings
from evita_ros.triage.scripted import ScriptedTest

MOST_CARDS = 200
MOST_PLAYERS = 60
PLAYER_BYTES = 7_000_000  # for the runs and their maps together
_LONGEST_TRACEBACK = 4000  # characters


@dataclass(frozen=True, slots=True, kw_only=True)
class Card:
    """`member` is the one that is shown. `clip` is the JSON of its player."""

    row: Row
    member: Member
    clip: Markup | None = None
    is_crowded_out: bool = False
    explanation: Explanation | None = None
    scripted: ScriptedTest | None = None
    traceback: str = ""

    @property
    def is_emergent(self) -> bool:
        return self.scripted is not None and self.scripted.verdict == "emergent"

    def commands(self, folder: Path) -> dict[str, str]:
        names = ["replay", "explain", *(["shrink"] if self.member.shrunk_from is None else [])]
        return {name: command_line(name, folder, self.member.scenario) for name in names}


def cards_of(
    store: Store, rows: Sequence[Row], road_table: RoadTable, rss: RssSettings
) -> list[Card]:
    cards, players, size = [], 0, 0
    for row in by_claim(rows)[:MOST_CARDS]:
        has_room = players < MOST_PLAYERS and size + road_table.size < PLAYER_BYTES
        evidence = evidence_of(store, *row.group.members) if has_room else None
        if evidence and evidence.trace.frames:
            cards.append(card := _card_with_player(row, evidence, road_table, rss))
            players, size = players + 1, size + len(card.clip or "")
        else:
            cards.append(Card(row=row, member=row.group.first, is_crowded_out=not has_room))
    return sorted(cards, key=lambda card: card.row.number)


def _card_with_player(
    row: Row, evidence: Evidence, road_table: RoadTable, rss: RssSettings
) -> Card:
    finding, outcome = evidence.member.finding, evidence.outcome
    explanation = examined(evidence, rss).explanation
    clip = clip_data(evidence.trace, outcome, finding)
    clip["road"] = road_table.index_of(evidence.road)
    clip["dangerousFrom"] = explanation.dangerous_step
    traceback = "".join(one.traceback for one in outcome.drives if one.vehicle in finding.vehicles)
    return Card(
        row=row,
        member=evidence.member,
        clip=as_json(clip),
        explanation=explanation,
        scripted=evidence.scripted,
        traceback=_end_of(traceback) if finding.kind == PLANNER_FAILURE else "",
    )


def _end_of(traceback: str) -> str:
    """In whole lines, since the rest of a path is not known as one."""
    if len(traceback) <= _LONGEST_TRACEBACK:
        return traceback
    return traceback[-_LONGEST_TRACEBACK:].partition("\n")[2]
