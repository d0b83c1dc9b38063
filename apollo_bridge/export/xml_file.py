"""A scenario as a file that CommonRoad's XSD accepts."""

import contextlib
import copy
import logging
import tempfile
import uuid
from importlib.resources import files
from pathlib import Path

from commonroad.common.writer import file_writer_xml
from commonroad.planning.planning_problem import PlanningProblemSet
from commonroad.scenario.scenario import Scenario
from lxml import etree

from apollo_bridge.errors import ApolloDataError
from apollo_bridge.notes import Notes

AUTHOR = "apollo_bridge"
_DECIMALS = 6  # The writer's own four would turn a heading by 0.006 degrees.


def write_xml(
    scenario: Scenario, problems: PlanningProblemSet, path: Path, *, overwrite: bool
) -> tuple[str, ...]:
    notes = Notes()
    try:
        if not (overwrite or _is_free(path)):
            raise ApolloDataError(path, "exists and is not ours; overwrite=True replaces it")
        tree = _tree(scenario, problems)
        for obstacle in tree.findall("dynamicObstacle"):
            _start_at_step_zero(obstacle, notes)
        for lanelet in tree.findall("lanelet"):
            _sort_types(lanelet)
        etree.indent(tree)
        schema = _schema()
        if not schema.validate(tree):
            raise ApolloDataError(path, f"would not be valid CommonRoad: {schema.error_log[0]}")
        _write_whole(path, etree.tostring(tree, xml_declaration=True, encoding="utf-8") + b"\n")
    except OSError as error:
        raise ApolloDataError(path, f"cannot be written: {error.strerror}") from error
    return notes.lines()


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


def _tree(scenario: Scenario, problems: PlanningProblemSet) -> etree._ElementTree:
    def is_news(record: logging.LogRecord) -> bool:
        # The writer announces the format's successor once for each lane of each junction.
        return not record.getMessage().startswith("After 2020a format")

    writer = file_writer_xml.XMLFileWriter(scenario, problems, decimal_precision=_DECIMALS)
    # The writer only writes to files, and prints to standard output when it replaces one.
    with tempfile.TemporaryDirectory() as folder:
        draft = f"{folder}/draft.xml"
        file_writer_xml.logger.addFilter(is_news)
        try:
            writer.write_to_file(draft)
        finally:
            file_writer_xml.logger.removeFilter(is_news)
        return etree.parse(draft)


def _start_at_step_zero(obstacle: etree._Element, notes: Notes) -> None:
    """The XSD wants an initial state at step 0 and a trajectory, though that may start later."""
    initial, trajectory = obstacle.find("initialState"), obstacle.find("trajectory")
    step = initial.find("time/exact")
    if step.text != "0":
        notes.add("obstacles that appear later also have a state at step 0", obstacle.get("id"))
        if trajectory is None:
            trajectory = etree.SubElement(obstacle, "trajectory")
        trajectory.insert(0, copy.deepcopy(initial))
        trajectory[0].tag = "state"
        step.text = "0"
    elif trajectory is None:
        notes.add("obstacles seen at step 0 alone were left out", obstacle.get("id"))
        obstacle.getparent().remove(obstacle)


def _sort_types(lanelet: etree._Element) -> None:
    """They come from a set, whose order changes from one process to the next."""
    types = lanelet.findall("laneletType")
    for element, name in zip(types, sorted(element.text for element in types), strict=True):
        element.text = name


def _schema() -> etree.XMLSchema:
    xsd = files("commonroad.common") / "xml_definition_files" / "XML_commonRoad_XSD.xsd"
    return etree.XMLSchema(etree.fromstring(xsd.read_bytes()))
