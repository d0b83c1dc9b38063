"""What a page shows of one failure's run: its player's data, and its planner's traceback."""

from markupsafe import Markup

from evita_ros.core.outcome import PLANNER_FAILURE
from evita_ros.report.clip import clip_data
from evita_ros.report.roads import RoadTable
from evita_ros.report.shell import as_json
from evita_ros.triage.evidence import Evidence
from evita_ros.triage.examination import Examined


def clip_of(run: Examined, roads: RoadTable) -> Markup:
    evidence = run.evidence
    clip = clip_data(evidence.trace, evidence.outcome, evidence.member.finding)
    clip["road"] = roads.index_of(evidence.road)
    clip["dangerousFrom"] = run.explanation.dangerous_step
    return as_json(clip)


def traceback_of(evidence: Evidence) -> str:
    finding = evidence.member.finding
    drives = evidence.outcome.drives if finding.kind == PLANNER_FAILURE else ()
    return "".join(one.traceback for one in drives if one.vehicle in finding.vehicles)
