"""The failures that are known: other campaigns' groups, and accepted signatures.

A file may also accept what was not judged, in lines of the same form.
"""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from evita_ros.core.road import RoadMap
from evita_ros.errors import InputError
from evita_ros.results.store import Store, open_store
from evita_ros.triage.evidence import evidence_of
from evita_ros.triage.groups import Group, groups_of

_SIGNATURE = re.compile(r"\w[^\s@:]*(@\S+)?:\S+")
_COMMENT = re.compile(r"(^|\s)#.*")
LARGEST_FILE = 10_000_000  # bytes
_SAME_PLACE = 0.5  # m

Age: TypeAlias = Literal["old", "regression", "undecided"]


class Ruling(NamedTuple):
    age: Age
    reason: str


class Rulings(NamedTuple):
    """What the baselines' own planners showed of the groups that no baseline lists."""

    by_signature: Mapping[str, Ruling]
    warnings: Sequence[str] = ()

    def is_old(self, group: Group) -> bool:
        ruling = self.by_signature.get(group.signature)
        return ruling is not None and ruling.age == "old"


def known_signatures(
    baselines: Sequence[Path], roads: Callable[[], Sequence[RoadMap]]
) -> frozenset[str]:
    """`roads` gives the maps of what is to be judged, and is asked only for a folder."""
    known = set[str]()
    for baseline in baselines:
        if baseline.is_dir():
            with open_store(baseline) as store:
                known.update(_found_on(roads(), store))
        else:
            known.update(_accepted(baseline))
    return frozenset(known)


def _found_on(roads: Sequence[RoadMap], store: Store) -> Iterator[str]:
    """A place's name means nothing on another road. With no map, a signature names no place."""

    def is_among(road: RoadMap) -> bool:
        return not roads or any(_is_same_road(road, other) for other in roads)

    fits = list(map(is_among, store.roads()))
    if fits and not any(fits):
        raise InputError(
            f"--baseline {store.folder} is of another road: its map {store.summary.map} has other "
            "lanes. If its places keep their names, give a file of its signatures"
        )
    for group in groups_of(store):
        evidence = None if all(fits) else evidence_of(store, *group.members)
        if all(fits) or (evidence and (not evidence.road or is_among(evidence.road))):
            yield group.signature


def _is_same_road(first: RoadMap, second: RoadMap) -> bool:
    """By the lanes' names and courses, so a file may be renamed or saved anew, or change a sign."""
    lanes, others = (
        {road.source_ids.get(i, str(i)): lane for i, lane in road.lanes.items()}
        for road in (first, second)
    )
    return lanes.keys() == others.keys() and all(
        math.dist(a.point_at(share * a.length), b.point_at(share * b.length)) < _SAME_PLACE
        for a, b in ((lanes[name], others[name]) for name in lanes)
        for share in (0.0, 0.5, 1.0)
    )


def _accepted(file: Path) -> Iterator[str]:
    try:
        with file.open("rb") as stream:
            content = stream.read(LARGEST_FILE + 1)
        if len(content) > LARGEST_FILE:
            raise InputError(
                f"--baseline {file} is over {LARGEST_FILE // 10**6} MB; "
                "name a folder, or its signatures"
            )
        text = content.decode("utf-8-sig")
    except OSError as error:
        raise InputError(f"--baseline {file}: {error.strerror}") from error
    except UnicodeDecodeError:
        raise InputError(f"--baseline {file} is not text in UTF-8; save it as that") from None
    for number, line in enumerate(text.splitlines(), 1):
        if signature := _COMMENT.sub("", line).strip():
            if not _SIGNATURE.fullmatch(signature):
                raise InputError(
                    f"{file}, line {number}: {signature!r:.80} is not a signature; write one on "
                    "each line, as `evita groups DIR --as-baseline` prints them"
                )
            yield signature
