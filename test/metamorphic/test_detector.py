import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from PIL import Image

from evita_ros.errors import InputError, SetupError
from evita_ros.metamorphic.samples import Detection
from evita_ros.metamorphic.subjects.detector import _uncertainty, load_detector
from evita_ros.metamorphic.subjects.loading import open_subjects
from metamorphic.models_extra import ARE_MODELS_REQUIRED, needs_models, put_in_cache

DETR, DETR_COMMIT = "facebook/detr-resnet-50", "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b"
PICTURE = np.random.default_rng(0).integers(0, 256, (100, 200, 3), dtype=np.uint8)


def square(side, confidence):
    return Detection(box=(0, 0, side, side), confidence=confidence)


def test_uncertainty_follows_the_large_detections():
    far_off = [square(10, 0.3)] * 10
    assert _uncertainty([], 1000) == 0
    assert _uncertainty([square(40, 0.5)], 1000) == pytest.approx(800 / (1600 + 900))
    assert _uncertainty(far_off, 1000) < 0.5
    assert _uncertainty([square(150, 0.99), *far_off], 1000) < 0.1
    assert _uncertainty([square(150, 0.4), *far_off], 1000) > 0.5


def save_yolos(folder, chances):
    """Whatever it sees, it gives one box with these chances of a car, a cone and nothing."""
    import torch
    import transformers

    config = transformers.YolosConfig(
        hidden_size=8,
        num_hidden_layers=1,
        num_attention_heads=1,
        intermediate_size=8,
        image_size=[32, 32],
        num_detection_tokens=1,
        id2label={0: "car", 1: "cone"},
    )
    model = transformers.YolosForObjectDetection(config)
    centre_and_size = torch.tensor([0.9, 0.5, 0.4, 0.2])
    for head, bias in (
        (model.class_labels_classifier, torch.tensor(chances).log()),
        (model.bbox_predictor, centre_and_size.logit()),
    ):
        head.layers[-1].weight.data.zero_()
        head.layers[-1].bias.data = bias
    model.save_pretrained(folder)
    size = {"shortest_edge": 32, "longest_edge": 64}
    transformers.YolosImageProcessor(size=size).save_pretrained(folder)
    return folder


@pytest.fixture
def folder(tmp_path):
    return save_yolos(tmp_path / "yolos", [0.05, 0.35, 0.6])


@pytest.mark.slow
@needs_models
def test_a_weak_detection_is_given_in_pixels_within_the_picture(folder, capfd):
    capfd.readouterr()
    output = load_detector(str(folder))(PICTURE)
    (cone,) = output.detections
    assert cone.box == pytest.approx((140, 40, 200, 60))
    assert (cone.label, cone.confidence) == ("cone", pytest.approx(0.35))
    assert output.uncertainty > 0.5
    assert capfd.readouterr() == ("", "")


@pytest.mark.slow
@needs_models
def test_seeing_nothing_is_certain(tmp_path):
    output = load_detector(str(save_yolos(tmp_path, [0.05, 0.25, 0.7])))(PICTURE)
    assert (output.detections, output.uncertainty) == ((), 0)


@pytest.mark.slow
@needs_models
@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("config.json", None, "no config.json"),
        ("config.json", "{", "cannot load"),
        ("config.json", '{"model_type": "bert"}', "no object detector"),
        ("model.safetensors", None, "no safetensors"),
        ("model.safetensors", "damaged", "cannot load"),
        ("preprocessor_config.json", None, "cannot load"),
        ("model.safetensors.index.json", '{"weight_map": {"a": "a.bin"}}', "pickled"),
    ],
)
def test_a_folder_that_is_no_detector_is_named(folder, file, content, message):
    if content is None:
        (folder / file).unlink()
    else:
        (folder / file).write_text(content)
    with pytest.raises(InputError, match=message) as caught:
        load_detector(str(folder))
    assert str(folder) in str(caught.value)


@pytest.mark.slow
@needs_models
def test_missing_weights_are_not_made_up(folder):
    from safetensors.torch import load_file, save_file

    weights = load_file(folder / "model.safetensors")
    save_file({k: v for k, v in weights.items() if "bbox" not in k}, folder / "rest")
    shutil.move(folder / "rest", folder / "model.safetensors")
    with pytest.raises(InputError, match="lacks 6 of its weights"):
        load_detector(str(folder))


@pytest.mark.slow
@needs_models
def test_code_in_the_folder_is_not_run(folder):
    (folder / "own.py").write_text(f"open({str(folder / 'ran')!r}, 'w')")
    config = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(InputError, match="custom code"):
        load_detector(str(folder))
    assert not (folder / "ran").exists()


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A hub on loopback that gives every request one status, and an empty cache."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests += 1
            server.path = self.path
            self.send_response(server.status)
            self.send_header("X-Error-Code", server.code)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.code = 0, ""
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr("huggingface_hub.hf_api.api.endpoint", address)
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.mark.slow
@needs_models
@pytest.mark.parametrize(
    ("status", "error"), [(401, InputError), (404, InputError), (503, SetupError)]
)
def test_the_hub_is_asked_once_for_a_model_that_it_does_not_give(hub, status, error):
    hub.status = status
    with pytest.raises(error, match="someone/nothing is neither a folder"):
        load_detector("someone/nothing")
    assert hub.requests == 1


@pytest.mark.slow
@needs_models
def test_with_no_network_only_a_whole_download_loads(hub, folder, tmp_path):
    hub.shutdown()
    hub.server_close()
    with pytest.raises(SetupError, match="cannot be reached"):
        load_detector("someone/tiny")

    weights = put_in_cache(folder, tmp_path) / "model.safetensors"
    assert load_detector("someone/tiny")(PICTURE).detections
    weights.unlink()
    with pytest.raises(SetupError, match="cannot be reached"):
        load_detector("someone/tiny")


@pytest.mark.slow
@needs_models
@pytest.mark.parametrize(
    ("name", "revision"),
    [(DETR, DETR_COMMIT), (f"{DETR}@no_timm", "no_timm"), ("someone/tiny", "main")],
)
def test_the_hub_is_asked_for_the_pinned_or_named_revision(hub, name, revision):
    hub.status, hub.code = 404, "RevisionNotFound"
    with pytest.raises(InputError, match=f"has no revision {revision}"):
        load_detector(name)
    assert hub.path.partition("?")[0].endswith(f"/revision/{revision}")


@pytest.mark.slow
@needs_models
def test_the_cache_gives_the_revision_that_is_named_and_the_subject_tells_its_commit(
    hub, folder, tmp_path
):
    hub.status = 503
    main = put_in_cache(folder, tmp_path)
    other = save_yolos(main.with_name("1" * 40), [0.9, 0.05, 0.05])
    for name, commit, label in [
        ("someone/tiny", main.name, "cone"),
        (f"someone/tiny@{other.name}", other.name, "car"),
    ]:
        with open_subjects(name, None) as subjects:
            assert subjects["camera"].name == f"someone/tiny@{commit}"
            assert subjects["camera"].labels == {"car", "cone"}
            assert subjects["camera"].outputs([PICTURE])[0].detections[0].label == label
    assert load_detector(str(folder)).name == str(folder)
    # A cached `main` is no stand-in for the pinned commit.
    main.parents[1].rename(tmp_path / "models--facebook--detr-resnet-50")
    with pytest.raises(SetupError, match="cannot be reached"):
        load_detector(DETR)


@pytest.mark.slow
@needs_models
def test_a_missing_folder_is_not_looked_for_on_the_hub(hub, tmp_path):
    with pytest.raises(InputError, match="neither a folder nor the name"):
        load_detector(str(tmp_path / "missing"))
    assert hub.requests == 0


@pytest.mark.slow
@needs_models
def test_detr_is_sure_of_the_two_near_cars_among_many_guesses(real_data):
    try:
        detect = load_detector(DETR)
    except SetupError as error:
        if ARE_MODELS_REQUIRED:
            raise
        pytest.skip(str(error))
    assert detect.name == f"{DETR}@{DETR_COMMIT}"
    output = detect(np.asarray(Image.open(real_data / "sensors/images/test1.jpg")))

    near = sorted(
        (d for d in output.detections if d.box[2] - d.box[0] > 100), key=lambda d: d.box[0]
    )
    assert [(d.label, d.confidence > 0.9) for d in near] == [("car", True)] * 2
    assert near[0].box == pytest.approx((815, 410, 942, 492), abs=10)
    assert near[1].box == pytest.approx((1052, 405, 1269, 505), abs=10)
    assert sum(d.confidence < 0.5 for d in output.detections) >= 5
    assert output.uncertainty < 0.1
