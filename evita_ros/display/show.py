"""What is on show over a whole run: the road, the current scenario, and the counts."""

from collections import Counter, deque
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.core.outcome import Finding, Interaction, interaction_map
from evita_ros.core.road import RoadMap
from evita_ros.display.board import Moment, board_image
from evita_ros.display.heatmap import interaction_map_image
from evita_ros.display.progress import Progress
from evita_ros.display.road import Controls, road_shapes
from evita_ros.display.shapes import Shape
from evita_ros.display.stage import Stage

_MOST_OPEN_VERDICTS = 50_000
_MOST_FAILURES = 100


class _Heard(NamedTuple):
    scenario: int
    stamp: int
    verdict: Interaction | Finding

    def is_over_by(self, scenario: int, stamp: int) -> bool:
        """Tries at one scenario share its number, and only the clock tells them apart."""
        return self.scenario == scenario and self.stamp <= stamp


class Show:
    """The monitor's verdicts may come before the scenario that they are about, or after it."""

    def __init__(self) -> None:
        self.stage = Stage(None)
        self.road_shapes: list[Shape] = []
        self.counts = interaction_map([])
        self.kinds = Counter[str]()
        self.not_judged: Collection[str] = ()
        self._has_ended = False
        self._road: RoadMap | None = None
        self._controls: Controls | None = None
        self._settings = AnalysisSettings()
        self._run: str | None = None
        self._scenario: int | None = None
        self._open = deque[_Heard](maxlen=_MOST_OPEN_VERDICTS)  # of scenarios that have not ended
        self._failures = deque[tuple[int, int]](maxlen=_MOST_FAILURES)

    def begin(
        self, run: str, scenario: int, road: RoadMap | None, settings: AnalysisSettings
    ) -> None:
        if road is not self._road:
            self._road, self._controls = road, Controls(road) if road else None
            self.road_shapes = road_shapes(road) if road else []
        if self._run not in (None, run):
            self.counts = interaction_map([])
            self.kinds.clear()
            self._open.clear()
            self._failures.clear()
        self._run, self._scenario, self._settings = run, scenario, settings
        self.stage, self._has_ended = Stage(self._controls), False
        for heard in self._open:
            if heard.scenario == scenario:
                self.stage.add(heard.verdict)

    def add(self, scenario: int, stamp: int, verdict: Interaction | Finding) -> None:
        heard = _Heard(scenario, stamp, verdict)
        if any(heard.is_over_by(*failure) for failure in self._failures):
            return
        self._count(verdict, 1)
        if scenario == self._scenario:
            self.stage.add(verdict)
        self._open.append(heard)

    def end(self, scenario: int, stamp: int, *, has_failed: bool) -> None:
        """As in a campaign, a scenario that has ended in an error adds nothing to the map."""
        self._has_ended = True
        if has_failed:
            self._failures.append((scenario, stamp))
        for _ in range(len(self._open)):
            heard = self._open.popleft()
            if heard.is_over_by(scenario, stamp):
                self._count(heard.verdict, -has_failed)
            elif heard.scenario >= scenario:
                self._open.append(heard)

    def image(self, progress: Progress | None) -> NDArray[np.uint8]:
        """A campaign also counts scenarios that are not shown, but not the one being driven."""
        ranges = self._settings.interaction_forward_range, self._settings.interaction_sideways_range
        cells = progress.cells if progress else None
        counts = np.maximum(self.counts, cells or 0)
        is_judged = bool(counts.any()) or "interactions" not in self.not_judged
        return interaction_map_image(counts, *ranges, is_judged=is_judged)

    def board(self, progress: Progress | None, *, is_still: bool) -> NDArray[np.uint8]:
        moment = None
        if frame := self.stage.frame:
            remark = ("ended" if self._has_ended else "paused") if is_still else ""
            moment = Moment(self._scenario or 0, frame.step, remark, self.stage.findings)
        return board_image(progress, self.kinds, self.not_judged, moment)

    def _count(self, verdict: Interaction | Finding, change: int) -> None:
        if isinstance(verdict, Finding):
            self.kinds[verdict.kind] += change
        elif max(verdict.cell) < len(self.counts):
            self.counts[verdict.cell] += change
