"""Progress bars."""

import contextlib
import math
import sys
import time
from collections.abc import Callable, Iterator

from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    ProgressColumn,
    TaskProgressColumn,
    TextColumn,
    TimeRemainingColumn,
)

from evita_ros.cli.terminal import console_on, printable_streams
from evita_ros.config.settings import Settings
from evita_ros.results.coverage import fewest_scenarios_for
from evita_ros.results.summary import Summary

_QUIET_SECONDS = 60


@contextlib.contextmanager
def _bar(*columns: ProgressColumn | str) -> Iterator[Progress]:
    """A bar takes over the streams, and would obey the escape codes that are printed to them."""
    console = console_on(sys.stderr)
    bar = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    with bar, printable_streams():
        yield bar


@contextlib.contextmanager
def progress_bar(settings: Settings) -> Iterator[Callable[[Summary], None]]:
    """On standard error. A log file gets a line for each tenth or minute instead of a bar."""
    columns = (
        BarColumn(20),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        TextColumn("{task.description}"),
    )
    with _bar(*columns) as bar:
        task = bar.add_task("starting (the first run compiles the planner)", total=1.0)
        printed = time.monotonic()

        def update(summary: Summary) -> None:
            nonlocal printed
            done = max(
                summary.executed_scenarios / (settings.scenario_limit or math.inf),
                summary.elapsed_seconds / (settings.budget or math.inf),
                summary.planned_steps / (settings.planned_steps or math.inf),
                _share_of_risk(summary, settings.residual_risk),
            )
            text = (
                f"scenarios {summary.executed_scenarios}, "
                f"cells {summary.unique_interactions or 0}, findings {summary.total_findings or 0}"
            )
            is_new_tenth = int(10 * done) > int(10 * bar.tasks[0].completed)
            if bar.disable and (is_new_tenth or time.monotonic() - printed > _QUIET_SECONDS):
                printed = time.monotonic()
                bar.console.print(f"{min(done, 1):4.0%} {text}")
            bar.update(task, completed=done, description=text)

        yield update


def _share_of_risk(summary: Summary, bound: float | None) -> float:
    """If no new cause turns up."""
    if not bound:
        return 0.0
    needed: float = fewest_scenarios_for(bound)
    if risk := summary.residual_risk:
        needed = max(needed, risk.scenario_count * risk.upper_bound / bound)
    return summary.executed_scenarios / needed


@contextlib.contextmanager
def counter(things: str) -> Iterator[Callable[[int, int], None]]:
    """On standard error. A log file gets a line for each tenth of many instead of a bar."""
    columns = (BarColumn(20), MofNCompleteColumn(), things, TimeRemainingColumn())
    with _bar(*columns) as bar:
        task = bar.add_task("", total=None)

        def update(done: int, total: int) -> None:
            if bar.disable and done and total >= 10 and 10 * done % total < 10:
                bar.console.print(f"{done} of {total} {things}")
            bar.update(task, completed=done, total=total if total > 1 else None)

        yield update
