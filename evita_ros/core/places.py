"""A map cut into few places: its junctions, and the stretches of road whose lanes do not change."""

import functools
from collections.abc import Mapping

from evita_ros.core.geometry import nearest_on_polyline
from evita_ros.core.junctions import declared_id, junction_ids
from evita_ros.core.lazy import nx
from evita_ros.core.road import RoadMap

_MOUTH = 12.0  # m before and after a junction, where its stop lines and crosswalks lie


def place_at(road: RoadMap, lane: int, x: float, y: float) -> str:
    """By the junction's id, or else by its lowest lane's. It follows from the map alone."""
    junctions, stretches = _places(road)
    here = road.lanes[lane]
    s = nearest_on_polyline(here.centre, x, y)[0]
    near = [
        lane,
        *(here.successors if here.length - s < _MOUTH else ()),
        *(road.predecessors[lane] if s < _MOUTH else ()),
    ]
    junction = next((junctions[i] for i in near if i in junctions), None)
    kind, number = ("road", stretches[lane]) if junction is None else ("junction", junction)
    return "_".join(f"{kind}-{road.source_ids.get(number, number)}".split())


@functools.lru_cache(maxsize=8)
def _places(road: RoadMap) -> tuple[Mapping[int, int], Mapping[int, int]]:
    junctions: dict[int, int] = {}
    for lowest, own in nx.utils.groups(junction_ids(road)).items():
        junctions |= dict.fromkeys(own, declared_id(road, own) or lowest)
    lanes = [lane for lane in road.lanes.values() if lane.id not in junctions]
    joined = nx.utils.UnionFind(lane.id for lane in lanes)
    for lane in lanes:
        joined.union(lane.id, *(i for i in lane.alongside if i not in junctions))
    sections = {i: frozenset(section) for section in joined.to_sets() for i in section}
    for section in set(sections.values()):
        after = [i for lane in section for i in road.lanes[lane].successors]
        before = [i for lane in after for i in road.predecessors[lane]]
        is_one_to_one = len(after) == len(section) and sorted(before) == sorted(section)
        if is_one_to_one and sections.get(after[0]) == frozenset(after):
            joined.union(*section, *after)
    return junctions, {i: min(stretch) for stretch in joined.to_sets() for i in stretch}
