"""An Apollo HD map, converted just as `evita convert` does, so that both drive alike."""

import tempfile
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from evita_ros.errors import InputError, SetupError
from evita_ros.maps.remarks import Remark, RemarkKind

if TYPE_CHECKING:
    from evita_ros.maps.document import MapDocument

BASE_MAPS = ("base_map.bin", "base_map.txt")
_OF_NO_EFFECT: dict[str, RemarkKind] = {
    "elements without an id": "flaw",
    "lanes whose outline": "flaw",
    "left out, as CommonRoad has no": "left_out",
}


def base_map_in(folder: Path) -> Path | None:
    try:
        files = {file.name.lower(): file for file in folder.iterdir()}
    except OSError:
        return None
    return next((files[name] for name in BASE_MAPS if name in files), None)


def read_apollo_map(path: Path) -> "MapDocument":
    # Imported here because it takes a second, and most maps do not need it.
    from apollo_bridge import ApolloDataError, read_map, to_commonroad
    from evita_ros.maps.commonroad.document import read_commonroad_map
    from evita_ros.maps.document import MapDocument

    try:
        hd_map = read_map(path)
        scene = to_commonroad(hd_map)
    except ApolloDataError as error:
        raise InputError(str(error)) from error
    # The writer rounds every number, and it writes only to files.
    with tempfile.TemporaryDirectory() as folder:
        draft = Path(folder, "map.xml")
        try:
            scene.write_xml(draft)
        except ApolloDataError as error:
            kind = SetupError if isinstance(error.__cause__, OSError) else InputError
            raise kind(f"{path}: its CommonRoad form {error.cause}") from error
        root = read_commonroad_map(draft).root
    root.set("date", f"{datetime.fromtimestamp(hd_map.path.stat().st_mtime, UTC):%Y-%m-%d}")
    return MapDocument(
        root=root,
        source_ids={number: name for number, (_, name) in hd_map.apollo_ids.items()},
        junction_outlines=tuple(hd_map.junction_outlines.values()),
        remarks=tuple(Remark(_kind_of(text), text, ids) for text, ids in hd_map.noted_ids.items()),
    )


def _kind_of(note: str) -> RemarkKind:
    return next((kind for start, kind in _OF_NO_EFFECT.items() if note.startswith(start)), "defect")
