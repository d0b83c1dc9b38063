"""What follows the # in a link. It names a failure, so it holds when the report is written again.

assets/addresses.js reads these, and makes those of members in the same way.
"""

import hashlib
from urllib.parse import quote

from evita_ros.core.vehicle import STEP
from evita_ros.local_paths import without_folders
from evita_ros.triage.groups import Member

_LONGEST = 200  # characters


def anchor_of(name: str) -> str:
    """Of a signature or a cause's id. It has no slash, and nothing that a browser would encode."""
    anchor = quote(without_folders(name), safe="@:+=,", errors="backslashreplace")
    if len(anchor) <= _LONGEST:
        return anchor
    return f"{anchor[:_LONGEST]}~{hashlib.sha256(anchor.encode()).hexdigest()[:8]}"


def run_name(scenario: int, source: int | None) -> str:
    """Each bag counts its own scenarios."""
    return str(scenario) if source in (None, scenario) else f"{source}.{scenario}"


def member_anchor(member: Member) -> str:
    """As in `collision@road-1:standing+straight/17/9.9s/1+2`."""
    finding = member.finding
    parts = (
        anchor_of(finding.signature),
        run_name(member.scenario, member.source),
        f"{finding.step * STEP:.1f}s",
        "+".join(map(str, finding.vehicles)),
    )
    return "/".join(parts)
