"""What the drivers of a run can do and need. The pool asks this, and not who they are."""

import os
from typing import NamedTuple

from evita_ros.config.settings import RunSettings


class Capabilities(NamedTuple):
    """Of all the drivers that some settings name, together.

    Attributes:
        is_repeatable: Whether a scenario drives the same again; None if only a rerun can tell.
        needs_process: Whether other people's code takes part, whose crash must not be ours.
        needs_instances: Whether vehicles lease programs that outlast a scenario and are slow to
            start.
        usual_workers: How many scenarios run at once, unless the user says otherwise.
    """

    is_repeatable: bool | None
    needs_process: bool
    needs_instances: bool
    usual_workers: int


def capabilities_of(settings: RunSettings) -> Capabilities:
    leases = settings.has_apollo
    return Capabilities(
        is_repeatable=None if leases else settings.keep_traces != "all",
        needs_process=settings.has_foreign_code,
        needs_instances=leases,
        usual_workers=max(settings.fleet_size // 2, 1) if leases else cores(),
    )


def cores() -> int:
    # A container or a batch job may own only some of the machine's cores.
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
