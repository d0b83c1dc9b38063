"""Oracle: several vehicles stand, and wait for nothing but each other."""

from collections.abc import Iterator

from evita_ros.analysis.oracle import JudgedScene, Oracle
from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.analysis.standstills import Standstills
from evita_ros.core.needs import Need
from evita_ros.core.outcome import Finding


class DeadlockOracle(Oracle):
    """One finding names all vehicles of the cycle, and none that only queue behind it."""

    kind = "deadlock"
    severity = 70
    effect = "stuck"
    blame = "nobody"
    needs = (Need.MAP, Need.TWO_VEHICLES, Need.PERCEPTION, Need.MOTION)

    def __init__(self, settings: AnalysisSettings) -> None:
        super().__init__(settings)
        self._standstills = Standstills(settings.standstill_time)

    def judge(self, scene: JudgedScene) -> Iterator[Finding]:
        for group in self._standstills.overdue(scene, lambda group: len(group) > 1):
            detail = (
                f"Vehicles {', '.join(map(str, group[:-1]))} and {group[-1]} have waited for "
                f"each other for {self.settings.standstill_time:g} s."
            )
            yield self.finding(scene, detail, *group)
