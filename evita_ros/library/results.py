"""Read the folder of a campaign or of analysed logs."""

from dataclasses import dataclass, field
from pathlib import Path

from evita_ros.config.trust import consent
from evita_ros.core import trace
from evita_ros.library.arrays import Trace
from evita_ros.library.findings import Finding, RootCause, numbered
from evita_ros.logs.incident.moment import drive_read_again
from evita_ros.results.campaign_store import CampaignStore
from evita_ros.results.counts import Totals
from evita_ros.results.log_store import LogStore
from evita_ros.results.store import open_store
from evita_ros.run.replay import Replayer
from evita_ros.triage.causes.investigation import causes_of
from evita_ros.triage.groups import members_of


@dataclass(frozen=True, slots=True, kw_only=True)
class Results:
    """A folder as it was when it was read. `scenarios` are the numbers of all that had no error.

    `findings` are in the order of their scenarios, and `causes` have the worst first.
    """

    folder: Path
    summary: Totals = field(repr=False)
    scenarios: tuple[int, ...] = field(repr=False)
    findings: tuple[Finding, ...] = field(repr=False)
    causes: tuple[RootCause, ...]

    def trace(self, of: int | Finding, /, *, trust: bool = False) -> Trace:
        """Of a scenario or a drive, by its number or by one of its findings.

        A drive is read again from its logs. A scenario whose trace was not stored is driven again
        by the campaign's planners, which run only with `trust` if they are someone else's.
        """
        number, file = (of.scenario or 0, of.file) if isinstance(of, Finding) else (int(of), None)
        with open_store(self.folder) as store, consent({}, trust=trust):
            if isinstance(store, LogStore):
                return Trace(drive_read_again(store, number, Path(file) if file else None).trace)
            assert isinstance(store, CampaignStore)
            return Trace(_trace_of(store, number))


def _trace_of(store: CampaignStore, number: int) -> trace.Trace:
    with Replayer(store) as replayer:
        return replayer.trace_of(store.record(number), exact=False)


def read_results(folder: str | Path, /) -> Results:
    """Of a campaign, also one that still runs, or of `evita analyze`. It runs no planner."""
    path = Path(folder)
    with open_store(path) as store:
        scenarios, findings = list[int](), list[Finding]()
        for entry in store.entries(only_findings=False):
            if not (entry.origin or entry.outcome.error):
                scenarios.append(entry.scenario)
                findings += map(Finding.of_member, members_of(entry))
        return Results(
            folder=path.absolute(),
            summary=store.summary,
            scenarios=tuple(scenarios),
            findings=tuple(findings),
            causes=tuple(numbered(causes_of(store))),
        )
