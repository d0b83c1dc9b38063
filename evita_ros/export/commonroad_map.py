"""A map of any format as CommonRoad XML, to which traffic and planning problems are added."""

import copy
import itertools
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from commonroad.common.common_scenario import FileInformation, ScenarioID
from commonroad.common.writer.file_writer_xml import TrafficLightCycleXMLNode
from commonroad.planning.planning_problem import PlanningProblemSet
from commonroad.scenario.scenario import Scenario

from apollo_bridge.mapmodel.commonroad import (
    InvalidXmlError,
    Phases,
    add_map,
    light_cycle,
    valid_xml,
    xml_tree,
)
from apollo_bridge.mapmodel.model import MapModel
from apollo_bridge.mapmodel.remarks import Remarks
from evita_ros.core.vehicle import STEP
from evita_ros.errors import InputError
from evita_ros.maps.commonroad.document import open_tree, quietly, read_road_tree, renumber
from evita_ros.maps.commonroad.xsd import conform, positive_ids
from evita_ros.maps.formats import COMMONROAD, format_of
from evita_ros.maps.reading import read_model

_EVERY_DIGIT = 30
_DATE = "2020-01-01"  # a copy of a map must give the same file, so its own date will not do


class CommonRoadMap:
    """The map's part of a file, which is made once for any number of scenarios.

    `renumbered` has the new id of each element whose own the XSD refuses.
    """

    def __init__(
        self,
        scenario: Scenario,
        date: str | None = None,
        renumbered: Mapping[int, int] | None = None,
    ) -> None:
        self.renumbered = renumbered or {}
        self.first_free_id: int = scenario.generate_object_id()
        with quietly():
            self._root = xml_tree(scenario, PlanningProblemSet(), _EVERY_DIGIT)
        if date and re.fullmatch(r"\d{4}-\d\d-\d\d", date):  # so an export is the same on any day
            self._root.set("date", date)
        conform(self._root)

    @classmethod
    def of_model(cls, model: MapModel, name: str, source: str) -> "CommonRoadMap":
        scenario = Scenario(STEP, ScenarioID(map_name=name), _credit(source=source))
        with quietly():
            add_map(scenario, model, itertools.count(max(model.ids.values()) + 1), {})
        return cls(scenario, _DATE)

    @classmethod
    def of_file(cls, path: Path) -> "CommonRoadMap":
        """A CommonRoad map keeps all that it holds, also what the model has no place for."""
        if (kind := format_of(path)) != COMMONROAD:
            return cls.of_model(read_model(path, Remarks()), kind.name, kind.name)
        root = read_road_tree(path, Remarks())
        renumbered = positive_ids(root)
        renumber(root, renumbered)
        scenario, _ = open_tree(root, path)
        _retime(scenario)
        keys = ("author", "affiliation", "source")
        scenario.file_information = _credit(*(root.get(key, "") for key in keys))
        return cls(scenario, root.get("date"), renumbered)

    def xml(
        self,
        problems: Iterable[Any],
        obstacles: Iterable[Any] = (),
        lights: Mapping[int, Phases] | None = None,
    ) -> bytes:
        """A file that the XSD accepts. `obstacles` are elements; `lights` go by the road's ids."""
        empty = Scenario(STEP, file_information=_credit())
        with quietly():
            added = xml_tree(empty, PlanningProblemSet(list(problems)), _EVERY_DIGIT)
        root = copy.deepcopy(self._root)
        root.extend([*obstacles, *added.findall("planningProblem")])
        elements = {int(light.get("id")): light for light in root.iterfind("trafficLight")}
        for number, phases in (lights or {}).items():
            light = elements[self.renumbered.get(number, number)]
            cycle = TrafficLightCycleXMLNode.create_node(light_cycle(phases))
            light.replace(light.find("cycle"), cycle)
        try:
            return valid_xml(root)
        except InvalidXmlError as error:
            raise InputError(
                f"the map {root.get('benchmarkID')} holds something that CommonRoad's XSD refuses; "
                f"export with --format yaml instead. The cause: {error!s:.200}"
            ) from error


def _credit(author: str = "", affiliation: str = "", source: str = "") -> FileInformation:
    return FileInformation(author=author, affiliation=affiliation, source=source)


def _retime(scenario: Scenario) -> None:
    """A light counts its phases in the file's time steps, which become ours."""
    scale, scenario.dt = scenario.dt / STEP, STEP
    for light in scenario.lanelet_network.traffic_lights:
        cycle = light.traffic_light_cycle
        cycle.time_offset = round(cycle.time_offset * scale)
        for phase in cycle.cycle_elements:
            phase.duration = max(round(phase.duration * scale), 1)
