"""From a map file to an `HdMap`."""

from os import PathLike
from pathlib import Path

from apollo_bridge.errors import ApolloDataError
from apollo_bridge.hdmap.areas import read_crosswalks, read_junctions
from apollo_bridge.hdmap.controls import read_controls
from apollo_bridge.hdmap.defects import note_crossed_outlines, note_unheld_approaches
from apollo_bridge.hdmap.lanes import read_lanes
from apollo_bridge.hdmap.links import LaneGraph, declared_links, undeclared_links
from apollo_bridge.hdmap.model import ElementId, HdMap, Layout
from apollo_bridge.hdmap.signal_groups import group_signals
from apollo_bridge.hdmap.source import MapSource
from apollo_bridge.notes import Notes
from apollo_bridge.schema import hdmap_pb
from apollo_bridge.schema.decoding import decode, decode_text, free_text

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
    notes = Notes()
    source = MapSource(message, notes)
    lanes = read_lanes(source)
    if not lanes:
        raise ApolloDataError(file, "has no lane with a centre line; is it Apollo's base_map?")
    links = declared_links(source, lanes)
    undeclared = undeclared_links(lanes, links)
    for before, after in undeclared:
        notes.add("links that only the geometry has, and Apollo cannot use", f"{before} to {after}")
    for name in ("clear_area", "speed_bump", "parking_space"):
        if count := len(getattr(message, name)):
            notes.add("left out, as CommonRoad has no such element", f"{count} of {name}")

    # A signal must hold whoever can physically reach it, so these use the undeclared links too.
    graph = LaneGraph([*links, *undeclared])
    crosswalks = read_crosswalks(source)
    projection = message.header and message.header.projection
    layout = Layout(
        lanes=lanes,
        links=links,
        crosswalks=crosswalks,
        controls=read_controls(source, lanes, graph),
        junctions=read_junctions(source, lanes, crosswalks),
        projection=free_text(projection.proj) if projection else "",
    )
    note_crossed_outlines(layout, notes)
    note_unheld_approaches(layout, graph, notes)
    apollo_ids = dict(enumerate(_elements(layout), start=1))
    return HdMap(
        path=file,
        commonroad_ids={element: id_ for id_, element in apollo_ids.items()},
        apollo_ids=apollo_ids,
        centre_lines={id_: lane.centre for id_, lane in lanes.items()},
        junction_outlines={
            id_: one.outline for id_, one in layout.junctions.items() if one.outline is not None
        },
        undeclared_links=undeclared,
        signal_groups=group_signals(layout, graph),
        notes=notes.lines(),
        noted_ids=notes.subjects(),
        _layout=layout,
    )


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


def _elements(layout: Layout) -> list[ElementId]:
    elements: list[ElementId] = [("lane", id_) for id_ in layout.lanes]
    elements += [("crosswalk", id_) for id_ in layout.crosswalks]
    elements += layout.controls
    elements += [("junction", id_) for id_ in layout.junctions]
    return elements
