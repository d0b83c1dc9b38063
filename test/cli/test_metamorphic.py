"""`evita metamorphic`, from the files to the report."""

import functools
import json
import shutil
import subprocess
import sys
import tracemalloc
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
from PIL import Image

from metamorphic.models_extra import needs_models
from metamorphic.tiny_diffusion import save_tiny_pipeline

FAULTY = Path(__file__).parents[1] / "metamorphic" / "faulty_subjects.py"
RELATIONS = "relation path; relation mirrored_path; relation detections; relation temporal"

# Only their answers matter, so they run in this process. Each of the others gets a worker.
PLAIN = ("steady", "biased_to_the_left", "blind_in_the_dark", "doubtful_in_the_dark")


@pytest.fixture
def sensors(real_data):
    return real_data / "sensors"


@pytest.fixture
def stills(sensors, tmp_path):
    (folder := tmp_path / "stills").mkdir()
    for name in ("solidWhiteRight", "solidYellowCurve"):
        Image.open(sensors / "images" / f"{name}.jpg").reduce(2).save(folder / f"{name}.png")
    return folder


@pytest.fixture
def clip(sensors, tmp_path):
    def write(frames):
        source = cv2.VideoCapture(str(sensors / "video" / "solidWhiteRight.mp4"))
        path = tmp_path / f"{frames}.avi"
        video = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 25, (320, 180))
        for _ in range(frames):
            video.write(cv2.resize(source.read()[1], (320, 180), interpolation=cv2.INTER_AREA))
        video.release()
        return path

    return write


@pytest.fixture
def run(evita, tmp_path):
    def run_suite(source, suite, subject=None, more="", out="out", relations=RELATIONS):
        (tmp_path / "my.suite").write_text(f"{suite}\n{relations}")
        chosen = f"--subject {FAULTY}:{subject}" if subject else ""
        chosen += " --debug" * (subject in PLAIN and "--subject-timeout" not in more)
        return evita(f"metamorphic {source} --suite my.suite {chosen} --out {out} --json {more}")

    return run_suite


def cases(folder="out"):
    return [json.loads(line) for line in Path(folder, "cases.jsonl").read_text().splitlines()]


def violated(summary):
    return {name for name, counts in summary["by_relation"].items() if counts["violations"]}


@pytest.mark.slow
def test_the_default_suite_and_subject_work_on_pictures_that_declare_nothing(evita, stills):
    answer = evita("metamorphic stills --out out")
    summary = json.loads(Path("out/metamorphic.json").read_text())

    assert answer.status == 0
    assert "out/report.html" in answer.out
    assert summary["cases"] == len(cases()) >= 22
    assert summary["cases"] == sum(summary[key] for key in ("passed", "violations", "inconclusive"))
    assert summary["by_transformation"]["identity"]["passed"] == 2
    assert summary["noise_floor"]["path"]["frames"] == 2
    assert all(Path("out", file).is_file() for case in cases() for file in case["pictures"])
    failures = ElementTree.parse("out/junit.xml").findall(".//failure")
    assert len(failures) == summary["violations"]


@pytest.mark.slow
def test_the_identity_gives_no_violation_on_any_sensor(run, sensors):
    relations = f"{RELATIONS}; relation objects; relation velocity"
    summary = run(sensors, "transform identity", more="--every 30", relations=relations).json
    assert (summary["sources"], summary["violations"], summary["rejected"]) == (16, 0, 0)
    assert {case["sensor"] for case in cases() if case["verdict"] == "passed"} == {
        "camera",
        "lidar",
        "radar",
    }


def test_a_bias_to_the_left_breaks_only_the_mirrored_path(run, stills):
    suite = "transform mirror; transform scale; transform identity"
    assert violated(run(stills, suite).json) == set()
    summary = run(stills, suite, "biased_to_the_left").json
    assert (violated(summary), summary["violations"]) == ({"mirrored_path"}, 2)


def test_blindness_in_the_dark_breaks_the_detections(run, stills):
    summary = run(stills, "transform night; transform scale", "blind_in_the_dark").json
    assert (violated(summary), summary["violations"], summary["passed"]) == ({"detections"}, 2, 2)


def test_a_subject_that_admits_its_doubt_is_reported_apart(run, stills):
    summary = run(stills, "transform night", "doubtful_in_the_dark").json
    assert [summary[key] for key in ("violations", "inconclusive", "turned_uncertain")] == [0, 2, 2]


def test_a_subject_that_raises_only_on_a_follow_up_has_a_violation(run, stills):
    assert violated(run(stills, "transform night", "raising_in_the_dark").json) == {"output"}
    assert "ZeroDivisionError" in cases()[0]["checks"][0]["detail"]


@pytest.mark.slow
def test_flickering_breaks_the_window_over_which_one_transformation_is_held(run, clip):
    options = {"relations": "relation temporal { window 5 }"}
    assert (
        run(clip(12), "transform night", "steady", "--fail-on any", **options).json["passed"] == 2
    )
    summary = run(clip(10), "transform night", "Flickering", **options).json
    assert (violated(summary), summary["violations"]) == ({"temporal_count"}, 2)

    run(clip(10), "transform night", "steady")
    draws = [(case["seed"], case["parameters"]) for case in cases()]
    assert draws == [draws[0]] * 5 + [draws[5]] * 5
    assert draws[0] != draws[5]


def test_a_short_stream_still_gets_every_transformation(run, clip):
    summary = run(clip(7), "transform identity; transform mirror; transform dusk", "steady").json
    assert set(summary["by_transformation"]) == {"identity", "mirror", "dusk"}


@pytest.mark.slow
def test_scans_go_through_the_same_validator(run, sensors):
    options = {"relations": "relation objects; relation velocity", "more": "--every 20"}
    turned = run(sensors / "lidar", "transform turn { angle 180 deg }", "looking_ahead", **options)
    assert violated(turned.json) == {"objects"}
    assert violated(run(sensors / "radar", "transform renumber", **options).json) == set()
    shuffled = run(sensors / "radar", "transform renumber", "counting_rows", **options)
    assert violated(shuffled.json) == {"velocity"}


def test_a_subject_that_never_repeats_itself_is_told_so(run, stills):
    summary = run(stills, "transform identity", "Drifting").json
    assert summary["violations"] == 2
    assert "reset()" in summary["warnings"][0]


def test_a_subject_may_print_and_draw_on_its_input(run, stills):
    assert run(stills, "transform identity", "scribbling").json["passed"] == 2


def test_a_source_that_is_not_known_to_be_inside_is_not_tested(run, stills):
    suite = "odd { environment { include rainfall up to 5 mm/h } }\ntransform identity\n"
    summary = run(stills, suite, "steady").json
    assert (summary["cases"], summary["omissions"]) == (0, {"unknown": 2})
    assert "rainfall" in summary["warnings"][0]

    suite += "source { rainfall 0 mm/h }"
    assert run(stills, suite, "steady").json["cases"] == 2
    (stills / "solidWhiteRight.conditions.txt").write_text("rainfall 9 mm/h")
    assert run(stills, suite, "steady").json["omissions"] == {"outside": 1}
    assert [case["source"] for case in cases()] == ["solidYellowCurve.png"]


@pytest.mark.slow
def test_a_result_outside_the_odd_is_never_counted(run, stills):
    suite = """
        odd {
            infrastructure { include direction_of_travel right_hand }
            environment { include rainfall up to 10 mm/h }
            time { exclude time_of_day night }
        }
        source { direction_of_travel right_hand; rainfall 4 mm/h; time_of_day day }
        transform night; transform mirror; transform rain { rainfall 1 mm/h to 50 mm/h; draws 4 }
        transform rain as storm { rainfall 40 mm/h }
        attempts 3
    """
    summary = run(stills, suite, "blind_in_the_dark").json
    counts = summary["by_transformation"]

    assert {case["kind"] for case in cases()} == {"rain"}
    assert max(case["parameters"]["rainfall"] for case in cases()) <= 10 - 4
    assert (counts["night"]["rejected"], counts["mirror"]["rejected"]) == (2 * 3, 2)
    assert summary["rejections"]["its rainfall is outside the ODD"] > 0
    assert any("storm: the suite's range of rainfall" in text for text in summary["warnings"])


@pytest.mark.parametrize(
    ("odd", "source", "kind"),
    [
        (
            "environment { include visibility at least 2 km }",
            "visibility 5 km",
            "rain { rainfall 25 mm/h }",
        ),
        ("infrastructure { include surface_condition dry }", "surface_condition dry", "rain"),
        ("time { include season summer }", "season summer", "background"),
    ],
)
def test_what_a_transformation_changes_on_the_side_must_be_inside_too(
    run, stills, odd, source, kind
):
    summary = run(stills, f"odd {{ {odd} }}; source {{ {source} }}; transform {kind}").json
    assert (summary["cases"], summary["omissions"]) == (0, {"exhausted": 2})


def test_a_baseline_excuses_only_its_own_cases(run, stills):
    run(stills, "transform night", "blind_in_the_dark", out="old")
    changed = stills / "solidYellowCurve.png"
    Image.fromarray(np.asarray(Image.open(changed))[:, ::-1]).save(changed)
    summary = run(stills, "transform night", "blind_in_the_dark", "--baseline old").json
    assert (summary["violations"], summary["new_violations"]) == (2, 1)
    run(stills, "transform night", more="--baseline old --seed 1").assert_refused("--seed 0")


def test_a_folder_is_not_ours_for_a_files_name(evita, stills):
    Path("project/pictures").mkdir(parents=True)
    Path("project/metamorphic.json").touch()
    evita("metamorphic stills --out project").assert_refused("never overwritten")
    assert Path("project/pictures").is_dir()


def test_a_draw_that_changes_nothing_is_no_case(run, sensors):
    options = {"relations": "relation velocity", "more": "--every 600"}
    summary = run(sensors / "radar", "transform dropout { share 0 % }; attempts 2", **options).json
    assert (summary["cases"], summary["rejections"]) == (0, {"it changed nothing": 4})


def test_a_stream_of_unstated_length_gets_every_transformation_too(run, sensors):
    options = {"relations": "relation velocity", "more": "--every 2000"}
    run(sensors / "radar", "transform identity; transform mirror", **options)
    assert [case["transformation"] for case in cases()] == ["identity", "mirror"]


def test_a_stopped_run_does_not_replace_a_finished_one(run, stills):
    stopped = run(stills, "transform identity", "interrupting").json
    assert (stopped["state"], stopped["cases"], cases()) == ("stopped", 0, [])
    run(stills, "transform identity", "steady")
    assert "keeps the results" in run(stills, "transform identity", "interrupting").out
    assert len(cases()) == 2


@pytest.mark.slow
def test_saved_cases_serve_the_next_version_and_its_gate(run, stills, monkeypatch):
    suite = "transform night; transform perspective"
    first = run(stills, suite, "steady", out="old").json
    with monkeypatch.context() as patch:
        patch.setattr("evita_ros.metamorphic.validation.generate", None)
        again = run(stills, suite, "steady", "--baseline old --fail-on new").json
        assert (first["reused"], again["reused"], again["new_violations"]) == (0, 4, 0)
        assert cases("out") == cases("old")
        assert run(stills, suite, "blind_in_the_dark", "--baseline old --fail-on new").status == 1
        blind = functools.partial(run, stills, suite, "blind_in_the_dark")
        assert blind("--baseline out --fail-on new", out="next").status == 0
        assert blind("--baseline out --fail-on any --junit ci/a.xml", out="next").status == 1
        assert ElementTree.parse("ci/a.xml").find(".//failure") is not None
        blind("--baseline out").assert_refused("would replace the baseline")

    assert run(stills, suite, "steady", "--seed 1").json["reused"] == 0


def test_a_changed_source_or_a_damaged_case_is_generated_again(run, stills):
    run(stills, "transform night; transform dusk", "steady")
    damaged = Path("out", cases()[0]["follow_up"])
    whole = damaged.read_bytes()
    damaged.write_bytes(whole[:500])
    changed = stills / "solidYellowCurve.png"
    Image.fromarray(np.asarray(Image.open(changed))[:, ::-1]).save(changed)

    assert run(stills, "transform night; transform dusk", "steady").json["reused"] == 1
    assert damaged.read_bytes() == whole


@pytest.mark.slow
@needs_models
def test_a_diffusion_models_picture_has_only_the_conditions_that_it_is_said_to_give(
    run, stills, tmp_path
):
    save_tiny_pipeline(tmp_path / "tiny")
    suite = """
        odd { environment { include rainfall up to 5 mm/h } }
        source { rainfall 0 mm/h }
        transform diffusion as unsaid { model "tiny"; prompt "a"; steps 2 }
        transform diffusion as dry { model "tiny"; prompt "a"; steps 2; gives rainfall 0 mm/h }
        attempts 1
    """
    summary = run(stills / "solidWhiteRight.png", suite).json
    assert [case["transformation"] for case in cases()] == ["dry"]
    assert summary["rejections"] == {"its rainfall is not known to be inside the ODD": 1}


def test_the_manuals_subject_runs(evita, stills):
    manual = (Path(__file__).parents[2] / "docs" / "metamorphic.md").read_text()
    Path("mine.py").write_text(manual.split("```python")[1].split("```")[0])
    line = "metamorphic stills/solidWhiteRight.png --subject mine.py:detect --out out --json"
    summary = evita(line).json
    assert {"path", "detections"} <= set(summary["by_relation"])
    assert "same answer" in summary["blind"]["camera"]


def test_an_unreadable_picture_is_named_and_the_rest_go_on(run, stills):
    (stills / "a cut one.png").write_bytes((stills / "solidWhiteRight.png").read_bytes()[:900])
    summary = run(stills, "transform identity", "steady").json
    assert (summary["passed"], summary["omissions"]) == (2, {"unreadable": 1})
    assert summary["warnings"][0].startswith("a cut one.png: ")


@pytest.mark.slow
def test_ten_times_the_frames_take_the_same_memory(run, clip, monkeypatch):
    # The report holds the pictures of a fixed number of cases, which both runs must reach.
    monkeypatch.setattr("evita_ros.metamorphic.report.selection.MOST_CASES", 6)
    monkeypatch.setattr("evita_ros.metamorphic.report.selection._RESERVED", 2)

    def peak(frames):
        video = clip(frames)
        tracemalloc.start()
        try:
            answer = run(video, "transform identity", "steady", "--subject-timeout 60", out=frames)
            assert answer.json["cases"] == frames
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(5)  # imports
    assert peak(100) < 1.2 * peak(10)


@pytest.mark.parametrize(
    ("subject", "words"),
    [
        ("a_list", ["returned list", "dict"]),
        ("misspelt", ["did you mean detections"]),
        ("absent", ["has no function absent"]),
    ],
)
def test_a_bad_subject_loses_no_earlier_result(run, stills, subject, words):
    run(stills, "transform identity", "steady")
    earlier = cases()
    run(stills, "transform identity", subject).assert_refused(*words)
    assert cases() == earlier
    assert Path("out", earlier[0]["pictures"][0]).is_file()


def test_bad_arguments_are_refused(evita, run, stills):
    evita("metamorphic stills --out stills").assert_refused("keep the inputs in another")
    evita("metamorphic stills --out .").assert_refused("holds the input")
    evita("metamorphic nowhere --out out").assert_refused("nowhere")
    evita("metamorphic stills --subject lane --out out").assert_refused("expected lanes")
    evita("metamorphic stills --subject clusters --out out").assert_refused("nothing to test")
    evita("metamorphic stills --baseline stills --out out").assert_refused("an earlier run")
    run(stills, "").assert_refused("needs a transformation")
    assert not Path("out").exists()


@pytest.mark.slow
def test_a_gate_does_not_pass_on_no_evidence(run, stills):
    assert run(stills, "transform night", "doubtful_in_the_dark", "--fail-on any").status == 3
    no_night = "odd { time { exclude time_of_day night } }; transform identity; transform night"
    assert "but the identity" in run(stills, no_night, "steady", "--fail-on any").err
    for name in "ab":
        assert run(stills, "transform scale", "steady", "--fail-on any").status == 0
        Image.new("RGB", (64, 64)).save(stills / f"{name}.png")
    seeing = "odd { environment { include visibility at least 50 m } }; transform scale"
    answer = run(stills, seeing, "steady", "--fail-on any")
    assert "only 2 of the sources" in answer.err
    assert "b.png: it shows no road" in answer.err
    (stills / "a.png").write_text("no picture")
    assert "unreadable" in run(stills, "transform scale", "steady", "--fail-on any").err


def test_results_inside_the_input_are_no_sources(run, stills):
    for _ in range(2):
        assert run(stills, "transform identity", "steady", out=stills / "out").json["cases"] == 2
    shutil.move(stills / "out", stills / "older")
    assert run(stills, "transform identity", "steady").json["cases"] == 2


@pytest.mark.slow
def test_the_help_loads_no_heavy_library():
    code = (
        "import sys, evita_ros.cli.main, evita_ros.campaign.loop;"
        "print(sys.modules.keys() & {'cv2', 'torch', 'trimesh', 'transformers', 'diffusers'})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.slow
def test_a_campaigns_relations_need_no_extra(evita):
    assert evita("simulate crash.yaml --out run").status == 0
    program = (
        "import sys; sys.modules.update(cv2=None, trimesh=None, torch=None);"
        "from evita_ros.cli.main import main; main()"
    )
    command = [sys.executable, "-c", program, "metamorphic", "run", "--out", "relations"]
    assert subprocess.run(command, check=False).returncode == 0
