"""What the terminal and the report both say about a comparison."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import count

from evita_ros.comparison.metrics import HEADLINE
from evita_ros.comparison.races import Race
from evita_ros.comparison.record import Comparison
from evita_ros.comparison.standings import LEVEL, Result, Standing
from evita_ros.comparison.statistics import clearest_p
from evita_ros.printable import counted

OVERALL = "mean of the maps"
RACES = (
    "The share of the planned steps after which each search, in its median run, had as many as the "
    "best of the others found in all; less is better. In brackets: that search, its count, and "
    "when it had them. A last scenario can run past 100%."
)
_MOST_WARNINGS = 10


def figure(value: float) -> str:
    """Three digits, but every whole one. A median of counts may end in a half."""
    if value >= 1000:
        return f"{value:,.0f}"
    return f"{value:g}" if (2 * value) % 1 == 0 else f"{value:.3g}"


def probability(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def race_cell(race: Race | None) -> str:
    if race is None:
        return "nothing to match"
    share = "never" if race.share is None else f"{race.share:.0%}"
    its = "" if race.rival_share is None else f" at {race.rival_share:.0%}"
    return f"{share} ({race.rival}: {race.target}{its})"


def budget_of(comparison: Comparison) -> str:
    units = {"scenarios": "scenario", "planned_steps": "planned step"}
    limits = [
        counted(n, unit) for key, unit in units.items() if (n := comparison.settings.get(key))
    ]
    seconds = comparison.settings.get("budget")
    return " or ".join([*limits, f"{seconds:,g} s"] if seconds else limits)


def headline(comparison: Comparison, results: Mapping[str, Result]) -> str:
    result = results[HEADLINE.name]
    if not comparison.finished_runs:
        return "No run has finished yet"
    if not comparison.algorithms[1:]:
        return f"Only {comparison.algorithms[0]} has been run"
    if result.is_blank:
        return "No search found a failure"
    wins = {one: len(result.maps_where(one, "higher")) for one in comparison.algorithms}
    if most := max(wins.values()):
        leaders = [algorithm for algorithm, its in wins.items() if its == most]
        maps = len(comparison.maps)
        return (
            f"{' and '.join(leaders)} {'each find' if leaders[1:] else 'finds'} "
            f"the most distinct failures on {most} of {maps} {'maps' if maps > 1 else 'map'}"
        )
    means = result.overall.against_best if result.overall else {}
    for name, contrast in means.items():
        if contrast.verdict == "higher" and len(means) == len(comparison.algorithms):
            return f"{name} finds the most distinct failures on average, but not clearly on any map"
    return "No search clearly finds the most distinct failures"


def places_of(result: Result) -> list[tuple[str, Standing]]:
    return [*result.maps.items(), *([(OVERALL, result.overall)] if result.overall else [])]


def blanks(results: Iterable[Result]) -> str:
    """Of the metrics that have nothing to show."""
    titles = defaultdict[str, list[str]](list)
    blank = {result.metric.name: result for result in results if result.is_blank}
    for result in blank.values():
        if result.metric.part_of not in blank:
            is_judged = any(standing.values for standing in result.maps.values())
            titles["None in any run" if is_judged else "Not judged"].append(result.metric.title)
    return " ".join(f"{why}: {'; '.join(its).lower()}." for why, its in titles.items())


def cautions(comparison: Comparison) -> list[str]:
    """Reasons to distrust the numbers."""
    said = _about_repetitions(comparison) if comparison.algorithms[1:] else []
    runs = [(series, run) for series in comparison.series for run in series.runs]
    is_by_steps = comparison.settings.get("planned_steps")  # small scenarios are then a merit
    if len({run.executed_scenarios for _, run in runs}) > 1 and not is_by_steps:
        said.append(
            "The runs have unequal numbers of scenarios. New failures get rarer as a run goes on, "
            "so a shorter one has more for each scenario."
        )
    if len(versions := sorted({run.version for _, run in runs})) > 1:
        said.append(f"The runs were made by different versions: {', '.join(versions)}.")
    seeds = defaultdict[tuple[str, str], list[int]](list)
    for series, run in runs:
        for text in run.warnings:
            seeds[f"{series.algorithm} on {series.map}", text].append(run.seed)
    for (where, text), its in list(seeds.items())[:_MOST_WARNINGS]:
        said.append(f"{where}, seed {', '.join(map(str, its))}: {text}")
    if len(seeds) > _MOST_WARNINGS:
        said.append(f"{len(seeds) - _MOST_WARNINGS} more warnings are in comparison.json.")
    return said


def _about_repetitions(comparison: Comparison) -> list[str]:
    maps, algorithms = comparison.maps, comparison.algorithms
    sizes = [[len(comparison.runs(name, one)) for one in algorithms] for name in maps]
    fewest = min(size for its in sizes for size in its if size)
    needed = next(size for size in count(2) if clearest_p(size) * len(maps) < LEVEL)
    said = []
    if fewest < needed:
        said.append(
            f"The repetitions ({fewest}) are too few: "
            f"with under {needed}, even a search that always does better may not be marked."
        )
    if uneven := [name for name, its in zip(maps, sizes, strict=True) if len(set(its)) > 1]:
        said.append(
            f"The searches have unequal numbers of runs on {', '.join(uneven)}, "
            "so sums over all runs cannot be compared."
        )
    return said
