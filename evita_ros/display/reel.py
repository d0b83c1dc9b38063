"""Which of a running campaign's failures to play next, as there is no time for all."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from evita_ros.analysis.oracles import oracle_of
from evita_ros.core.outcome import Finding
from evita_ros.core.trace import Trace
from evita_ros.logs.playlist import Piece, piece_maker
from evita_ros.results.campaign_store import CampaignStore

_AFTERMATH, _SHORTEST = 40, 80  # steps


class Reel:
    """Numbers only rise, as listeners need, so what is passed over is never played."""

    def __init__(self, store: CampaignStore) -> None:
        self._store, self._piece_of, self._known = store, piece_maker(store), 0
        self._waiting: dict[int, Sequence[Finding]] = {}
        self._played: list[Finding] = []

    def next_piece(self, stored: int, *, is_over: bool) -> Piece | None:
        """Among the first `stored` scenarios. None if nothing waits."""
        store = self._store
        for number in filter(store.has_trace, range(self._known + 1, stored + 1)):
            if findings := store.record(number).outcome.findings:
                self._waiting[number] = findings
        self._known = stored
        if not (chosen := next_to_play(self._waiting, self._played, is_over=is_over)):
            return None
        number, last_step = chosen[0], max(chosen[1] + _AFTERMATH, _SHORTEST)
        self._played += [one for one in self._waiting[number] if one.step <= last_step]
        self._waiting = {n: findings for n, findings in self._waiting.items() if n > number}
        trace = store.stored_trace(store.record(number))
        assert trace is not None
        return self._piece_of(number, _until(trace, last_step))


def next_to_play(
    waiting: Mapping[int, Sequence[Finding]], played: Sequence[Finding], *, is_over: bool
) -> tuple[int, int] | None:
    """A scenario, and the step up to which it is worth watching.

    It is the first with a new kind of finding, so that no kind is passed over. Failing that,
    while the search goes on, it has the most severe new failure, or else it is the newest.
    """
    kinds, signatures = {one.kind for one in played}, {one.signature for one in played}
    for number, findings in waiting.items():
        firsts = {one.kind: one.step for one in reversed(findings) if one.kind not in kinds}
        if firsts:
            return number, max(firsts.values())
    found = [(number, one) for number, findings in waiting.items() for one in findings]
    if is_over or not found:
        return None
    new = [pair for pair in found if pair[1].signature not in signatures]
    newest = [pair for pair in found if pair[0] == found[-1][0]]
    number, finding = max(new or newest, key=lambda pair: oracle_of(pair[1].kind).severity)
    return number, finding.step


def _until(trace: Trace, step: int) -> Trace:
    drives = [
        replace(drive, ending="interrupted", last_step=step) if drive.last_step > step else drive
        for drive in trace.drives
    ]
    return replace(trace, frames=trace.frames[: step + 1], drives=tuple(drives))
