"""Where runs may not repeat: do they, and if not, how often does each finding come again?"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from evita_ros.core.outcome import Outcome
from evita_ros.errors import SetupError, StoppedError
from evita_ros.results.record import Record
from evita_ros.run.pool import Pool
from evita_ros.run.replay import Replayer
from evita_ros.run.single import Run

USUAL_REPEATS = 5  # where runs do not repeat


@dataclass(frozen=True, slots=True, kw_only=True)
class Recurrence:
    """A kind of finding with these vehicles, at any step and place, came in so many `runs`."""

    kind: str
    vehicles: tuple[int, ...]
    was_stored: bool
    runs: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Repetition:
    """`runs` leaves out those with an error. `closest` has the most of the stored findings.

    It `is_exact` if the runs were all alike, and a single one was also like the stored run.
    """

    runs: int
    errors: tuple[str, ...]
    recurrences: tuple[Recurrence, ...]
    closest: Run
    first_differing_step: int | None
    is_exact: bool
    notes: tuple[str, ...]


def drives_the_same(pool: Pool, record: Record, reruns: int = 1) -> bool | None:
    """Whether one of so many reruns equals the run before it. None if they cannot tell."""
    before = record.outcome
    if before.error or record.has_failed_planner:
        return None
    for _ in range(reruns):
        again = pool.execute(record.scenario)
        if again.outcome.error or again.scenario != record.scenario:
            return None
        if again.outcome.checksums == before.checksums:
            return True
        before = again.outcome
    return False


def repeat(
    replayer: Replayer, record: Record, repeats: int | None, on_run: Callable[[int, Outcome], None]
) -> Repetition:
    """With no `repeats`, it stops once runs are seen to repeat.

    Raises SetupError if no run came to its end.
    """
    runs: list[tuple[Run, int | None]] = []
    errors: list[str] = []
    is_exact = False
    for count in range(1, (repeats or USUAL_REPEATS) + 1):
        try:
            runs.append(replayer.replay(record))
        except StoppedError:
            if not runs:
                raise
            break
        except SetupError as error:
            errors.append(str(error))
            on_run(count, Outcome(error=str(error)))
            continue
        on_run(count, runs[-1][0].outcome)
        are_alike = len({run.outcome.checksums for run, _ in runs}) == 1
        is_exact = are_alike and (len(runs) > 1 or runs[0][1] is None)
        if is_exact and not repeats:
            break
    if not runs:
        raise SetupError(f"every run ended in an error. The first: {errors[0]}")
    stored = _failures(record.outcome)
    counts = Counter(failure for run, _ in runs for failure in _failures(run.outcome))
    closest, step = max(runs, key=lambda each: len({*stored} & {*_failures(each[0].outcome)}))
    return Repetition(
        runs=len(runs),
        errors=tuple(errors),
        recurrences=tuple(
            Recurrence(kind=key[0], vehicles=key[1], was_stored=key in stored, runs=counts[key])
            for key in dict.fromkeys([*stored, *counts])
        ),
        closest=closest,
        first_differing_step=step,
        is_exact=is_exact,
        notes=tuple(replayer.notes),
    )


def _failures(outcome: Outcome) -> list[tuple[str, tuple[int, ...]]]:
    return list(dict.fromkeys((f.kind, tuple(sorted(f.vehicles))) for f in outcome.findings))
