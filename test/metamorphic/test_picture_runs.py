"""Which pictures a run takes: none without a road, and none that an older version drew."""

import json

import numpy as np
import pytest
from PIL import Image

from evita_ros.metamorphic.camera.roads import shows_road
from evita_ros.metamorphic.camera.scene import find_scene
from evita_ros.metamorphic.run import Request, run_suite
from metamorphic.drawn_roads import CENTRE, HORIZON, draw_road
from metamorphic.sensor_samples import stills


def red_carpet():
    picture = draw_road()
    picture[HORIZON:, :, 1:] //= 3
    return picture


def stairs():
    """Between white rails."""
    picture = draw_road()
    for row in range(HORIZON + 8, len(picture), 12):
        left, right = (round(CENTRE + side * (row - HORIZON)) for side in (-1.1, 1.1))
        picture[row : row + 3, left:right] = 20
    return picture


@pytest.mark.parametrize("picture", [red_carpet(), stairs()], ids=["carpet", "stairs"])
def test_edges_that_meet_are_not_yet_a_road(picture):
    scene = find_scene(picture)
    assert scene.has_road
    assert not shows_road(picture, scene)


def test_real_roads_show_a_road_but_not_upside_down(real_data):
    for name, still in stills(real_data).items():
        picture, upturned = np.ascontiguousarray(still), np.ascontiguousarray(still[::-1])
        assert shows_road(picture, find_scene(picture)), name
        assert not shows_road(upturned, find_scene(upturned)), name


@pytest.fixture
def run(tmp_path):
    (tmp_path / "in").mkdir()
    Image.fromarray(draw_road()).save(tmp_path / "in/road.png")
    suite = tmp_path / "mirror.suite"
    suite.write_text("transform mirror\nrelation mirrored_path")
    return lambda out, *baselines: run_suite(
        Request(
            tmp_path / "in", tmp_path / out, suite, baselines=tuple(tmp_path / b for b in baselines)
        )
    )


def test_each_picture_with_no_road_is_named_and_left_out_unless_it_is_declared(run, tmp_path):
    for name in ("hall", "porch"):
        Image.fromarray(stairs()).save(tmp_path / f"in/{name}.png")
    summary = run("out")
    assert (summary.sources, summary.untestable_sources) == (1, 2)
    assert summary.omissions == {"no_road": 2}
    for name in ("hall", "porch"):
        assert any(each.startswith(f"{name}.png: it shows no road") for each in summary.warnings)
    assert "No road is to be seen" in (tmp_path / "out/report.html").read_text()

    (tmp_path / "in/porch.conditions").write_text("drivable_area_type parking_space")
    summary = run("out")
    assert (summary.sources, summary.omissions) == (2, {"no_road": 1})


def test_an_older_versions_pictures_are_drawn_anew_and_its_run_is_still_a_baseline(
    run, tmp_path, monkeypatch
):
    with monkeypatch.context() as older:
        older.setattr("evita_ros.metamorphic.validation.PICTURE_EDITION", 1)
        run("old")
    file = tmp_path / "old/metamorphic.json"
    stored = json.loads(file.read_text())
    del stored["picture_edition"]
    file.write_text(json.dumps(stored))

    new = run("new", "old")
    assert (new.cases, new.reused, new.new_violations) == (1, 0, 0)
    assert any("drawn by another version" in each for each in new.warnings)
    newer = run("newer", "new")
    assert newer.reused == 1
    assert not any("another version" in each for each in newer.warnings)
