"""What a campaign has reached of its region and its ODD. Nothing is driven."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from evita_ros.analysis.coverage.reached import Reached, reached_in
from evita_ros.results.campaign_store import CampaignStore
from evita_ros.results.coverage import CoverageCounts, Share
from evita_ros.results.record import Record
from evita_ros.search.region import EVERYWHERE, Region
from evita_ros.triage.coverage.items import Inventory, Item
from evita_ros.triage.coverage.odd import OddCoverage, Part

CLOSE = 3.0  # s from one road user to the next, within which they meet at a conflict


@dataclass(slots=True)
class Row:
    """`scenario` is the first that drove it, or the one with a conflict's `least_gap`, in s."""

    item: Item
    scenario_count: int = 0
    scenario: int | None = None
    least_gap: float | None = None

    def add(self, scenario: int, gap: float | None = None) -> None:
        self.scenario_count += gap is None or gap <= CLOSE
        if self.scenario is None or (gap or 0.0) < (self.least_gap or 0.0):
            self.scenario, self.least_gap = scenario, gap

    @property
    def remark(self) -> str:
        """On one that was never reached."""
        gap = self.least_gap
        near = "" if gap is None else f"{gap:.1f} s apart in scenario {self.scenario}"
        return "; ".join(filter(None, (self.item.hindrance, near)))


@dataclass(frozen=True, slots=True, kw_only=True)
class Coverage:
    """`untold` scenarios were stored with neither a trace nor what they reached."""

    region: Region
    conflicts: list[Row]
    manoeuvres: list[Row]
    odd: list[Part] | None
    unknown_attributes: list[str]
    told: int
    untold: int

    @property
    def counts(self) -> CoverageCounts:
        return CoverageCounts(
            conflicts=share_of(self.conflicts),
            manoeuvres=share_of(self.manoeuvres),
            odd=None if self.odd is None else share_of(self.odd),
            told_scenarios=self.told,
            untold_scenarios=self.untold,
        )

    @property
    def caveat(self) -> str:
        if not self.untold:
            return ""
        return (
            f"Where {self.untold:,} of the {self.told + self.untold:,} scenarios drove cannot be "
            "told: an earlier release stored them with no trace. They may have reached what is "
            "listed as never reached. `evita analyze DIR --out NEW` drives them again."
        )


def share_of(rows: Sequence[Row] | Sequence[Part]) -> Share:
    return Share(reached=sum(bool(row.scenario_count) for row in rows), total=len(rows))


def never_reached(rows: Iterable[Row]) -> list[Row]:
    """Those that nothing is known to hinder come first, as a longer search should reach them."""
    return sorted((r for r in rows if not r.scenario_count), key=lambda r: r.item.hindrance)


def by_place_and_kind(rows: Iterable[Row]) -> dict[str, dict[str, list[Row]]]:
    found: dict[str, dict[str, list[Row]]] = {}
    for row in rows:
        kinds = found.setdefault(row.item.place, {})
        kinds.setdefault(row.item.kind.replace("_", " "), []).append(row)
    return found


def coverage_of(store: CampaignStore) -> Coverage:
    road, settings, circle = store.road, store.settings, store.summary.region
    region = Region(*map(float, circle.split(","))) if circle else EVERYWHERE
    inventory = Inventory(road, settings, region)
    conflicts, manoeuvres = _rows(inventory.conflicts()), _rows(inventory.manoeuvres())
    has_odd = bool(settings.suite.odd.allowed)
    odd = OddCoverage(road, settings, inventory.lanes if has_odd else ())
    told = untold = 0
    for record in store.records(only_findings=False):
        if record.outcome.error:
            continue
        reached = record.reached or _from_its_trace(store, record)
        told, untold = told + bool(reached), untold + (not reached)
        reached = reached or Reached()
        odd.add(record.scenario, reached.lanes)
        for key in manoeuvres.keys() & reached.manoeuvres:
            manoeuvres[key].add(record.id)
        for key in conflicts.keys() & reached.gaps.keys():
            conflicts[key].add(record.id, reached.gaps[key])
    return Coverage(
        region=region,
        conflicts=list(conflicts.values()),
        manoeuvres=list(manoeuvres.values()),
        odd=odd.parts if has_odd else None,
        unknown_attributes=odd.unknown,
        told=told,
        untold=untold,
    )


def _rows(items: Iterable[Item]) -> dict[str, Row]:
    return {item.key: Row(item) for item in sorted(items, key=lambda one: (one.place, one.kind))}


def _from_its_trace(store: CampaignStore, record: Record) -> Reached | None:
    trace = store.stored_trace(record)
    return reached_in(store.road, trace, store.settings) if trace else None
