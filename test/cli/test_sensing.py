"""`evita sensing`, on cases that are worked out by hand."""

import re
from pathlib import Path

import pytest
import yaml
from PIL import Image

from evita_ros.metamorphic.results import Case, Summary

WIDTH = 1000  # so a car of 1.5 m is 1,350 pixels high at 1 m


def car(distance, left=100, label="car", confidence=0.99):
    size = 1350 / distance
    box = left, 300, left + size, 300 + size
    return {"box": box, "label": label, "confidence": confidence}


def store(*pairs, name="fog", kind="fog", sensor="camera", visibility=10):
    """Each pair has the detections before and after; None is a subject that failed."""
    Path("run").mkdir(exist_ok=True)
    summary = Summary(version="0", input="in", suite="default", subject="mine\n#", seed=0)
    Path("run/metamorphic.json").write_text(summary.model_dump_json())
    Image.new("RGB", (WIDTH, 600)).save("run/0.png")
    usual = {"sensor": sensor, "frame": None, "transformation": name, "kind": kind, "seed": 0}
    usual |= {
        "parameters": {"visibility": visibility},
        "verdict": "passed",
        "checks": (),
        "follow_up": "0.png",
    }
    with Path("run/cases.jsonl").open("a") as file:
        for i, (before, after) in enumerate(pairs):
            outputs = {"before": {"detections": before}, "after": after and {"detections": after}}
            outputs["after"] = {"detections": []} if after == [] else outputs["after"]
            case = Case(id=str(i), source=str(i), **usual, **outputs)
            file.write(case.model_dump_json() + "\n")


def bands(evita, words=""):
    told = evita(f"sensing run --json {words}").json
    return {name: [tuple(band.values()) for band in its["bands"]] for name, its in told.items()}


def test_misses_are_counted_by_distance(evita):
    near, far = car(12), car(50, 500)
    store(([near, far], [near]), ([near, far], [near, far]), ([far], []), ([far], None))
    assert bands(evita) == {"fog": [(12, 2, 0), (50, 4, 3)]}


def test_what_is_no_sure_road_user_is_left_out_and_a_boat_is_a_miss(evita):
    bonnet = {"box": (0, 500, WIDTH, 600), "label": "car"}
    others = [bonnet, car(12, 0), car(12, label="bench"), car(12, 300, confidence=0.6)]
    store((others, []), ([car(25)], [car(25, label="boat")]), ([car(25)], [car(25, label="truck")]))
    store(([car(12)], []), name="mirror", kind="mirror")
    assert bands(evita) == {"fog": [(25, 2, 1)]}


def test_a_near_car_that_our_fog_has_wiped_out_is_not_held_against_the_subject(evita):
    store(([car(12), car(50, 500)], []), ([car(12, 600)], []), visibility=50)
    picture = Image.open("run/0.png")
    picture.paste("white", (600, 300, 650, 400))
    picture.save("run/0.png")
    assert bands(evita)["fog"] == [(12, 1, 1), (50, 1, 1)]


def test_the_stacks_threshold_decides_what_is_found(evita):
    store(([car(25)], [car(25, confidence=0.6)]))
    assert bands(evita)["fog"] == [(25, 1, 0)]
    assert bands(evita, "--confidence 0.7")["fog"] == [(25, 1, 1)]


def test_a_rate_that_falls_with_the_distance_is_pooled(evita):
    store(([car(12)], []), ([car(18)], [car(18)]), ([car(50)], []))
    assert bands(evita)["fog"] == [(15, 2, 1), (50, 1, 1)]


def test_bands_at_one_distance_are_pooled(evita):
    store(([car(9.97)], [car(9.97)]), ([car(10.03)], []))
    assert bands(evita)["fog"] == [(10, 2, 1)]


@pytest.mark.parametrize(("sensor", "kind"), [("lidar", "dropout"), ("fusion", "lost_sensor")])
def test_a_scans_boxes_are_in_metres(evita, sensor, kind):
    box, moved = {"box": (28, 39, 32, 41)}, {"box": (28.6, 39.8, 32.6, 41.8)}
    store(([box], [moved]), ([box], []), name="dropout", kind=kind, sensor=sensor)
    assert evita("sensing run --json").json["dropout"]["settings"] == {
        "miss_rate_by_distance": [[0, 0], [50, 0.5]],
        "distance_error": 0.03,  # the deviation of errors whose median is 2%
    }


def test_the_file_makes_a_careful_planner_crash_where_it_would_not(evita):
    store(*10 * [([car(5), car(7, 500)], [])])
    assert "--config fog.yaml" in evita("sensing run fog --to fog.yaml").out
    scenario = {
        "map": "highway",
        "vehicles": [{"start": {"lane": 2, "s": 5}, "speed": 15, "goal": {"lane": 22, "s": 90}}],
        "parked": [{"id": 9, "at": {"lane": 2, "s": 85}}],
    }

    def collisions(settings):
        Path("one.yaml").write_text(yaml.safe_dump(scenario | {"settings": settings}))
        findings = evita("simulate one.yaml --json").json["findings"]
        return sum(one["kind"] == "collision" for one in findings)

    assert (collisions({}), collisions(yaml.safe_load(Path("fog.yaml").read_text()))) == (0, 1)
    evita("simulate one.yaml --out crash")
    told = " ".join(evita("explain crash 1").out.split())
    assert re.search(r"did not see vehicle 9 .* while it went from \d\d to \d m away", told)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("run fgo", "did you mean fog"),
        ("run --to x.yaml", "name a condition of run: fog, rain"),
        ("run rain --to x.yaml", "too few sightings: 1"),
        ("run fog --to crash.yaml", "crash.yaml exists, with other content"),
        ("absent", "expected the --out"),
    ],
)
def test_bad_input_is_refused(evita, words, message):
    store(*10 * [([car(12)], [])])
    store(([car(12)], []), name="rain", kind="rain")
    evita(f"sensing {words}").assert_refused(message)
