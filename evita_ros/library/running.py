"""Run one scenario, from a file or from a campaign."""

import contextlib
import logging
import sys
import types
import uuid
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from evita_ros.config.trust import consent
from evita_ros.core.trace import Ending
from evita_ros.errors import InputError
from evita_ros.library.arrays import Trace
from evita_ros.library.findings import Finding
from evita_ros.planners.contract import Planner
from evita_ros.results.campaign_store import open_campaign
from evita_ros.results.folder import is_log_folder
from evita_ros.run import single
from evita_ros.run.replay import Replayer, replay_settings

_log = logging.getLogger("evita_ros")


@dataclass(frozen=True, slots=True, kw_only=True)
class Run:
    """`endings` has each AV's, such as `arrived`, `collided` or `timed_out`.

    `not_judged` are the kinds of finding that could not be checked. `closest_gap` is the least
    distance that two vehicles' outlines had, and `printed` what each vehicle's planner printed,
    with its traceback if it failed.
    """

    findings: tuple[Finding, ...]
    endings: Mapping[int, Ending]
    not_judged: tuple[str, ...]
    closest_gap: float | None
    trace: Trace
    printed: Mapping[int, str] = field(repr=False)


def run_scenario(
    source: str | Path,
    scenario: int | None = None,
    /,
    planner: type[Planner] | str | None = None,
    *,
    trust: bool = False,
    **settings: object,
) -> Run:
    """Drive the scenario file `source`, or the `scenario` of the campaign in that folder.

    A `planner` that is a class drives in this process, with no deadline. One that is named, as
    for `--planner`, drives as it would in a campaign. By default the scenario's own drives; if
    that is someone else's code, it runs only with `trust`.
    `settings` are those that `--set` takes in `evita simulate`, or in `evita replay`.
    """
    path = Path(source)
    if scenario is None and path.is_dir():
        raise InputError(f"{path} is a folder; name a scenario's file, or add its number")
    if scenario is not None and (path.is_file() or not isinstance(scenario, int | np.integer)):
        raise InputError(
            f"{scenario!r:.60} is taken for the number of a scenario in the folder {path}; "
            "give a planner as planner="
        )
    if scenario is not None and is_log_folder(path):
        raise InputError(f"{path} holds logs; `evita incident` makes a scenario of a drive")
    is_class = isinstance(planner, type)
    with _named(planner) as name:
        given = settings | ({} if name is None else {"planner": name})
        with consent(given, trust=trust):
            if scenario is None:
                run, summary = single.simulate(path, given, None, debug=is_class)
                for warning in summary.warnings:
                    _log.warning(warning)
            else:
                with open_campaign(path) as store:
                    record = store.record(int(scenario))
                    with Replayer(store, replay_settings(store, given), debug=is_class) as replayer:
                        run, _ = replayer.replay(record)
    return _as_public(run, scenario)


@contextlib.contextmanager
def _named(planner: object) -> Iterator[str | None]:
    """Planners are loaded by name, which a class in a test or a notebook lacks."""
    if planner is None or isinstance(planner, str):
        yield planner
        return
    if not isinstance(planner, type):
        raise InputError(
            f"planner is {planner!r:.60}: expected a class or a name, as each vehicle gets an "
            "instance of its own; planner_options has its arguments"
        )
    module = types.ModuleType(f"given_{uuid.uuid4().hex[:8]}")
    setattr(module, planner.__name__, planner)
    sys.modules[module.__name__] = module
    try:
        yield f"{module.__name__}:{planner.__name__}"
    finally:
        del sys.modules[module.__name__]


def _as_public(run: single.Run, scenario: int | None) -> Run:
    outcome, logs = run.outcome, run.trace.logs
    printed = {one.vehicle: logs.get(one.vehicle, "") + one.traceback for one in outcome.drives}
    return Run(
        findings=tuple(Finding.of(found, scenario) for found in outcome.findings),
        endings={drive.vehicle: drive.ending for drive in outcome.drives},
        not_judged=tuple(outcome.not_judged),
        closest_gap=outcome.closest_gap,
        trace=Trace(run.trace),
        printed={vehicle: text for vehicle, text in printed.items() if text},
    )
