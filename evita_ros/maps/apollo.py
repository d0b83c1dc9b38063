"""An Apollo HD map. `apollo_bridge` reads it, and is imported only then."""

from pathlib import Path
from typing import TYPE_CHECKING

from apollo_bridge.mapmodel.remarks import Remarks
from evita_ros.errors import InputError

if TYPE_CHECKING:
    from apollo_bridge.mapmodel.model import MapModel

BASE_MAPS = ("base_map.bin", "base_map.txt")
_DECIMALS = 6


def base_map_in(folder: Path) -> Path | None:
    try:
        files = {file.name.lower(): file for file in folder.iterdir()}
    except OSError:
        return None
    return next((files[name] for name in BASE_MAPS if name in files), None)


def read_model(path: Path, remarks: Remarks) -> "MapModel":
    from apollo_bridge import ApolloDataError, read_map
    from evita_ros.maps.assembly import rounded, with_one_line_a_lane

    try:
        hd_map = read_map(path)
    except ApolloDataError as error:
        raise InputError(str(error)) from error
    if not any("car" in lane.users for lane in hd_map._model.lanes.values()):
        raise InputError(f"{path}: no lane is of the type CITY_DRIVING, and Apollo drives no other")
    remarks.extend(hd_map._remarks)
    return rounded(with_one_line_a_lane(hd_map._model, remarks), _as_converted)


def _as_converted(value: float) -> float:
    """Cut off as in the file of `evita convert`, so that the map and that file drive alike."""
    text = repr(value)
    return (
        round(value, _DECIMALS) if "e" in text else float(text[: text.index(".") + 1 + _DECIMALS])
    )
