"""What `evita diff` prints, and tells a CI server."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple, get_args

from evita_ros.campaign.resume import edit_notes
from evita_ros.cli.screen import print_json, print_table, print_warnings
from evita_ros.config.settings import RunSettings
from evita_ros.files.junit import Case, Result
from evita_ros.local_paths import short_names
from evita_ros.printable import counted
from evita_ros.results.campaign_store import CampaignStore
from evita_ros.triage.commands import as_flags, command_line
from evita_ros.triage.diff.change import Change, Verdict
from evita_ros.triage.diff.driving import Diff
from evita_ros.triage.diff.pair import Pair
from evita_ros.triage.diff.totals import CauseChange, arrivals, totals

_MOST_LINES = {"worse": 20, "not_judged": 5, "better": 5}
_RESULTS: dict[Verdict, Result] = {"worse": "failure", "not_judged": "error"}


class Words(NamedTuple):
    """What the user typed, for the commands that take one scenario further."""

    folder: Path
    overrides: Mapping[str, object]
    tolerances: Mapping[str, object]

    def commands(self, pair: Pair, folder: Path) -> dict[str, str]:
        longer = {"max_steps": pair.max_steps} if pair.max_steps else {}
        return {
            name: command_line(name, folder, pair.scenario, *as_flags({**self.overrides, **more}))
            for name, more in (("diff", self.tolerances), ("replay", longer))
        }


def versions_of(store: CampaignStore, settings: RunSettings) -> tuple[str, str]:
    """Names that tell the old planner and the new one apart."""
    old, new = store.settings.driver, settings.driver
    then, now = store.settings.planner_options, settings.planner_options
    if old == new and then != now:
        keys = sorted(key for key in {*then, *now} if then.get(key) != now.get(key))
        return _with_options(old, then, keys), _with_options(new, now, keys)
    if old != new:
        return old, new
    for before, after in zip(store.settings.planners, settings.planners, strict=True):
        if before.source != after.source:
            names = short_names([before.source, after.source])
            return names[before.source], names[after.source]
    return f"{old} as stored", f"{new} as {'edited' if edit_notes(store) else 'it is now'}"


def _with_options(name: str, options: Mapping[str, object], keys: Sequence[str]) -> str:
    told = ", ".join(f"{key}={json.dumps(options[key])}" for key in keys if key in options)
    return f"{name} with {told}" if told else name


def print_diff(
    diff: Diff,
    causes: Sequence[CauseChange],
    versions: tuple[str, str],
    words: Words,
    report: Path | None,
    *,
    as_json: bool,
) -> None:
    counts = Counter(pair.verdict for pair in diff.pairs)
    if as_json:
        print_json(
            {
                **{verdict: counts[verdict] for verdict in get_args(Verdict)},
                "old_planner": versions[0],
                "new_planner": versions[1],
                "causes": [{**asdict(one), "state": one.state} for one in causes],
                **_totals(diff.pairs),
                "scenarios": [_pair_row(pair, words) for pair in diff.pairs],
                "report": str(report) if report else None,
                "warnings": diff.warnings,
            }
        )
    else:
        print(f"From {versions[0]} to {versions[1]}, in {counted(len(diff.pairs), 'scenario')}:")
        told = (v for v in get_args(Verdict) if counts[v] or v != "not_judged")
        print(", ".join(f"{counts[verdict]:,} {verdict.replace('_', ' ')}" for verdict in told))
        if mixed := sum(pair.has_lesser_failure for pair in diff.pairs):
            print(f"Of the better ones, {mixed:,} also got a new failure, which is less grave.")
        if slowed := sum(pair.is_price_of_lights for pair in diff.pairs):
            print(f"Of the same ones, {slowed:,} lost time or comfort to lights that it now heeds.")
        if all(pair.is_identical and pair.verdict == "same" for pair in diff.pairs):
            print("Every vehicle drives just as before.")
        else:
            _print_causes(causes)
            _print_totals(diff.pairs)
            _print_pairs(diff.pairs)
        if report:
            print(f"\nThe runs side by side: {report}")
    print_warnings(diff.warnings)


def _totals(pairs: Sequence[Pair]) -> dict[str, Any]:
    return {
        "arrivals": arrivals(pairs)._asdict(),
        "measures": {
            one.measure.name: {
                "unit": one.measure.unit,
                **{key: round(value, 3) for key, value in list(one._asdict().items())[1:]},
            }
            for one in totals(pairs)
        },
    }


def _pair_row(pair: Pair, words: Words) -> dict[str, Any]:
    return {
        "scenario": pair.scenario,
        "verdict": pair.verdict,
        "reason": pair.reason,
        "is_identical": pair.is_identical,
        "changes": [_change_row(change) for change in pair.changes],
        "doubts": pair.doubts,
        "replay": words.commands(pair, words.folder)["replay"],
    }


def _change_row(change: Change) -> dict[str, Any]:
    keys = ("what", "is_worse", "vehicles", "before", "after", "text")
    signature = change.finding.signature if change.finding else None
    return {**{key: getattr(change, key) for key in keys}, "signature": signature}


def _print_causes(causes: Sequence[CauseChange]) -> None:
    if causes:
        print()
        print_table(
            [
                (one.state.replace("_", " "), one.title, one.before, one.fixed, one.new)
                for one in causes
            ],
            ("", "cause", "findings before", "fixed", "new"),
        )


def _print_totals(pairs: Sequence[Pair]) -> None:
    arrived = arrivals(pairs)
    if not arrived.vehicles:
        return
    rows: list[Sequence[object]] = [("arrivals", *(f"{count:,}" for count in arrived))]
    rows += (
        (
            f"mean {one.measure.label}",
            f"{one.vehicles:,}",
            *map(one.measure.shown, (one.before, one.after)),
            one.better,
            one.worse,
        )
        for one in totals(pairs)
    )
    print()
    print_table(rows, ("", "vehicles", "old", "new", "scenarios better", "worse"))


def _print_pairs(pairs: Sequence[Pair]) -> None:
    rows: list[Sequence[object]] = []
    for verdict, most in _MOST_LINES.items():
        its = sorted((p for p in pairs if p.verdict == verdict), key=lambda pair: pair.urgency)
        name = verdict.replace("_", " ")
        rows += ((name, pair.scenario, pair.reason) for pair in its[:most])
        rows += [(name, "…", f"and {len(its) - most:,} more")] if its[most:] else []
    if rows:
        print()
        print_table(rows, ("", "scenario", "why"))


def junit_cases(pairs: Sequence[Pair], words: Words) -> list[Case]:
    return [
        Case(
            f"scenario {pair.scenario}",
            _RESULTS.get(pair.verdict, "passed"),
            f"{pair.verdict.replace('_', ' ')}: {pair.reason}",
            "\n".join(
                [*(one.text for one in pair.changes), words.commands(pair, words.folder)["diff"]]
            ),
        )
        for pair in pairs
    ]
