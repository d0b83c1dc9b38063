"""report.html, for a comparison's folder."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from evita_ros.comparison import wording
from evita_ros.comparison.races import races_of
from evita_ros.comparison.record import Comparison
from evita_ros.comparison.standings import LEVEL, Result
from evita_ros.files.sealed_files import REPORT_FILE
from evita_ros.report import comparison_charts as charts
from evita_ros.report.charts import shade
from evita_ros.report.impacts import CLASS_LABELS
from evita_ros.report.page import in_words
from evita_ros.report.shell import write_page


def write_comparison_report(
    folder: Path, comparison: Comparison, results: Mapping[str, Result]
) -> Path:
    path = folder / REPORT_FILE
    write_page(
        path,
        "comparison.html",
        ["comparison.css"],
        comparison=comparison,
        results=results,
        headline=wording.headline(comparison, results),
        races=races_of(comparison),
        level=LEVEL,
        settings=in_words(comparison.settings),
        exceptions=_exceptions(comparison),
        kinds=_kinds(comparison),
        class_labels=CLASS_LABELS,
        wording=wording,
        charts=charts,
        shade=shade,
        **_grids(comparison),
    )
    return path


def _grids(comparison: Comparison) -> dict[str, Any]:
    """The figures that have a row for each algorithm, and the scales that their rows share."""
    done = {(one.map, one.algorithm): one.runs for one in comparison.series if one.runs}
    cells = {key: charts.mean_interactions(runs) for key, runs in done.items()}
    shares = {key: charts.vehicle_shares(runs) for key, runs in done.items()}
    sizes = {size for its in shares.values() for size in its}
    impacts = {one: charts.impact_counts(comparison, one) for one in comparison.algorithms}
    classes = [count for parts in impacts.values() for part in parts for count in part.values()]
    return {
        "cells": cells,
        "fullest_cell": max((max(row) for rows in cells.values() for row in rows), default=0),
        "impact_counts": impacts,
        "fullest_class": max(classes, default=0),
        "shares": shares,
        "largest_share": max((max(its.values()) for its in shares.values()), default=1),
        "sizes": range(min(sizes, default=0), max(sizes, default=0) + 1),
    }


def _kinds(comparison: Comparison) -> dict[str, Counter[str]]:
    """Each algorithm's findings of each kind, the commonest kind first."""
    kinds = defaultdict[str, Counter[str]](Counter)
    for series in comparison.series:
        for run in series.runs:
            for kind, count in run.findings_by_kind.items():
                kinds[kind][series.algorithm] += count
    return dict(sorted(kinds.items(), key=lambda item: -item[1].total()))


def _exceptions(comparison: Comparison) -> dict[str, dict[str, str]]:
    """The settings that only some runs have, by which these are."""
    holders = defaultdict[tuple[str, str], set[tuple[str, str]]](set)
    for series in comparison.series:
        for setting in in_words(series.settings).items():
            holders[setting].add((series.map, series.algorithm))
    everyone = [(series.map, series.algorithm) for series in comparison.series]
    exceptions = defaultdict[str, dict[str, str]](dict)
    for (key, value), its in holders.items():
        for map_name, algorithm in (pair for pair in everyone if pair in its):
            if its.issuperset(pair for pair in everyone if pair[0] == map_name):
                exceptions[f"On {map_name}"][key] = value
            elif its.issuperset(pair for pair in everyone if pair[1] == algorithm):
                exceptions[f"For {algorithm}"][key] = value
            else:
                exceptions[f"For {algorithm} on {map_name}"][key] = value
    return dict(sorted(exceptions.items()))
