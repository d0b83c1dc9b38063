"""What became of the road users beside the AVs in one run."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from evita_ros.core.agents.av import AV
from evita_ros.core.agents.pedestrian import Pedestrian
from evita_ros.core.agents.recorded import RecordedTrajectory
from evita_ros.core.vehicle import VehicleState
from evita_ros.run.single import Run
from evita_ros.scenarios.entries import type_name

HEADERS = ("others", "type", "count", "ids", "collided", "never entered")
_MOST_IDS = 6


def traffic_rows(run: Run) -> Iterator[tuple[object, ...]]:
    """One for each behaviour and type. Pedestrians on crosswalks have a table of their own."""
    entered: dict[int, VehicleState] = {}
    for frame in run.trace.frames:
        entered.update(frame.others)
    alike = defaultdict[tuple[str, str], list[int]](list)
    for i, spec in sorted(run.scenario.agents.items()):
        if not isinstance(one := spec.behaviour, AV | Pedestrian):
            state = one.states[0] if isinstance(one, RecordedTrajectory) else entered.get(i)
            kind = spec.type or (state.kind if state else "vehicle")
            alike[one.kind, type_name(kind)].append(i)
    findings = (*run.outcome.findings, *run.outcome.excused)
    struck = {i for found in findings if found.impact for i in found.vehicles}
    for key, ids in sorted(alike.items()):
        collided, absent = [i for i in ids if i in struck], [i for i in ids if i not in entered]
        yield *key, f"{len(ids):,}", *map(_listed, (ids, collided, absent))


def _listed(ids: Sequence[int]) -> str:
    return ", ".join(map(str, ids[:_MOST_IDS])) + (", ..." if ids[_MOST_IDS:] else "")
