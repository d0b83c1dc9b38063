"""The few cases and omissions that a page shows, of streams of any length."""

import itertools
import zlib
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from evita_ros.metamorphic.report.captions import OMISSIONS, deciding_check, severity
from evita_ros.metamorphic.results import Case, Omission, Verdict

MOST_CASES = 200
_RESERVED = 25
"""Places for each verdict, however many violations there are."""
_MOST_OMISSIONS = 100
"""Of each kind."""
_ALIKE_FRAMES = 25
_VERDICTS: tuple[Verdict, ...] = ("violation", "inconclusive", "passed")


class _Entry(NamedTuple):
    rank: tuple[bool, float, int]
    groups: tuple[Hashable, ...]
    case: Case


def choose_cases(cases: Iterable[Case]) -> tuple[list[Case], Counter[Verdict]]:
    """Those to show, violations first and the worst first, and the counts of all."""
    pools: dict[Verdict, list[_Entry]] = {verdict: [] for verdict in _VERDICTS}
    counts = Counter[Verdict]()
    for case in cases:
        counts[case.verdict] += 1
        pool = pools[case.verdict]
        pool.append(_entry(case))
        if len(pool) >= 3 * MOST_CASES:
            pool[:] = _by_merit(pool)[:MOST_CASES]

    reserved = {verdict: min(len(pool), _RESERVED) for verdict, pool in pools.items()}
    spare = MOST_CASES - sum(reserved.values())
    chosen = []
    for verdict, pool in pools.items():
        best = _by_merit(pool)[: reserved[verdict] + spare]
        spare -= len(best) - reserved[verdict]
        chosen += [entry.case for entry in _worst_first(best)]
    return chosen, counts


def _entry(case: Case) -> _Entry:
    check = deciding_check(case)
    # Of equally bad cases, the first sources would otherwise stand for every transformation.
    lot = zlib.crc32(ascii((case.source, case.transformation, case.frame, case.seed)).encode())
    groups = (
        (case.transformation, check and check.relation),
        case.source,
        (case.frame or 0) // _ALIKE_FRAMES,
    )
    return _Entry((*severity(case), lot), groups, case)


def _worst_first(entries: Iterable[_Entry]) -> list[_Entry]:
    return sorted(entries, key=lambda entry: entry.rank, reverse=True)


def _by_merit(entries: list[_Entry]) -> list[_Entry]:
    ordered = _worst_first(entries)
    drawn = [entry for entry in ordered if entry.case.pictures]
    return _in_turns(drawn) + _in_turns([entry for entry in ordered if not entry.case.pictures])


def _in_turns(entries: list[_Entry], depth: int = 0) -> list[_Entry]:
    """The first of each group, then the second of each, and likewise within each group."""
    if len(entries) < 2 or depth == len(entries[0].groups):
        return entries
    groups = defaultdict[Hashable, list[_Entry]](list)
    for entry in entries:
        groups[entry.groups[depth]].append(entry)
    rounds = itertools.zip_longest(*(_in_turns(group, depth + 1) for group in groups.values()))
    return [entry for turn in rounds for entry in turn if entry]


@dataclass
class Omitted:
    """Of one kind, by source and transformation: the first omission, and how many there were."""

    first: dict[tuple[str, str | None], Omission] = field(default_factory=dict)
    counts: Counter[tuple[str, str | None]] = field(default_factory=Counter)
    unlisted: int = 0


def choose_omissions(omissions: Iterable[Omission]) -> dict[str, Omitted]:
    kinds = defaultdict[str, Omitted](Omitted)
    for omission in omissions:
        kind, key = kinds[omission.kind], (omission.source, omission.transformation)
        if key in kind.first or len(kind.first) < _MOST_OMISSIONS:
            kind.first.setdefault(key, omission)
            kind.counts[key] += 1
        else:
            kind.unlisted += 1
    return {kind: kinds[kind] for kind in OMISSIONS if kind in kinds}
