"""diff.html: what a new version of a planner changes, with the old and the new run side by side."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from markupsafe import Markup

from evita_ros.core.vehicle import STEP
from evita_ros.report.diff_clips import paired_clips
from evita_ros.report.roads import RoadTable
from evita_ros.report.shell import as_json, write_page
from evita_ros.results.campaign_store import CampaignStore
from evita_ros.triage.diff.driving import Diff
from evita_ros.triage.diff.measures import MEASURES, Reading
from evita_ros.triage.diff.pair import Pair
from evita_ros.triage.diff.totals import CauseChange, arrivals, totals

MOST_LISTED = 100  # of each verdict
_PLAYER_BYTES = 7_000_000
_ASSETS = (
    *("player.css", "diff.css"),
    *("unpack.js", "viewport.js", "road.js", "clip.js", "scene.js", "timeline.js"),
    *("player.js", "diff.js"),
)


@dataclass(frozen=True, slots=True)
class Entry:
    """`clips` has the JSON of the old run's player and of the new one's, where there is one."""

    pair: Pair
    commands: Mapping[str, str]
    clips: tuple[Markup | None, Markup | None] | None

    @property
    def readings(self) -> dict[tuple[int, str], Reading]:
        return {(one.vehicle, one.measure.name): one for one in self.pair.readings}

    @property
    def marks(self) -> dict[tuple[int, str], str]:
        """For the readings that a change is made of."""
        return {
            (vehicle, change.what): "worse" if change.is_worse else "better"
            for change in self.pair.changes
            for vehicle in change.vehicles
        }


def write_diff(
    path: Path,
    store: CampaignStore,
    diff: Diff,
    causes: Sequence[CauseChange],
    versions: tuple[str, str],
    commands: Callable[[Pair, Path], Mapping[str, str]],
) -> None:
    starts = [s for side in diff.new.values() for s in side.trace.frames[0].vehicles.values()]
    roads = RoadTable([(state.x, state.y) for state in starts])
    entries, listed, size = [], Counter[str](), 0
    for pair in sorted(diff.pairs, key=lambda pair: pair.urgency):
        number, clips = pair.scenario, None
        if number in diff.new and size < _PLAYER_BYTES:
            road = {"road": roads.index_of(store.road)}
            both = paired_clips(pair, diff.old.get(number), diff.new[number])
            old, new = (as_json(clip | road) if clip else None for clip in both)
            clips, size = (old, new), size + len(old or "") + len(new or "")
        if listed[pair.verdict] < MOST_LISTED and (clips or pair.changes or pair.doubts):
            listed[pair.verdict] += 1
            entries.append(Entry(pair, commands(pair, Path()), clips))
    write_page(
        path,
        "diff.html",
        _ASSETS,
        summary=store.summary,
        versions=versions,
        counts=Counter(pair.verdict for pair in diff.pairs),
        identical=sum(pair.is_identical for pair in diff.pairs),
        mixed=sum(pair.has_lesser_failure for pair in diff.pairs),
        causes=causes,
        arrivals=arrivals(diff.pairs),
        totals=list(totals(diff.pairs)),
        measures=MEASURES,
        entries=entries,
        warnings=diff.warnings,
        maps=roads.maps,
        step_seconds=STEP,
    )
