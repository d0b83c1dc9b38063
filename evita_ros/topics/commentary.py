"""The monitor's findings and verdicts as lines for a terminal."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from evita_ros.analysis.monitor import NEEDS
from evita_ros.core.vehicle import STEP
from evita_ros.topics import table
from evita_ros.topics.message_builder import Post

MOST_AT_ONCE = 40  # lines
PERIOD = 5.0  # s for each further line


class Commentary:
    """An unpaced campaign would flood the terminal, so lines are rationed, and the rest counted."""

    def __init__(self, say: Callable[[str], object]) -> None:
        self._say = say
        self._allowance, self._time = float(MOST_AT_ONCE), 0.0
        self._unsaid = 0
        self._totals = Counter[str]()

    def take(self, post: Post, now: float, error: str = "") -> None:
        """`error` is what ended a verdict's scenario. A campaign does not count such a one."""
        message = post.message
        if post.topic is table.FINDINGS:
            self._offer(_finding_line(message), now)
        elif post.topic is table.VERDICTS:
            self._offer(_verdict_line(message, error), now)
            if not error and _is_judged(message):
                self._totals.update(
                    scenarios=1, interactions=message.interactions, findings=message.findings
                )

    def finish(self) -> None:
        totals = ", ".join(f"{name} {count:,}" for name, count in self._totals.items())
        self._tell(f"Judged in all: {totals}" if totals else "No scenario was judged to its end")

    def _offer(self, line: str, now: float) -> None:
        self._allowance = min(self._allowance + (now - self._time) / PERIOD, MOST_AT_ONCE)
        self._time = now
        if self._allowance < 1:
            self._unsaid += 1
        else:
            self._allowance -= 1
            self._tell(line)

    def _tell(self, line: str) -> None:
        if self._unsaid:
            line += f" (lines left out before this: {self._unsaid:,})"
        self._say(line)
        self._unsaid = 0


def _is_judged(verdict: Any) -> bool:
    return bool(verdict.judged_steps and NEEDS.keys() - verdict.not_judged)


def _finding_line(finding: Any) -> str:
    who = "vehicles" if len(finding.vehicles) > 1 else "vehicle"
    return (
        f"Scenario {finding.scenario} at {finding.step * STEP:.1f} s: {finding.kind}, "
        f"{who} {', '.join(map(str, finding.vehicles))}: {finding.detail}"
    )


def _verdict_line(verdict: Any, error: str) -> str:
    if _is_judged(verdict):
        counts = f"interactions {verdict.interactions:,}, findings {verdict.findings:,}"
        parts = [f"steps {verdict.judged_steps:,}, {counts}"]
        if verdict.not_judged:
            parts.append(f"not judged: {', '.join(verdict.not_judged)}")
    else:
        reasons = verdict.reasons or ["no step came"]
        parts = [f"NOTHING WAS JUDGED: {Counter(reasons).most_common(1)[0][0]}"]
    if verdict.incomplete_steps:
        parts.append(f"incomplete steps {verdict.incomplete_steps:,}")
    if error:
        parts.append(f"ended in an error: {error}")
    return f"Scenario {verdict.scenario}: {'; '.join(parts)}"
