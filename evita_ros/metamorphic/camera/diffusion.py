"""Follow-ups painted by Stable Diffusion, with the road and objects kept as they are."""

import fnmatch
import gc
import json
import math
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from scipy.ndimage import distance_transform_edt

from evita_ros import extras
from evita_ros.errors import InputError
from evita_ros.metamorphic import pretrained
from evita_ros.metamorphic.samples import Data, FollowUp, Mask, Parameters, RejectedError

_INDEX = "model_index.json"
_PIPELINES = frozenset(
    f"StableDiffusion{family}{task}Pipeline"
    for family in ("", "XL")
    for task in ("", "Img2Img", "Inpaint")
)
_SEAM = 0.01
"""Its width, as a share of the picture's longer side."""
_MAX_ASPECT_RATIO = 8
"""Past it, padding would be much of what the model paints."""

_loaded: dict[str, dict[str, Any]] = {}
"""At most one model: by mode, its pipelines, which share their weights."""


def diffuse(picture: Data, protected: Mask, parameters: Parameters, seed: int) -> FollowUp:
    name, mode = str(parameters["model"]), str(parameters["mode"])
    steps, strength = round(float(parameters["steps"])), float(parameters["strength"])
    if steps * strength < 1:
        raise InputError(
            f"diffusion would take no step: steps ({steps}) times strength ({strength:g})"
            " must be at least 1"
        )
    if protected.all():
        raise RejectedError("the whole picture is protected")
    if max(protected.shape) > _MAX_ASPECT_RATIO * min(protected.shape):
        raise RejectedError("the picture is too narrow for diffusion")
    extras.require("models", "the transformation diffusion")
    pipeline = _pipeline(name, mode)

    import torch

    with pretrained.explaining_failures(name, "run"):
        size, inputs = _fitted(picture, protected, pipeline, mode)
        result = pipeline(
            prompt=str(parameters["prompt"]),
            # To XL, an empty prompt is not the same as none.
            negative_prompt=str(parameters["negative_prompt"]) or None,
            strength=strength,
            num_inference_steps=steps,
            guidance_scale=float(parameters["guidance"]),
            # On the CPU, so that a seed gives the same noise on every device.
            generator=torch.Generator("cpu").manual_seed(seed % 2**64),
            output_type="np",
            **inputs,
        )
    painted = result.images[0][: size[1], : size[0]]
    if not np.isfinite(painted).all():
        raise RejectedError("the diffusion model gave values that are not numbers")
    if any(getattr(result, "nsfw_content_detected", None) or ()):
        raise RejectedError("the diffusion model's safety checker blanked the picture")
    painted = _resized(np.rint(painted * 255).astype(np.uint8), picture.shape[1::-1])
    return FollowUp(_pasted_back(picture, painted, protected), comparable=protected)


def _fitted(
    picture: Data, protected: Mask, pipeline: Any, mode: str
) -> tuple[tuple[int, int], dict[str, Any]]:
    """The picture's width and height at the model's own area, and the padded inputs."""
    unet = pipeline.unet.config
    native_area = np.broadcast_to(unet.sample_size, 2).prod() * pipeline.vae_scale_factor**2
    # Each level of the UNet halves the size, and the pipelines insist on multiples of 8.
    multiple = max(8, pipeline.vae_scale_factor * 2 ** (len(unet.block_out_channels) - 1))
    scale = math.sqrt(native_area / protected.size)
    height, width = (round(side * scale) for side in protected.shape)
    padding = ((0, -height % multiple), (0, -width % multiple))

    image = Image.fromarray(np.pad(_resized(picture, (width, height)), (*padding, (0, 0)), "edge"))
    if mode == "image_to_image":
        return (width, height), {"image": image}
    kept = Image.fromarray(protected.astype(np.float32))
    is_free = np.asarray(kept.resize((width, height), Image.Resampling.BOX)) == 0
    mask = Image.fromarray(np.pad(is_free, padding, "edge")).convert("L")
    inputs = {"image": image, "mask_image": mask, "width": image.width, "height": image.height}
    return (width, height), inputs


def _resized(picture: Data, size: tuple[int, int]) -> Data:
    return np.asarray(Image.fromarray(picture).resize(size, Image.Resampling.LANCZOS))


def _pasted_back(picture: Data, painted: Data, protected: Mask) -> Data:
    """Even inpainting changes every pixel a little, on its way through the autoencoder."""
    if not protected.any():
        return painted.copy()
    share = np.minimum(distance_transform_edt(~protected) / (_SEAM * max(protected.shape)), 1)
    blended: Data = picture + share[..., None] * (painted.astype(np.int16) - picture)
    return np.rint(blended).astype(np.uint8)


def _pipeline(name: str, mode: str) -> Any:
    if name not in _loaded:
        _loaded.clear()
        gc.collect()  # before the next model takes the memory
        with pretrained.explaining_failures(name, "load"):
            _loaded[name] = _load(name)
    if mode not in _loaded[name]:
        raise InputError(f"{name} is made for inpainting, and cannot do {mode}")
    return _loaded[name][mode]


def _load(name: str) -> dict[str, Any]:
    repository = pretrained.find_repository(name, _INDEX, "Stable Diffusion model")

    import diffusers
    import torch
    import transformers

    pretrained.quieten(diffusers, transformers)
    kind = json.loads((repository.fetch(_INDEX) / _INDEX).read_bytes()).get("_class_name")
    if kind not in _PIPELINES:
        raise InputError(f"{name} is not Stable Diffusion 1, 2 or XL: its pipeline is {kind}")

    # Half the download, and some models have no other safetensors.
    has_halves = bool(fnmatch.filter(repository.files, "unet/*.fp16*.safetensors"))
    options = {
        "variant": "fp16" if has_halves else None,
        "use_safetensors": True,
        "trust_remote_code": False,
    }
    with pretrained.downloading(name):
        folder = repository.folder or Path(
            diffusers.DiffusionPipeline.download(
                repository.name, revision=repository.revision, **options
            )
        )
    pretrained.refuse_pickles(name, folder)

    device = pretrained.best_device()
    inpainting = diffusers.AutoPipelineForInpainting.from_pretrained(
        folder,
        dtype=torch.float32 if device.type == "cpu" else torch.float16,
        local_files_only=True,
        **options,
    ).to(device)
    pipelines = {"inpainting": inpainting}
    # A UNet that is made for inpainting has more channels, for the mask and the masked picture.
    if inpainting.unet.config.in_channels == inpainting.vae.config.latent_channels:
        pipelines["image_to_image"] = diffusers.AutoPipelineForImage2Image.from_pipe(inpainting)
    for pipeline in pipelines.values():
        pipeline.set_progress_bar_config(disable=True)
    return pipelines
