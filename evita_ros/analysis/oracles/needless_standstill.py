"""Oracle: a vehicle with a task stands, and waits for nothing. Those behind it are excused."""

from collections.abc import Iterator

from evita_ros.analysis.oracle import JudgedScene, Oracle
from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.analysis.standstills import Standstills
from evita_ros.core.needs import Need
from evita_ros.core.outcome import Finding
from evita_ros.core.vehicle import STEP


class NeedlessStandstillOracle(Oracle):
    """It needs plans, as only they tell a stalled vehicle from a parked one."""

    kind = "needless_standstill"
    severity = 60
    effect = "stuck"
    blame = "own"
    deed = "it stood with nothing to wait for"
    needs = (Need.MAP, Need.PLANS, Need.PERCEPTION, Need.MOTION)

    def __init__(self, settings: AnalysisSettings) -> None:
        super().__init__(settings)
        self._standstills = Standstills(settings.standstill_time)

    def judge(self, scene: JudgedScene) -> Iterator[Finding]:
        def is_stalled(group: tuple[int, ...]) -> bool:
            return len(group) == 1 and scene.tracks[group[0]].status is not None

        for (vehicle,) in self._standstills.overdue(scene, is_stalled):
            detail = (
                f"Has stood for {scene.tracks[vehicle].steps_stood * STEP:.0f} s, "
                f"{self.settings.standstill_time:g} s of them with nothing to wait for."
            )
            yield self.finding(scene, detail, vehicle)
