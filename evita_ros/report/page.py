"""report.html, for a campaign's folder or one of analysed logs."""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from evita_ros.core.vehicle import STEP
from evita_ros.files.sealed_files import REPORT, REPORT_FILE
from evita_ros.local_paths import replace_paths, short_names
from evita_ros.report import cards
from evita_ros.report.anchors import anchor_of, member_anchor
from evita_ros.report.charts import plot, shade
from evita_ros.report.commands import campaign_commands, film_command, log_commands
from evita_ros.report.impacts import Impacts, class_in_words
from evita_ros.report.index import index_data
from evita_ros.report.packing import compressed
from evita_ros.report.pareto import pareto_chart
from evita_ros.report.places import places_data
from evita_ros.report.roads import RoadTable
from evita_ros.report.rows import by_claim, detail_of, rows_of
from evita_ros.report.shell import write_page
from evita_ros.report.stopping import stopping_of
from evita_ros.report.survey import Survey
from evita_ros.report.verdict import verdict_of
from evita_ros.results.store import Store, open_store
from evita_ros.triage.causes.investigation import causes_of
from evita_ros.triage.causes.listing import RootCause
from evita_ros.triage.commands import command_line
from evita_ros.triage.groups import grouped
from evita_ros.triage.rss.settings import RssSettings

MOST_ROWS = 5_000
MOST_CAUSES = 100
_ASSETS = (
    *("report.css", "causes.css", "groups.css", "finder.css", "player.css", "stopping.css"),
    *("unpack.js", "viewport.js", "road.js", "clip.js", "scene.js", "timeline.js"),
    *("player.js", "groups.js", "places.js", "findings.js", "finder.js", "addresses.js"),
)


def write_report(
    folder: Path, *, rss: RssSettings | None = None, known: Collection[str] | None = None
) -> Path:
    """`known` has the signatures of the baselines, if there are any; other groups are new."""
    path = folder / REPORT_FILE
    with open_store(folder) as store:
        REPORT.check(path)
        content = _content(store, rss or RssSettings(), known)
    # Its commands are run in its folder, wherever that has been moved or sent.
    write_page(path, "report.html", _ASSETS, folder=Path(), **content)
    return path


def _content(store: Store, rss: RssSettings, known: Collection[str] | None) -> dict[str, Any]:
    summary, settings = store.summary, in_words(store.shown_settings)
    survey = Survey(store.entries(only_findings=False))
    names = short_names(survey.files)  # many runs have an av1.record
    if names:
        summary = summary.model_copy(
            update={"warnings": [_named(w, names) for w in summary.warnings]}
        )
        survey.errors = [(drive, _named(error, names)) for drive, error in survey.errors]
        survey.unjudged = [one._replace(why=_named(one.why, names)) for one in survey.unjudged]
    causes = causes_of(store, survey.failures)
    rows = rows_of(grouped(survey.members), known)
    listed = sorted(by_claim(rows)[:MOST_ROWS], key=lambda row: row.number)
    road_table = RoadTable(
        [(row.group.first.finding.x, row.group.first.finding.y) for row in listed]
    )
    examples = [one for cause in causes[:MOST_CAUSES] for one in (cause.smallest, cause.worst)]
    shown = cards.cards_of(store, listed, road_table, rss, examples)
    numbers = {card.row.number for card in shown}
    # Bags with maps of their own share no coordinates.
    has_places = rows and (store.road or not any(m.finding.place for m in survey.members))
    places = (
        {**places_data(listed), "road": road_table.index_of(store.road)} if has_places else None
    )
    return {
        "summary": summary,
        "is_campaign": summary.is_campaign,
        "survey": survey,
        "stopping": stopping_of(store, causes),
        "verdict": verdict_of(summary, survey, rows, len(causes), known),
        "causes": causes,
        "most_causes": MOST_CAUSES,
        "causes_by_signature": _by_signature(causes),
        "rows": rows,
        "new_signatures": {row.group.signature for row in rows if row.is_new},
        "rows_by_signature": {row.group.signature: row for row in rows},
        "index": compressed(index_data(by_claim(rows), survey, names, has_map=bool(summary.map))),
        "cards": shown,
        "rest": [row for row in listed if row.number not in numbers],
        "places": places,
        "maps": road_table.maps,
        "impacts": Impacts(survey.members),
        "pareto": pareto_chart(survey.scored),
        "settings": settings,
        "cause_sources": sorted(survey.cause_sources or [settings.get("cause_source", "")]),
        "rss": in_words(rss.model_dump()),
        "log_names": names,
        "step_seconds": STEP,
        "plot": plot,
        "shade": shade,
        "class_in_words": class_in_words,
        "detail_of": detail_of,
        "anchor_of": anchor_of,
        "member_anchor": member_anchor,
        "command_line": command_line,
        "campaign_commands": campaign_commands,
        "film_command": film_command,
        "log_commands": log_commands,
    }


def _by_signature(causes: Sequence[RootCause]) -> dict[str, dict[int, RootCause]]:
    """The causes of each group's findings, by their numbers."""
    found = defaultdict[str, dict[int, RootCause]](dict)
    for number, cause in enumerate(causes[:MOST_CAUSES], 1):
        for group in cause.groups:
            found[group.signature][number] = cause
    return found


def in_words(settings: Mapping[str, object]) -> dict[str, str]:
    return {
        name: value
        if isinstance(value, str)
        else json.dumps(value, ensure_ascii=False, default=str)
        for name, value in sorted(settings.items())
    }


def _named(text: str, names: Mapping[str, str]) -> str:
    return replace_paths(text, lambda path: names.get(path, path))
