"""A comparison as text for people, and as JSON for programs."""

import contextlib
import sys
import textwrap
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict
from pathlib import Path

from evita_ros.cli.progress import progress_bar
from evita_ros.cli.screen import print_json, print_table, print_warnings
from evita_ros.comparison.metrics import HEADLINE
from evita_ros.comparison.plan import Trial
from evita_ros.comparison.races import races_of
from evita_ros.comparison.record import Comparison
from evita_ros.comparison.standings import LEVEL, Result, Standing
from evita_ros.comparison.wording import (
    RACES,
    blanks,
    budget_of,
    cautions,
    figure,
    headline,
    places_of,
    probability,
    race_cell,
)
from evita_ros.results.summary import Summary

_TESTED = (HEADLINE.name, "unique_collisions", "unique_interactions")
_MARKS = {"higher": " +", "lower": " -", None: ""}


@contextlib.contextmanager
def watch_run(trial: Trial, comparison: Comparison) -> Iterator[Callable[[Summary], None] | None]:
    """A log file gets one line for each run."""
    number = comparison.finished_runs + 1
    print(f"Run {number} of {comparison.planned_runs}: {trial}", file=sys.stderr)
    with progress_bar(trial.settings) if sys.stderr.isatty() else contextlib.nullcontext() as bar:
        yield bar


def print_comparison(
    comparison: Comparison, results: Mapping[str, Result], report: Path | None, *, as_json: bool
) -> None:
    if as_json:
        print_json(_document(comparison, results, report))
    else:
        done, planned = comparison.finished_runs, comparison.planned_runs
        print(
            f"{done} of {planned} runs of {budget_of(comparison)}, with the "
            f"{comparison.planner} planner, from seed {comparison.seed}"
        )
        if done:
            _print_tables(comparison, results)
        steps = [f"The report is {report}."] if report else []
        steps += ["The command that began it goes on with it."] if done < planned else []
        print(f"\n{headline(comparison, results)}.\n{' '.join(steps)}")
    print_warnings(cautions(comparison))


def _print_tables(comparison: Comparison, results: Mapping[str, Result]) -> None:
    algorithms = comparison.algorithms
    print(
        "Medians. + and - mark one that is above or below the best of the others\n"
        f"(Mann-Whitney U, p < {LEVEL} after Holm's correction over the maps)."
    )
    shown = [result for result in results.values() if not result.is_blank]
    rows: list[list[str]] = []
    for index, (place, failures) in enumerate(places_of(results[HEADLINE.name])):
        runs = [str(len(failures.values.get(one, ()))) for one in algorithms]
        rows += [[], [place, *algorithms], ["  Runs", *runs]]
        for result in shown:
            _, standing = places_of(result)[index]
            if standing.values:
                cells = (_cell(standing, algorithm) for algorithm in algorithms)
                rows.append([f"  {result.metric.title}", *cells])
    print_table(rows)
    if text := blanks(results.values()):
        print(f"\n{text}")
    rows = []
    for result in (results[name] for name in _TESTED if not results[name].is_blank):
        rows += [[], [result.metric.title, "best", "next", "ratio", "A12", "p", "Holm p"]]
        rows += [[f"  {place}", *_lead(standing)] for place, standing in places_of(result)]
    if algorithms[1:]:
        print_table(rows)
    rows = []
    for metric, maps in races_of(comparison).items():
        rows += [[], [results[metric].metric.title, *algorithms]]
        for name, races in maps.items():
            rows.append([f"  {name}", *(race_cell(races.get(one)) for one in algorithms)])
    if rows:
        print(f"\n{textwrap.fill(RACES, 100)}")
        print_table(rows)


def _cell(standing: Standing, algorithm: str) -> str:
    if algorithm not in standing.medians:
        return "n/a"
    contrast = standing.against_best.get(algorithm)
    return figure(standing.medians[algorithm]) + _MARKS[contrast.verdict if contrast else None]


def _lead(standing: Standing) -> list[str]:
    if not standing.against_best:
        return ["n/a"]
    if len({value for values in standing.values.values() for value in values}) == 1:
        return ["all equal"]
    best = max(standing.against_best.values(), key=lambda c: (standing.medians[c.algorithm], c.a12))
    ratio = "n/a" if best.ratio is None else f"{best.ratio:.2f}"
    tests = f"{best.a12:.2f}", probability(best.p), probability(best.holm_p)
    return [best.algorithm, best.rival, ratio, *tests]


def _document(
    comparison: Comparison, results: Mapping[str, Result], report: Path | None
) -> dict[str, object]:
    return {
        "planner": comparison.planner,
        "seed": comparison.seed,
        "scenarios": comparison.settings.get("scenarios"),
        "budget": comparison.settings.get("budget"),
        "planned_steps": comparison.settings.get("planned_steps"),
        "maps": comparison.maps,
        "algorithms": comparison.algorithms,
        "finished_runs": comparison.finished_runs,
        "planned_runs": comparison.planned_runs,
        "report": report and str(report),
        "warnings": cautions(comparison),
        "races": {
            metric: {
                name: {algorithm: asdict(race) for algorithm, race in races.items()}
                for name, races in maps.items()
            }
            for metric, maps in races_of(comparison).items()
        },
        "metrics": {
            name: {
                "maps": {place: asdict(standing) for place, standing in result.maps.items()},
                "overall": result.overall and asdict(result.overall),
            }
            for name, result in results.items()
        },
    }
