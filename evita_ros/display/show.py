"""What is on show over a whole run: the road, the current scenario, and the interaction map."""

from collections import deque

import numpy as np
from numpy.typing import NDArray

from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.display.heatmap import interaction_map_image
from evita_ros.display.road import Controls, road_shapes
from evita_ros.display.shapes import Shape
from evita_ros.display.stage import KEPT_VERDICTS, Stage
from evita_ros.model.outcome import Finding, Interaction, interaction_map
from evita_ros.model.road import RoadMap


class Show:
    """The monitor's verdicts may come before the scenario that they are about, or after it."""

    def __init__(self) -> None:
        self.stage = Stage(None)
        self.road_shapes: list[Shape] = []
        self.counts = interaction_map([])
        self._road: RoadMap | None = None
        self._controls: Controls | None = None
        self._settings = AnalysisSettings()
        self._run: str | None = None
        self._scenario: int | None = None
        self._early: deque[tuple[int, Interaction | Finding]] = deque(maxlen=KEPT_VERDICTS)

    def begin(
        self, run: str, scenario: int, road: RoadMap | None, settings: AnalysisSettings
    ) -> None:
        if road is not self._road:
            self._road, self._controls = road, Controls(road) if road else None
            self.road_shapes = road_shapes(road) if road else []
        if self._run not in (None, run):
            self.counts = interaction_map([])
            self._early.clear()
        self._run, self._scenario, self._settings = run, scenario, settings
        self.stage = Stage(self._controls)
        for number, verdict in self._early:
            if number == scenario:
                self.stage.add(verdict)

    def add(self, scenario: int, verdict: Interaction | Finding) -> None:
        if isinstance(verdict, Interaction) and max(verdict.cell) < len(self.counts):
            self.counts[verdict.cell] += 1
        if scenario == self._scenario:
            self.stage.add(verdict)
        elif self._scenario is None or scenario > self._scenario:
            self._early.append((scenario, verdict))

    def image(self) -> NDArray[np.uint8]:
        ranges = self._settings.map_forward_range, self._settings.map_sideways_range
        return interaction_map_image(self.counts, *ranges)
