"""A scenario as a file that CommonRoad's XSD accepts."""

import contextlib
import copy
import uuid
from pathlib import Path

from commonroad.planning.planning_problem import PlanningProblemSet
from commonroad.scenario.scenario import Scenario
from lxml import etree

from apollo_bridge.errors import ApolloDataError
from apollo_bridge.export.remarks import ExportRemark
from apollo_bridge.mapmodel.commonroad import InvalidXmlError, valid_xml, xml_tree
from apollo_bridge.mapmodel.remarks import Remarks

AUTHOR = "apollo_bridge"
_DECIMALS = 6  # The writer's own four would turn a heading by 0.006 degrees.


def write_xml(
    scenario: Scenario, problems: PlanningProblemSet, path: Path, *, overwrite: bool
) -> tuple[str, ...]:
    notes = Remarks()
    try:
        if not (overwrite or _is_free(path)):
            raise ApolloDataError(path, "exists and is not ours; overwrite=True replaces it")
        tree = xml_tree(scenario, problems, _DECIMALS)
        for obstacle in tree.findall("dynamicObstacle"):
            _start_at_step_zero(obstacle, notes)
        _write_whole(path, valid_xml(tree) + b"\n")
    except InvalidXmlError as error:
        raise ApolloDataError(path, f"would not be valid CommonRoad: {error}") from error
    except OSError as error:
        raise ApolloDataError(path, f"cannot be written: {error.strerror}") from error
    return tuple(map(str, notes.all()))


def _is_free(path: Path) -> bool:
    if not path.is_file():
        return True
    with path.open("rb") as file:
        start = file.read(1000)
    return not start or f' author="{AUTHOR}"'.encode() in start


def _write_whole(path: Path, content: bytes) -> None:
    """A full disk spoils no earlier file."""
    if path.exists() and not path.is_file():  # such as /dev/stdout
        path.write_bytes(content)
        return
    draft = path.resolve().with_name(f".{uuid.uuid4().hex}")
    try:
        draft.write_bytes(content)
        draft.replace(path.resolve())
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def _start_at_step_zero(obstacle: etree._Element, notes: Remarks) -> None:
    """The XSD wants an initial state at step 0 and a trajectory, though that may start later."""
    initial, trajectory = obstacle.find("initialState"), obstacle.find("trajectory")
    step = initial.find("time/exact")
    if step.text != "0":
        notes.add(ExportRemark.LATE_OBSTACLE, obstacle.get("id"))
        if trajectory is None:
            trajectory = etree.SubElement(obstacle, "trajectory")
        trajectory.insert(0, copy.deepcopy(initial))
        trajectory[0].tag = "state"
        step.text = "0"
    elif trajectory is None:
        notes.add(ExportRemark.BRIEF_OBSTACLE, obstacle.get("id"))
        obstacle.getparent().remove(obstacle)
