"""The seconds around a log's failures, kept so that a report needs the logs no more."""

from dataclasses import replace
from typing import NamedTuple

from evita_ros.core.outcome import Outcome
from evita_ros.logs.log import Log
from evita_ros.results.trace_arrays import pack_trace
from evita_ros.topics.facts import MapData

_BEFORE, _AFTER = 150, 50  # steps


class Clip(NamedTuple):
    rank: tuple[int, int]
    packed_trace: bytes
    own_map: MapData | None


def keep_simplest(clips: dict[str, Clip], log: Log, outcome: Outcome) -> None:
    """For each signature, the earliest finding among the fewest vehicles, as in a group."""
    for finding in outcome.findings:
        rank, kept = (len(outcome.drives), finding.step), clips.get(finding.signature)
        if kept is None or rank < kept.rank:
            frames = [f for f in log.trace.frames if -_BEFORE <= f.step - finding.step <= _AFTER]
            packed = pack_trace(replace(log.trace, frames=frames))
            clips[finding.signature] = Clip(rank, packed, log.own_map)
