"""Subjects that do not heed their input fail the default suites, and honest ones do not."""

import json
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
from PIL import Image

from evita_ros.metamorphic.ranging.solids import bare_ground
from metamorphic import made_rigs
from metamorphic.drawn_roads import CENTRE, WIDTH, draw_road

SUBJECTS = Path(__file__).parents[1] / "metamorphic"
SLOW = pytest.mark.slow
SENSORS = ["radar", "lidar", pytest.param("still", marks=SLOW), pytest.param("video", marks=SLOW)]


def centred(picture):
    return np.roll(picture, WIDTH // 2 - CENTRE, axis=1)


def write_scan(scan):
    Path("in/velodyne").mkdir(parents=True)
    scan.tofile("in/velodyne/0.bin")


def write_tracks(left=0.2, scans=15):
    Path("in").mkdir()
    rows = (f"{n / 20},{40 - n / 20},{left + i / 9},-1,{i}" for n in range(scans) for i in (1, 2))
    Path("in/radar.csv").write_text("\n".join(["time,x,y,speed,id", *rows]))


def write_pictures(*pictures):
    Path("in").mkdir()
    for number, picture in enumerate(pictures):
        Image.fromarray(picture).save(f"in/{number}.png")


def write_video():
    Path("in").mkdir()
    video = cv2.VideoWriter("in/drive.avi", cv2.VideoWriter.fourcc(*"MJPG"), 25, (320, 180))
    for number in range(5):
        picture = draw_road(lines=np.add((-1.8, 1.8), number / 50))[..., ::-1]
        video.write(cv2.resize(picture, (320, 180), interpolation=cv2.INTER_AREA))
    video.release()


WRITERS = {
    "radar": lambda: write_tracks(scans=30),  # each control twice, so that chance decides nothing
    "lidar": lambda: write_scan(made_rigs.lidar_scan()),
    "still": lambda: write_pictures(draw_road()),
    "video": write_video,
}


@pytest.fixture
def run(evita):
    def run_suite(subject, suite=None, file="blind_subjects.py", more="--debug"):
        if suite:
            Path("my.suite").write_text(suite)
            more += " --suite my.suite"
        chosen = subject if ":" in subject or not file else f"{SUBJECTS / file}:{subject}"
        answer = evita(f"metamorphic in --subject {chosen} --out out --fail-on any {more}")
        assert Path("out/metamorphic.json").exists(), answer.err
        return answer, json.loads(Path("out/metamorphic.json").read_text())

    return run_suite


def violated(summary):
    return {name for name, counts in summary["by_relation"].items() if counts["violations"]}


@pytest.mark.parametrize("sensor", SENSORS)
@pytest.mark.parametrize(
    ("subject", "why"),
    [
        ("constant", "same answer"),
        ("doubtful_constant", "same answer"),
        ("empty", "found nothing"),
        ("doubtful_empty", "found nothing"),
    ],
)
def test_a_constant_fails_and_passes_no_case(run, sensor, subject, why):
    WRITERS[sensor]()
    answer, summary = run(subject)
    (reason,) = summary["blind"].values()
    assert (answer.status, summary["passed"]) == (1, 0)
    assert why in reason
    assert why in answer.out
    assert why in Path("out/report.html").read_text()
    assert reason in [
        one.get("message") for one in ElementTree.parse("out/junit.xml").iter("failure")
    ]


@pytest.mark.parametrize("sensor", SENSORS)
@pytest.mark.parametrize("subject", ["random", "doubtful_random"])
def test_a_random_subject_fails(run, sensor, subject):
    if sensor == "still":  # of one picture's few demands, chance may meet enough
        write_pictures(*[draw_road()] * 3)
    else:
        WRITERS[sensor]()
    answer, summary = run(subject)
    assert answer.status == 1
    assert "followed" in str(summary["blind"]) or "in different ways" in answer.err


@pytest.mark.parametrize("sensor", SENSORS)
@pytest.mark.parametrize("subject", ["Late", "LateWithReset"])
def test_a_subject_that_is_one_frame_late_fails(run, sensor, subject):
    WRITERS[sensor]()
    answer, summary = run(subject)
    assert answer.status == 1
    assert "latency" in violated(summary)


@pytest.mark.parametrize("sensor", SENSORS)
def test_the_subject_that_they_delay_is_neither_blind_nor_late(run, sensor):
    WRITERS[sensor]()
    summary = run("honest")[1]
    assert not summary["blind"]
    assert violated(summary) <= {"temporal_path"}  # a camera's roll moves its lane's middle by 1 %
    assert summary["by_relation"]["latency"]["passed"]


def test_a_subject_may_list_every_track(run):
    Path("in").mkdir()
    rows = (f"{n / 20},{40 + i / 20},0.2,{i / 4 - 3},{i}" for n in range(5) for i in range(12))
    Path("in/radar.csv").write_text("\n".join(["time,x,y,speed,id", *rows]))
    suite = "transform renumber; transform dropout { share 20 % }; transform speed"
    answer, summary = run("every_track", f"{suite}; relation velocity; relation temporal")
    assert (answer.status, summary["passed"]) == (0, 15)
    assert "velocity up to 0 m/s" in answer.out


def test_a_suite_may_allow_a_delay(run):
    write_tracks()
    summary = run(
        "LateWithReset", "transform speed; relation velocity; relation latency { frames 1 }"
    )[1]
    assert (summary["violations"], summary["by_relation"]["latency"]["passed"]) == (0, 15)


@pytest.mark.parametrize(
    ("lines", "verdict"), [((-1.8, 1.8), "inconclusive"), ((-1.3, 2.3), "passed")]
)
def test_mirroring_a_straight_road_is_no_pass_unless_the_car_is_off_its_middle(run, lines, verdict):
    write_pictures(centred(draw_road(lines)))
    assert run("honest", "transform mirror; relation mirrored_path")[1][verdict] == 1


@pytest.mark.parametrize("write", [lambda: write_scan(bare_ground()), lambda: write_tracks(left=9)])
def test_an_honest_subject_on_an_empty_road_is_not_failed(run, write):
    write()
    summary = run("honest")[1]
    assert (summary["blind"], summary["violations"]) == ({}, 0)
    assert summary["by_transformation"]["inserted_vehicle"]["passed"]


def test_a_lane_finder_on_a_road_with_no_paint_is_not_failed(run):
    write_pictures(draw_road(lines=()))
    suite = "source { drivable_area_type minor_road }; transform turned_road; relation path"
    summary = run("honest", suite)[1]
    assert (summary["blind"], summary["violations"], summary["cases"]) == ({}, 0, 1)


@pytest.mark.parametrize(
    ("cars", "labels", "is_blind"),
    [([(3.6, 16)], None, True), ([(3.6, 16)], ["traffic light"], False), ([], None, False)],
)
def test_a_detector_may_find_nothing_where_it_is_owed_nothing(run, cars, labels, is_blind):
    write_pictures(*[draw_road(cars=cars)] * 3)
    Path("mine.py").write_text(f"def f(_):\n    return {{'detections': []}}\nf.labels = {labels}")
    assert bool(run("mine.py:f", "transform mirror; relation detections")[1]["blind"]) == is_blind


@pytest.mark.parametrize("subject", ["whole_box", "faint_whole_box"])
@pytest.mark.parametrize(("sensor", "kind"), [("still", "turned_road"), ("lidar", "shift")])
def test_a_box_that_stays_when_the_scene_moves_is_blind(run, subject, sensor, kind):
    WRITERS[sensor]()
    answer, summary = run(subject, f"transform {kind}; relation detections; relation objects")
    assert answer.status == 1
    assert "very same boxes" in str(summary["blind"])


@pytest.mark.parametrize("sensor", ["still", "lidar"])
@pytest.mark.parametrize("differs", [False, True])
def test_the_same_box_is_blind_only_in_scenes_that_differ(run, sensor, differs):
    if sensor == "still":
        road = draw_road(cars=[(3.6, 16)])
        write_pictures(road, np.roll(road, (40, 90), (0, 1)) if differs else road // 3 * 2)
    else:
        write_scan(made_rigs.lidar_scan())
        other = made_rigs.lidar_scan([(0, 8)] if differs else made_rigs.CARS)
        (other + np.float32(0.01)).tofile("in/velodyne/1.bin")
    suite = "source { drivable_area_type minor_road }; transform identity; relation detections"
    summary = run("whole_box", f"{suite}; relation objects")[1]
    assert (summary["sources"], bool(summary["blind"])) == (2, differs)


@pytest.mark.parametrize("presence", ["relation presence", ""])
def test_a_control_that_was_not_judged_passes_neither_its_case_nor_the_gate(run, presence):
    write_pictures(draw_road(cars=[(3.6, 16)]))
    answer, summary = run(
        "restless_box_in_the_sky",
        "transform worn_markings { draws 3 }; transform removed_object; "
        f"transform inserted_vehicle {{ distance 12 m }}; relation detections; {presence}",
    )
    assert (summary["passed"], summary["inconclusive"], summary["violations"]) == (3, 2, 0)
    assert (answer.status, summary["unproven"]) == (3, ["camera"])
    assert "no camera control passed" in answer.err
    assert Path("out/cases.jsonl").read_text().count("could not be judged") == 2


def test_low_confidence_is_no_place_to_hide(run):
    write_pictures(*[draw_road(cars=[(3.6, 16)])] * 2)
    answer, summary = run(
        "faint_random_boxes", "transform mirror; transform turned_road; relation detections"
    )
    assert (answer.status, summary["violations"]) == (1, 0)


def test_controls_leave_the_other_cases_of_a_stream_as_a_baseline_has_them(run):
    def ids(suite):
        run("honest", f"{suite}; relation velocity; relation temporal")
        return {json.loads(line)["id"] for line in Path("out/cases.jsonl").read_text().splitlines()}

    write_tracks()
    old = ids("transform identity; transform mirror")
    assert old < ids("transform identity; transform mirror; transform speed")


def test_a_baseline_of_the_first_release_has_no_such_keys_and_serves(run):
    write_tracks()
    suite = "transform renumber; relation velocity"
    summary = run("counting_rows", suite, "faulty_subjects.py")[1]
    old = Path("out").rename("old")
    del summary["blind"]
    (old / "metamorphic.json").write_text(json.dumps(summary))
    for file in old.glob("follow-ups/*/case.json"):
        recipe = json.loads(file.read_text())
        keys = ("file", "to_source", "comparable", "digest")
        recipe["frames"] = [{key: frame[key] for key in keys} for frame in recipe["frames"]]
        file.write_text(json.dumps(recipe))
    again = run("counting_rows", suite, "faulty_subjects.py", "--debug --baseline old")[1]
    assert (again["reused"], again["new_violations"]) == (15, 0)


@SLOW
@pytest.mark.parametrize(
    ("subject", "unused"),
    [
        ("lidar_only", "the camera or the radar"),
        ("camera_only", "the LiDAR or the radar"),
        ("radar_only", "the camera or the LiDAR"),
    ],
)
def test_a_fusion_that_secretly_uses_one_sensor_is_caught(run, subject, unused):
    made_rigs.write_folder(Path("in"))
    answer, summary = run(subject, file="fused_subjects.py")
    assert answer.status == 1
    assert f"does not use {unused}:" in summary["blind"]["fusion"]


@SLOW
@pytest.mark.parametrize("subject", ["early_fusion", "late_fusion"])
def test_the_bundled_fusions_pass(run, subject):
    made_rigs.write_folder(Path("in"))
    answer, summary = run(subject, file=None)
    assert (answer.status, summary["passed"], summary["cases"]) == (0, 12, 12)
    relations = {"objects", "presence", "redundancy", "uncertainty", "latency"}
    assert summary["by_relation"].keys() == relations


FAULTS = """
    transform lost_sensor as a { sensor camera }; transform lost_sensor as b { sensor lidar }
    transform lost_sensor as c { sensor radar }; relation redundancy; relation uncertainty
"""


@pytest.mark.parametrize(
    ("subject", "relations", "is_blind"),
    [
        ("frank_lidar_only", {"redundancy"}, True),
        ("constant", set(), True),
        ("barely_touched", set(), True),
        ("surer_alone", {"uncertainty"}, False),
        ("needs_its_camera", {"output"}, False),
        ("radar_as_a_fallback", set(), False),
    ],
)
def test_each_fault_of_a_fusion_breaks_its_relation(run, subject, relations, is_blind):
    made_rigs.write_folder(Path("in"))
    summary = run(subject, FAULTS, "fused_subjects.py")[1]
    assert (violated(summary), bool(summary["blind"])) == (relations, is_blind)


@SLOW
def test_a_worker_gets_the_instants_of_the_sensors_that_its_subject_names(run):
    made_rigs.write_folder(Path("in"), times=(1.0, 1.1))
    summary = run("camera_and_lidar", FAULTS, "fused_subjects.py", more="")[1]
    assert (summary["blind"], summary["violations"]) == ({}, 0)
    assert set(summary["by_transformation"]) == {"a", "b"}


@pytest.mark.parametrize(
    ("code", "advice"),
    [("x.lidar", 'sensor = "fusion"'), ("x.shape\nf.sensor = 'fusion'", "gets an instant")],
)
def test_a_subject_that_mistakes_its_input_is_told_what_it_gets(evita, code, advice):
    if "fusion" in code:
        made_rigs.write_folder(Path("in"))
    else:
        write_tracks()
    Path("mine.py").write_text(f"f = lambda x: {code}")
    assert advice in evita("metamorphic in --subject mine.py:f --out out --debug").err


def test_a_fused_subject_needs_a_rig(evita):
    write_tracks()
    evita("metamorphic in --subject late_fusion --out out").assert_refused("holds no rig")
