"""The clock that the two oracles of standing share."""

from collections.abc import Callable, Iterator

from evita_ros.analysis.oracle import JudgedScene
from evita_ros.core.vehicle import STEP

EVERY = 5  # steps between two looks at who waits for whom
GRACE = 20  # steps that an excuse lasts, to react to its end or to bridge a lost track
_UNDER_WAY = 1.0  # m/s


class Standstills:
    """Adds up each vehicle's time without an excuse, over one standstill.

    It is a sum, so that a vehicle which sleeps through several short greens is found.
    """

    def __init__(self, seconds: float) -> None:
        self._steps = max(round(seconds / STEP), 1)
        self._blamed: dict[int, int] = {}
        self._excused_at: dict[int, int] = {}
        self._reported: set[int] = set()

    def overdue(
        self, scene: JudgedScene, counts: Callable[[tuple[int, ...]], bool]
    ) -> Iterator[tuple[int, ...]]:
        """Each stuck group that `counts`, once, when it has stood for too long."""
        step = scene.frame.step
        if step % EVERY:
            return
        for i, track in scene.tracks.items():
            if track.steps_stood <= EVERY:
                self._blamed.pop(i, None)
            if i in self._reported and track.speeds[-1] > _UNDER_WAY:
                self._reported.remove(i)
        if not any(track.steps_stood for track in scene.tracks.values()):
            return
        stuck = {i for group in scene.stuck_groups for i in group}
        for i, track in scene.tracks.items():
            if track.steps_stood and i not in stuck:
                self._excused_at[i] = step
        for group in filter(counts, scene.stuck_groups):
            for i in group:
                is_excused = step - self._excused_at.get(i, -GRACE - 1) <= GRACE
                if not is_excused and scene.tracks[i].steps_stood > EVERY:
                    self._blamed[i] = self._blamed.get(i, 0) + EVERY
            overdue = sum(self._blamed.get(i, 0) >= self._steps for i in group)
            if overdue >= min(len(group), 2) and self._reported.isdisjoint(group):
                self._reported.update(group)
                yield group
