"""A map's elements as a user names them: by number, or by their id in Apollo's map."""

import re
import textwrap
from collections.abc import Collection
from typing import Annotated, TypeAlias

from pydantic import BeforeValidator

from evita_ros.core.road import RoadMap
from evita_ros.errors import InputError


def _as_name(value: object) -> object:
    if not isinstance(value, int | str):
        raise ValueError("expected an id")
    return value


ElementName: TypeAlias = Annotated[int | str, BeforeValidator(_as_name)]


def element_id(
    road: RoadMap, kind: str, known: Collection[int], name: int | str, subject: str
) -> int:
    """The one of the `known` elements that has this `name`. A number of ours wins over Apollo's."""
    if re.fullmatch(r"[+-]?\d{1,18}", str(name)) and int(name) in known:
        return int(name)
    for number in known:
        if road.source_ids.get(number) == str(name):
            return number
    for lane in road.other_lanes.values() if kind == "lane" else ():
        if str(name) in (str(lane.id), road.source_ids.get(lane.id)):
            users = ", ".join(sorted(lane.users)) or "nobody"
            raise InputError(f"{subject} lane {name}, which is of the type {lane.use}, for {users}")
    names = (f"{i} ({road.source_ids[i]})" if i in road.source_ids else str(i) for i in known)
    listed = textwrap.shorten(", ".join(names), 120, placeholder=" ...")
    offer = f"the map's {kind}s are {listed}" if known else f"the map has no {kind}s"
    raise InputError(f"{subject} {kind} {name}, but {offer}")
