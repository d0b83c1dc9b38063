"""Any Hugging Face object detector as a subject."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from PIL import Image

from evita_ros import extras
from evita_ros.errors import InputError
from evita_ros.metamorphic import pretrained
from evita_ros.metamorphic.samples import Data, Detection, Output

_WEAKEST = 0.3
"""Well below what a relation calls confident, so that a dip in confidence is no lost object."""
_MINOR_SIDE = 0.03
"""Of the picture's width. Doubtful boxes must cover more than this square to count for much."""


@dataclass(frozen=True)
class Detector:
    name: str
    """With the commit that was loaded, if it is the hub's."""
    processor: Any
    model: Any

    @property
    def labels(self) -> frozenset[str]:
        return frozenset(self.model.config.id2label.values())

    def __call__(self, picture: Data) -> Output:
        return _detect(self.name, self.processor, self.model, picture)


def load_detector(name: str) -> Detector:
    extras.require("models", f"the detector {name}")
    with pretrained.explaining_failures(name, "load"):
        return _load(name)


def _load(name: str) -> Detector:
    repository = pretrained.find_repository(name, "config.json", "object detector")

    import torch
    import transformers

    pretrained.quieten(transformers)
    safely = {"local_files_only": True, "trust_remote_code": False}
    config = transformers.AutoConfig.from_pretrained(repository.fetch("config.json"), **safely)
    if type(config) not in transformers.MODEL_FOR_OBJECT_DETECTION_MAPPING:
        raise InputError(f"{name} is no object detector: it is a model of type {config.model_type}")

    folder = repository.fetch("*.json", "*.safetensors")
    pretrained.refuse_pickles(name, folder)
    processor = transformers.AutoImageProcessor.from_pretrained(folder, **safely)
    model, loading = transformers.AutoModelForObjectDetection.from_pretrained(
        folder,
        dtype=torch.float32,
        use_safetensors=True,
        output_loading_info=True,
        **safely,
    )
    # transformers fills these with random numbers, and only warns.
    if missing := loading["missing_keys"]:
        raise InputError(f"{name} lacks {len(missing)} of its weights, such as {min(missing)}")
    return Detector(repository.exact_name(folder), processor, model.to(pretrained.best_device()))


def _detect(name: str, processor: Any, model: Any, picture: Data) -> Output:
    import torch

    height, width = picture.shape[:2]
    with pretrained.explaining_failures(name, "run"), torch.inference_mode():
        inputs = processor(images=Image.fromarray(picture), return_tensors="pt").to(model.device)
        (found,) = processor.post_process_object_detection(
            model(**inputs), threshold=_WEAKEST, target_sizes=[(height, width)]
        )
        boxes = found["boxes"].cpu().numpy().reshape(-1, 4).clip(0, [width, height] * 2)
        detections = tuple(
            Detection(box=box, label=model.config.id2label[label], confidence=score)
            for box, label, score in zip(
                boxes.tolist(), found["labels"].tolist(), found["scores"].tolist(), strict=True
            )
        )
    return Output(detections=detections, uncertainty=_uncertainty(detections, width))


def _uncertainty(detections: Sequence[Detection], width: int) -> float:
    """Equation 11's u: the mean doubt by area, so that near objects outweigh far-off guesses."""
    doubtful, whole = 0.0, (_MINOR_SIDE * width) ** 2
    for detection in detections:
        left, top, right, bottom = detection.box
        area = (right - left) * (bottom - top)
        doubtful += area * (1 - detection.confidence)
        whole += area
    return doubtful / whole
