"""Drive the scenarios of scenarios.yaml. As a program, this records the named ones, or all."""

import json
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import yaml

from evita_ros.config.trust import consent
from evita_ros.run.single import Run, simulate

HERE = Path(__file__).resolve().parent
SCENARIOS: dict[str, dict[str, Any]] = yaml.safe_load((HERE / "scenarios.yaml").read_text())
_EVERY = 10  # steps between the poses that are kept


def recording_of(name: str) -> Path:
    return HERE / "runs" / f"{name}.json"


def needs_real_data(name: str) -> bool:
    return "$DATA" in SCENARIOS[name]["map"]


def drive(name: str, folder: Path, real_data: Path | None = None) -> dict[str, list[Any]]:
    """What a golden run keeps of a scenario, as JSON reads it."""
    text = json.dumps(SCENARIOS[name])
    places = {"$DATA": real_data, "$GOLDEN": HERE, "$EXAMPLES": HERE.parents[1] / "examples"}
    for variable, place in places.items():
        text = text.replace(variable, json.dumps(str(place))[1:-1])
    (file := folder / f"{name}.yaml").write_text(text)
    with consent({}, trust=True):
        run, _ = simulate(file, {}, None, debug=True)  # in this process, which is quicker
    return json.loads(json.dumps(_verdicts(run) | _motion(run)))


def _verdicts(run: Run) -> dict[str, list[Any]]:
    outcome = run.outcome
    return {
        "endings": [
            (d.vehicle, d.planner, d.ending, d.last_step, d.clamped_steps, d.is_waiting_at_light)
            for d in outcome.drives
        ],
        "findings": [
            (f.step, f.signature, f.vehicles, f.lane, f.impact and f.impact.collision_class)
            for f in outcome.findings
        ],
        "interactions": [
            (i.step, i.vehicle, i.cause.kind, i.cause.id, i.cell) for i in outcome.interactions
        ],
        "not_judged": sorted(outcome.not_judged),
    }


def _motion(run: Run) -> dict[str, list[Any]]:
    frames, poses, lights = run.trace.frames, [], []
    shown: dict[int, str] = {}
    for frame, after in zip(frames, [*frames[1:], None], strict=True):
        for i, state in frame.everyone.items():
            if frame.step % _EVERY == 0 or after is None or i not in after.everyone:
                values = state.x, state.y, state.heading, state.speed
                poses.append((frame.step, i, *(round(value, 4) + 0.0 for value in values)))
        if changed := {i: colour for i, colour in frame.lights.items() if shown.get(i) != colour}:
            lights.append((frame.step, changed))
        shown = dict(frame.lights)
    return {"lights": lights, "poses": poses}


def _as_text(run: dict[str, list[Any]]) -> str:
    """A row on each line, so that a diff shows what has changed."""
    tables = (
        f'"{key}": [' + ",".join(f"\n{json.dumps(row, separators=(',', ':'))}" for row in rows)
        for key, rows in run.items()
    )
    return "{\n" + "\n],\n".join(tables) + "\n]\n}\n"


def main(names: list[str]) -> None:
    real_data = os.environ.get("EVITA_TEST_DATA")
    for name in names or SCENARIOS:
        if needs_real_data(name) and not real_data:
            print(f"{name}: left as it is, as EVITA_TEST_DATA is not set")
            continue
        with tempfile.TemporaryDirectory() as folder:
            run = drive(name, Path(folder), Path(real_data).resolve() if real_data else None)
        file, text = recording_of(name), _as_text(run)
        print(f"{name}: {'the same' if file.exists() and file.read_text() == text else 'recorded'}")
        file.write_text(text)


if __name__ == "__main__":
    main(sys.argv[1:])
