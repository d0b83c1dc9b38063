"""A ticket's page: one HTML file that works offline."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from markupsafe import Markup

from evita_ros.core.vehicle import STEP
from evita_ros.report.failure_clip import clip_of, traceback_of
from evita_ros.report.roads import RoadTable
from evita_ros.report.shell import write_page
from evita_ros.results.log_store import LogStore
from evita_ros.results.store import Store
from evita_ros.ticket.contents import Contents, purpose_of
from evita_ros.ticket.of_logs import recorded_run
from evita_ros.triage.evidence import evidence_of
from evita_ros.triage.examination import Examined, examined
from evita_ros.triage.groups import Group
from evita_ros.triage.rss.settings import RssSettings

_ASSETS = (
    *("groups.css", "player.css", "ticket.css"),
    *("unpack.js", "viewport.js", "road.js", "clip.js", "scene.js", "timeline.js"),
    *("player.js", "ticket.js"),
)


class _Shown(NamedTuple):
    """`clip` is the JSON of its player."""

    run: Examined
    clip: Markup
    traceback: str


def write_ticket_page(path: Path, store: Store, contents: Contents, files: Sequence[str]) -> None:
    example, worst = contents.example, contents.cause.worst
    roads = RoadTable([(one.finding.x, one.finding.y) for one in (example, worst)])
    is_graver = worst.finding.kind != example.finding.kind
    graver = _worst_run(store, contents) if is_graver else None
    write_page(
        path,
        "ticket.html",
        _ASSETS,
        contents=contents,
        example=_shown(contents.run, roads),
        worst=_shown(graver, roads),
        title_of=lambda member: Group(member.finding.signature, (member,)).title,
        files={name: purpose_of(name) for name in files},
        maps=roads.maps,
        step_seconds=STEP,
    )


def _worst_run(store: Store, contents: Contents) -> Examined | None:
    if isinstance(store, LogStore):
        return recorded_run(store, contents.cause.worst, None)
    evidence = evidence_of(store, contents.cause.worst)
    return examined(evidence, RssSettings()) if evidence else None


def _shown(run: Examined | None, roads: RoadTable) -> _Shown | None:
    return _Shown(run, clip_of(run, roads), traceback_of(run.evidence)) if run else None
