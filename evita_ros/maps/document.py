"""What every map format reads into."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from evita_ros.core.geometry import Floats
from evita_ros.maps.remarks import Remark


@dataclass(frozen=True, slots=True, kw_only=True)
class MapDocument:
    """The road alone, as a CommonRoad XML tree, from which campaigns and exports both start.

    `source_ids` has each element's id in the file's own format. `junction_outlines` are the
    polygons that CommonRoad has no place for.
    """

    root: Any
    source_ids: Mapping[int, str] = field(default_factory=dict)
    junction_outlines: tuple[Floats, ...] = ()
    remarks: tuple[Remark, ...] = ()
