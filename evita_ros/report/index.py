"""Every finding, and each cell's scenarios, as the data that assets/finder.js looks them up in."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from evita_ros.local_paths import without_folders
from evita_ros.printable import printable
from evita_ros.report.anchors import anchor_of, run_name
from evita_ros.report.commands import campaign_commands, film_command, log_commands
from evita_ros.report.places import square_of
from evita_ros.report.rows import Row, detail_of
from evita_ros.report.survey import Survey
from evita_ros.triage.groups import Member

MOST_FINDINGS = 50_000
_LONGEST_TEXT = 300  # characters


def index_data(
    rows: Sequence[Row], survey: Survey, log_names: Mapping[str, str], *, has_map: bool
) -> dict[str, Any]:
    """Beyond `MOST_FINDINGS`, the largest groups keep only their simplest members."""
    rows = rows[:MOST_FINDINGS]
    share = _fair_share([len(row.group.members) for row in rows], MOST_FINDINGS)
    groups = [
        {
            "anchor": anchor_of(row.group.signature),
            "signature": _for_shell(row.group.signature),
            "title": _shown(row.group.title),
            "gravity": row.gravity,
            "members": [_member(one, log_names) for one in row.group.members[:share]],
            "leftOut": len(row.group.members[share:]),
        }
        for row in rows
    ]
    cells = {
        f"{forward},{left}": {
            "count": survey.cell_counts[forward, left],
            "visits": [
                [
                    run_name(one.scenario, one.source),
                    one.step,
                    one.vehicle,
                    _file(one.file, log_names),
                ]
                for one in visits
            ],
        }
        for (forward, left), visits in survey.cell_visits.items()
    }
    return {"groups": groups, "cells": cells, "commands": _commands(survey, has_map=has_map)}


def _fair_share(sizes: Iterable[int], room: int) -> int:
    """The most that any may keep, if all together are to fit."""
    ascending = sorted(sizes)
    for done, size in enumerate(ascending):
        if size * (len(ascending) - done) > room:
            return room // (len(ascending) - done)
        room -= size
    return max(ascending, default=0)


def _member(member: Member, log_names: Mapping[str, str]) -> list[object]:
    finding = member.finding
    return [
        run_name(member.scenario, member.source),
        finding.step,
        finding.vehicles,
        member.vehicles,
        *square_of(finding),
        finding.impact and finding.impact.collision_class,
        _shown(detail_of(finding)),
        member.shrunk_from,
        _file(member.file, log_names),
        member.utc,
    ]


def _file(file: str | None, log_names: Mapping[str, str]) -> tuple[str, str] | None:
    """Its name for people, and for a shell."""
    return (_shown(log_names[file]), _for_shell(log_names[file])) if file else None


def _commands(survey: Survey, *, has_map: bool) -> dict[str, dict[str, str]]:
    """The page puts values in place of the words in capitals."""
    folder = Path()
    if survey.files:
        log = "%FILE" if survey.has_namesakes else None
        of_logs = log_commands(folder, "%ID", "%SECONDS", log) if has_map else {}
        return dict.fromkeys(("scenario", "found", "shrunk"), of_logs)
    film = film_command(folder, "%ID", "%SIGNATURE")
    return {
        "scenario": film_command(folder, "%ID", None) | campaign_commands(folder, "%ID", None),
        "found": film | campaign_commands(folder, "%ID", "%SIGNATURE"),
        "shrunk": film | campaign_commands(folder, "%ID", "%SIGNATURE", is_shrunk=True),
    }


def _shown(text: str) -> str:
    text = printable(without_folders(text) if "/" in text else text)
    return text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}…"


def _for_shell(text: str) -> str:
    return shlex.quote(printable(without_folders(text)))
