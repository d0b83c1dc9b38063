"""Follow-ups on disk, without loss and with their seeds, for the next version of a subject."""

import hashlib
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pydantic import BaseModel

from evita_ros.files.whole_file import by_its_name, write_whole
from evita_ros.metamorphic.folder import FOLLOW_UPS
from evita_ros.metamorphic.generation import Generated
from evita_ros.metamorphic.parameters import id_of
from evita_ros.metamorphic.samples import Data, Edit, FollowUp
from evita_ros.results.folder import refuse_link

_RECIPE = "case.json"


class _SavedFrame(BaseModel):
    file: str
    to_source: list[list[float]]
    comparable: str | None
    digest: str
    unsettled: tuple[tuple[tuple[float, float], ...], ...] = ()
    slide: list[float] | None = None
    speed_gain: float = 0.0
    edit: Edit | None = None
    is_weakened: bool = False


class _Recipe(BaseModel):
    format: Literal[1] = 1
    parameters: dict[str, float | str]
    seed: int
    rejections: tuple[str, ...]
    frames: list[_SavedFrame]


def digest_of(arrays: Iterable[Data]) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(str(array.dtype.descr if array.dtype.names else array.shape).encode())
        digest.update(array.tobytes())
    return digest.hexdigest()


def name_for(label: str, *inputs: object) -> str:
    """`inputs` are all that the case is made from, so a change in any gives another name."""
    return f"{re.sub(r'[^A-Za-z0-9_]+', '-', label).strip('-')[-80:]}-{id_of(*inputs)}"


def file_of(index: int, data: Data) -> str:
    return f"{index}.png" if data.ndim == 3 else f"{index}.npy"


class SavedCases:
    """Those of the run in `folder`, which takes over those of `earlier` runs as it needs them."""

    def __init__(self, folder: Path, earlier: Sequence[Path] = ()) -> None:
        self._own = folder / FOLLOW_UPS
        self._places = [self._own, *(run / FOLLOW_UPS for run in earlier)]

    def load(self, name: str) -> Generated | None:
        """None if it is missing or damaged, as it can be made again."""
        for place in self._places:
            try:
                generated = _read(place / name)
            except (OSError, ValueError, EOFError, SyntaxError):  # the last is Pillow's
                continue
            if place != self._own:
                self.save(name, generated)
            return generated
        return None

    def save(self, name: str, generated: Generated) -> None:
        folder = self._own / name
        refuse_link(folder)
        recipe = _Recipe(
            parameters=generated.parameters,
            seed=generated.seed,
            rejections=generated.rejections,
            frames=[_write(folder, *each) for each in enumerate(generated.follow_ups)],
        )
        write_whole(folder / _RECIPE, recipe.model_dump_json().encode(), by_its_name)


def _write(folder: Path, index: int, follow_up: FollowUp) -> _SavedFrame:
    file, mask = file_of(index, follow_up.data), None
    _write_array(folder / file, follow_up.data)
    if follow_up.comparable is not None:
        _write_array(folder / (mask := f"{index}-comparable.png"), follow_up.comparable)
    return _SavedFrame(
        file=file,
        to_source=follow_up.to_source.tolist(),
        comparable=mask,
        digest=digest_of([follow_up.data]),
        unsettled=follow_up.unsettled,
        slide=None if follow_up.slide is None else follow_up.slide.tolist(),
        speed_gain=follow_up.speed_gain,
        edit=follow_up.edit,
        is_weakened=follow_up.is_weakened,
    )


def _write_array(file: Path, array: NDArray[Any]) -> None:
    content = io.BytesIO()
    if file.suffix == ".png":
        Image.fromarray(array).save(content, "PNG", compress_level=1)
    else:
        np.save(content, array)
    write_whole(file, content.getvalue(), by_its_name)


def _read(folder: Path) -> Generated:
    recipe = _Recipe.model_validate_json((folder / _RECIPE).read_bytes())
    follow_ups = []
    for frame in recipe.frames:
        data = _array(folder / frame.file)
        if digest_of([data]) != frame.digest:
            raise ValueError(f"{frame.file} was changed")
        comparable = _array(folder / frame.comparable) != 0 if frame.comparable else None
        slide = None if frame.slide is None else np.array(frame.slide)
        effects = (frame.unsettled, slide, frame.speed_gain, frame.edit, frame.is_weakened)
        follow_ups.append(FollowUp(data, np.array(frame.to_source), comparable, *effects))
    return Generated(tuple(follow_ups), recipe.parameters, recipe.seed, recipe.rejections)


def _array(file: Path) -> Data:
    with file.open("rb") as content:
        return np.asarray(Image.open(content) if file.suffix == ".png" else np.load(content))
