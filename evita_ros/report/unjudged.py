"""Which files and seconds of a drive were not judged, and why."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from evita_ros.analysis.oracles.harsh import HarshBrakingOracle
from evita_ros.core.vehicle import STEP
from evita_ros.report.shell import words
from evita_ros.results.drive import DriveResult, Reason

_REASONS: dict[Reason, str] = {
    "manual_driving": "was driven by hand",
    "after_collision": "had collided, and was judged only for further collisions",
    "no_pose": "had no pose",
    "pose_jump": "had a pose that jumped",
    "false_speed": "moved at another speed than it reported",
    "doubtful_contact": "overlapped a perceived box, which may be noise",
}


class Unjudged(NamedTuple):
    """With no `seconds`, it holds for all of the drive. They count from the drive's start."""

    drive: int
    files: tuple[str, ...]
    why: str
    seconds: tuple[float, float] | None = None
    utc: str | None = None


def unjudged_of(number: int, drive: DriveResult) -> Iterator[Unjudged]:
    files, outcome = tuple(file for parts in drive.files for file in parts), drive.outcome
    if not drive.is_judged:
        why = outcome.error or outcome.not_judged.get(HarshBrakingOracle.kind) or "no driving"
        yield Unjudged(number, files, f"Nothing was judged: {why}")
    else:
        kinds = defaultdict[str, list[str]](list)
        for kind, lack in outcome.not_judged.items():
            if not lack.is_harmless:
                kinds[str(lack)].append(words(kind))
        for why, names in kinds.items():
            yield Unjudged(number, files, f"Not judged for {', '.join(names)}: {why}")
    for span in sorted(drive.left_out, key=lambda span: span.first_step):
        steps = range(span.first_step, span.last_step + 1)
        starts = (step for step in drive.file_steps.values() if step in steps)
        parts = (drive.file_at(span.vehicle, step) for step in (steps.start, *sorted(starts)))
        yield Unjudged(
            number,
            tuple(dict.fromkeys(parts)),
            f"Vehicle {span.vehicle} {_REASONS[span.reason]}",
            (steps.start * STEP, steps.stop * STEP),
            drive.utc_at(steps.start),
        )
