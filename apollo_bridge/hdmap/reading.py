"""From a map file to an `HdMap`."""

import re
from os import PathLike
from pathlib import Path

import numpy as np
import shapely

from apollo_bridge.errors import ApolloDataError
from apollo_bridge.hdmap.areas import in_junctions, read_crosswalks, read_junctions
from apollo_bridge.hdmap.controls import read_controls, with_turn_bans
from apollo_bridge.hdmap.lanes import is_point, read_lanes
from apollo_bridge.hdmap.links import LaneGraph, declared_links, undeclared_links, with_links
from apollo_bridge.hdmap.model import HdMap, HdModel
from apollo_bridge.hdmap.remarks import HdMapRemark
from apollo_bridge.hdmap.signal_groups import signal_groups
from apollo_bridge.hdmap.source import MapSource
from apollo_bridge.mapmodel.model import ElementId
from apollo_bridge.mapmodel.remarks import Link, Remarks, listed
from apollo_bridge.schema import hdmap_pb
from apollo_bridge.schema.decoding import decode, decode_text

MAX_MAP_SIZE = 2**30  # bytes

# A map's folder also holds sim_map and routing_map, which are made from the base map.
_BASE_MAP_NAMES = ("base_map.bin", "base_map.txt")
_DECODERS = {".bin": decode, ".txt": decode_text}


def read_map(path: str | PathLike[str]) -> HdMap:
    """Read an Apollo HD map from a `.bin` file, a `.txt` file, or the folder of a `base_map`.

    Raises:
        ApolloDataError: The file cannot be read, is no map, or has no usable lane.
    """
    file, message = _read_message(Path(path))
    remarks = Remarks()
    source = MapSource(message, remarks)
    lanes = read_lanes(source)
    if not lanes:
        raise ApolloDataError(file, "has no lane with a centre line; is it Apollo's base_map?")
    links = declared_links(source, lanes)
    undeclared = undeclared_links(lanes, links)
    for link in undeclared:
        if all("car" in lanes[id_].users for id_ in link):
            remarks.add(HdMapRemark.UNDECLARED_LINK, Link(*link))
    for name in ("clear_area", "speed_bump", "parking_space"):
        if count := len(getattr(message, name)):
            remarks.add(HdMapRemark.UNSUPPORTED, f"{count} of {name}")

    # A signal must hold whoever can physically reach it, so these use the undeclared links too.
    graph = LaneGraph([*links, *undeclared])
    crosswalks = read_crosswalks(source)
    controls = read_controls(source, lanes, graph)
    lanes = in_junctions(source, with_turn_bans(source, lanes, controls))
    junctions = read_junctions(source, lanes, crosswalks)
    elements: list[ElementId] = [("lane", id_) for id_ in lanes]
    elements += [("crosswalk", id_) for id_ in crosswalks]
    elements += controls
    elements += [("junction", id_) for id_ in junctions]
    apollo_ids = dict(enumerate(elements, start=1))
    unlinked = HdModel(
        lanes=lanes,
        ids={element: number for number, element in apollo_ids.items()},
        source_ids={number: id_ for number, (_, id_) in apollo_ids.items()},
        controls=controls,
        crosswalks=crosswalks,
        junctions=junctions,
        projection=_projection(message),
        allows_turn_on_red=True,
    )
    model = with_links(unlinked, links)
    _remark_crossed_outlines(model, remarks)
    _remark_unheld_approaches(model, graph, remarks)
    noted_ids: dict[str, tuple[str, ...]] = {}
    for one in remarks.all():  # two kinds of remark may be worded alike
        noted_ids[one.text] = tuple(dict.fromkeys((*noted_ids.get(one.text, ()), *one.elements)))
    return HdMap(
        path=file,
        commonroad_ids=model.ids,
        apollo_ids=apollo_ids,
        centre_lines={id_: lane.centre for id_, lane in lanes.items()},
        stated_lengths={id_: one.length for id_, one in source.lanes.items() if is_point(one)}
        | {id_: lane.stated_length for id_, lane in lanes.items()},
        junction_outlines={
            id_: one.outline for id_, one in junctions.items() if one.outline is not None
        },
        undeclared_links=undeclared,
        signal_groups=signal_groups(model, graph),
        notes=tuple(listed(*item) for item in noted_ids.items()),
        noted_ids=noted_ids,
        _model=model,
        _remarks=remarks.all(),
    )


def _projection(message: hdmap_pb.Map) -> str:
    """One with more than PROJ's own characters is damaged, and could not be written as XML."""
    stated = message.header and message.header.projection
    text = b" ".join(stated.proj.rstrip(b"\0").split()) if stated else b""
    return text.decode() if re.fullmatch(rb"[ -~]*", text) else ""


def _read_message(path: Path) -> tuple[Path, hdmap_pb.Map]:
    try:
        file = _base_map_in(path) if path.is_dir() else path
        if (size := file.stat().st_size) > MAX_MAP_SIZE:
            raise ApolloDataError(file, f"has {size} bytes; the limit for a map is {MAX_MAP_SIZE}")
        if size == 0:
            raise ApolloDataError(file, "is empty")
        decoder = _DECODERS.get(file.suffix.lower())
        if decoder is None:
            raise ApolloDataError(file, "an Apollo map is a .bin or .txt file, or their folder")
        return file, decoder(hdmap_pb.Map, file.read_bytes())
    except OSError as error:
        raise ApolloDataError(path, error.strerror or str(error)) from error
    except ValueError as error:
        raise ApolloDataError(path, f"is damaged, or not an Apollo HD map ({error})") from error


def _base_map_in(folder: Path) -> Path:
    files = {file.name.lower(): file for file in folder.iterdir()}
    for name in _BASE_MAP_NAMES:
        if name in files:
            return files[name]
    hint = "; Apollo's proto_map_generator makes one from base_map.xml"
    raise ApolloDataError(
        folder, f"holds no {' or '.join(_BASE_MAP_NAMES)}{hint if 'base_map.xml' in files else ''}"
    )


def _remark_crossed_outlines(model: HdModel, remarks: Remarks) -> None:
    for id_, lane in model.lanes.items():
        if not shapely.Polygon(np.vstack([lane.right, lane.left[::-1]])).is_valid:
            remarks.add(HdMapRemark.CROSSED_OUTLINE, id_)


def _remark_unheld_approaches(model: HdModel, graph: LaneGraph, remarks: Remarks) -> None:
    """No signal cycle keeps the traffic of these lanes away from traffic that has green."""
    lanes = model.lanes
    signals = (control for (kind, _), control in model.controls.items() if kind == "signal")
    lit = {lanes[id_].junction for one in signals for ids in one.exits.values() for id_ in ids}
    for junction in (junction for junction in model.junctions if junction in lit):
        for id_ in (id_ for id_, lane in lanes.items() if lane.junction == junction):
            for before in graph.predecessors[id_]:
                is_held = before in model.stops or id_ in model.stops
                is_for_cars = "car" in lanes[before].users & lanes[id_].users
                if is_for_cars and lanes[before].junction != junction and not is_held:
                    remarks.add(HdMapRemark.UNHELD_APPROACH, before)
