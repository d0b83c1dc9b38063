"""Stored scenarios must be driven and judged as they were. See docs/contributing.md to renew."""

import json
import math

import numpy as np
import pytest

from golden.golden_runs import HERE, SCENARIOS, drive, needs_real_data, recording_of

TOLERANCE = 0.005  # m, radians and m/s; another CPU's last digits stay far below it


def recorded(name):
    return json.loads(recording_of(name).read_text())


@pytest.mark.parametrize("name", SCENARIOS)
def test_a_golden_run_repeats(name, tmp_path, request):
    if "frenetix" in SCENARIOS[name].get("settings", {}).get("planner", ""):
        pytest.importorskip("frenetix", reason="the extra frenetix is not installed")
    real_data = request.getfixturevalue("real_data").resolve() if needs_real_data(name) else None
    run, golden = drive(name, tmp_path, real_data), recorded(name)
    poses, golden_poses = np.array(run.pop("poses")), np.array(golden.pop("poses"))
    assert run == golden
    assert poses[:, :2].tolist() == golden_poses[:, :2].tolist()
    misses = poses - golden_poses
    misses[:, 4] = (misses[:, 4] + math.pi) % math.tau - math.pi
    assert poses[abs(misses).max(axis=1) > TOLERANCE].tolist() == []


def test_each_recording_has_its_scenario():
    assert {file.stem for file in (HERE / "runs").iterdir()} == set(SCENARIOS)


def test_the_runs_on_bundled_maps_have_every_ending_and_the_common_causes():
    runs = [recorded(name) for name in SCENARIOS if not needs_real_data(name)]
    endings = {row[2] for run in runs for row in run["endings"]}
    assert endings == {"arrived", "collided", "off_road", "timed_out", "failed", "interrupted"}
    causes = {row[2] for run in runs for row in run["interactions"]}
    assert causes >= {"vehicle", "pedestrian", "light", "stop_sign"}
