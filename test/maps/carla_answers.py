"""What CARLA's own reader makes of an OpenDRIVE map. It crashes on some, so it runs apart."""

import hashlib
import itertools
import json
import math
import subprocess
import sys
from pathlib import Path

from lxml import etree

STATIONS = (0.1, 0.5, 0.9)  # of a lane section's length
PAST_SIGN = 6.0  # m; a lane is not cut for a limit within 5 m of its end


def answers(path, cache):
    """None where CARLA cannot read the map."""
    digest = hashlib.sha256(path.read_bytes() + Path(__file__).read_bytes()).hexdigest()
    file = cache / f"{digest}.json"
    if not file.exists():
        cache.mkdir(parents=True, exist_ok=True)
        file.write_text("null")
        command = [sys.executable, __file__, path, file]
        subprocess.run(command, capture_output=True, timeout=300, check=False)
    return json.loads(file.read_text())


def root_of(path):
    text = path.read_bytes()
    root = etree.fromstring(text[text.index(b"<OpenDRIVE") :])
    for element in root.iter(etree.Element):
        element.tag = etree.QName(element).localname
    return root


def _name(at):
    return f"{at.road_id}.{at.section_id}.{at.lane_id}"


def _place(at):
    """CARLA's y and yaw are mirrored."""
    location, yaw = at.transform.location, at.transform.rotation.yaw
    return [location.x, -location.y, location.z, -math.radians(yaw)]


def _sections(root):
    """By road and index: the start, the length and the lanes' ids."""
    found = {}
    for road in root.iterfind("road"):
        sections = road.findall("lanes/laneSection")
        ends = [float(one.get("s")) for one in sections] + [float(road.get("length"))]
        for k, (section, start, end) in enumerate(zip(sections, ends, ends[1:], strict=False)):
            lanes = [int(one.get("id")) for one in section.xpath("left/lane | right/lane")]
            found[int(road.get("id")), k] = start, end - start, lanes
    return found


def _lanes(town, sections):
    """CARLA lists only the lanes of the type driving, so the file says where to ask."""
    for (road, _), (start, length, lanes) in sections.items():
        for lane, share in itertools.product(lanes, STATIONS):
            if at := town.get_waypoint_xodr(road, lane, start + share * length):
                yield {"lane": _name(at), "type": str(at.lane_type), "at": _place(at)}


def _links(town, sections):
    """CARLA pairs a dead end with whatever lies at its end, though nothing can go on from it."""
    for before, after in town.get_topology():
        _, length, _ = sections[before.road_id, before.section_id]
        if before.road_id != after.road_id or before.next(length + 1e-3):
            yield _name(before), _name(after)


def _signals(town):
    for mark in town.get_all_landmarks():
        spans = (range(min(span), max(span) + 1) for span in mark.get_lane_validities())
        for lane in sorted({lane for span in spans for lane in span} - {0}):
            # At its very ends, CARLA may find no lane on a road.
            nearby = (mark.s, mark.s + 0.01, mark.s - 0.01)
            found = (town.get_waypoint_xodr(mark.road_id, lane, s) for s in nearby)
            if at := next(filter(None, found), None):
                onward = at.next(PAST_SIGN) if mark.type == "274" else []
                yield {
                    "id": mark.id,
                    "type": mark.type,
                    "value": mark.value,
                    "unit": mark.unit,
                    "lane": _name(at),
                    "past": [{"lane": _name(one), "at": _place(one)} for one in onward],
                }


def _ask(path):
    import carla

    town, sections = (
        carla.Map(path.stem, path.read_text(errors="replace")),
        _sections(root_of(path)),
    )
    return {
        "lanes": list(_lanes(town, sections)),
        "driving": sorted({_name(before) for before, _ in town.get_topology()}),
        "links": sorted(set(_links(town, sections))),
        "signals": list(_signals(town)),
    }


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(json.dumps(_ask(Path(sys.argv[1]))))
