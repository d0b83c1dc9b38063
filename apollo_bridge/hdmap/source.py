"""The map file's elements by id, and how they overlap."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import TypeVar

from apollo_bridge.hdmap.remarks import HdMapRemark
from apollo_bridge.mapmodel.model import ElementId, ElementKind
from apollo_bridge.mapmodel.remarks import Remarks
from apollo_bridge.schema import hdmap_pb

ControlMessage = hdmap_pb.Signal | hdmap_pb.StopSign | hdmap_pb.YieldSign
_Element = TypeVar(
    "_Element", bound=hdmap_pb.Lane | hdmap_pb.Crosswalk | hdmap_pb.Junction | ControlMessage
)


def text_of(id_: hdmap_pb.Id | None) -> str:
    return id_.id if id_ else ""


class MapSource:
    def __init__(self, message: hdmap_pb.Map, remarks: Remarks) -> None:
        self.remarks = remarks
        self.lanes = self._by_id("lane", message.lane)
        self.crosswalks = self._by_id("crosswalk", message.crosswalk)
        self.junctions = self._by_id("junction", message.junction)
        control_lists: dict[ElementKind, Iterable[ControlMessage]] = {
            "signal": message.signal,
            "stop_sign": message.stop_sign,
            "yield_sign": message.yield_,
        }
        self.controls = {
            (kind, id_): control
            for kind, controls in control_lists.items()
            for id_, control in self._by_id(kind, controls).items()
        }
        self.road_of_lane = {
            lane.id: road
            for road in message.road
            for section in road.section
            for lane in section.lane_id
        }
        # For each junction and control: the lanes it overlaps, and how far along each if stated.
        self.overlapped_lanes: dict[ElementId, list[tuple[str, float | None]]] = defaultdict(list)
        for element, lane, start in self._lane_overlaps(message):
            self.overlapped_lanes[element].append((lane, start))

    def _by_id(self, kind: ElementKind, elements: Iterable[_Element]) -> dict[str, _Element]:
        table: dict[str, _Element] = {}
        for number, element in enumerate(elements):
            id_ = text_of(element.id)
            if not id_:
                id_ = f"unnamed_{kind}_{number}"
                self.remarks.add(HdMapRemark.UNNAMED, id_)
            if id_ in table:
                self.remarks.add(HdMapRemark.DUPLICATE_ID, f"{kind} {id_}")
            table[id_] = element
        return table

    def _lane_overlaps(
        self, message: hdmap_pb.Map
    ) -> Iterator[tuple[ElementId, str, float | None]]:
        """Follow each lane's overlaps to the elements that they name, as Apollo does."""
        overlaps = {text_of(overlap.id): overlap for overlap in message.overlap}
        listed: dict[str, dict[ElementId, set[str]]] = defaultdict(dict)
        for id_, junction in self.junctions.items():
            listed[id_]["junction", id_] = {overlap.id for overlap in junction.overlap_id}
        for element, control in self.controls.items():
            listed[element[1]][element] = {overlap.id for overlap in control.overlap_id}

        for lane_id, lane in self.lanes.items():
            for reference in lane.overlap_id:
                objects = overlaps[reference.id].object if reference.id in overlaps else []
                own = [o.lane_overlap_info for o in objects if text_of(o.id) == lane_id]
                start = next((info.start_s for info in own if info), None)
                for name in (text_of(o.id) for o in objects if not o.lane_overlap_info):
                    namesakes = listed.get(name, {})
                    is_ambiguous = len(namesakes) > 1 or name in self.crosswalks
                    for element, overlap_ids in namesakes.items():
                        if not is_ambiguous or reference.id in overlap_ids:
                            yield element, lane_id, start
