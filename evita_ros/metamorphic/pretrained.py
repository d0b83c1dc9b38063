"""Finding a Hugging Face model by name or folder, and what its libraries' failures mean."""

import json
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from pathlib import Path
from typing import Any, NamedTuple

from evita_ros.errors import DiskFullError, EvitaError, InputError, SetupError
from evita_ros.files.home import expanded
from evita_ros.printable import unfiltered

_HUB_TIMEOUT_SECONDS = 10
_REFUSALS = (401, 403, 404)
# Torch has a class for this only on CUDA. The others are the CPU's and Apple's wording.
_OUT_OF_MEMORY = ("out of memory", "can't allocate memory", "not enough memory")
_PINNED = {"facebook/detr-resnet-50": "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b"}
"""The commits that the manual's figures were measured with. A model's owner can move `main`."""


class Repository(NamedTuple):
    name: str
    files: frozenset[str]
    folder: Path | None
    """None if it is on the hub."""
    revision: str | None = None
    """The branch, tag or commit that is asked for. None for a folder of the user's."""

    def fetch(self, *patterns: str) -> Path:
        from huggingface_hub import snapshot_download

        if self.folder:
            return self.folder
        with downloading(self.name):
            return Path(
                snapshot_download(self.name, revision=self.revision, allow_patterns=list(patterns))
            )

    def exact_name(self, fetched: Path) -> str:
        """One that loads the same files again. The cache names each folder after its commit."""
        return f"{self.name}@{fetched.name}" if self.revision else self.name


def find_repository(name: str, index: str, kind: str) -> Repository:
    """`name` may end in @revision. `index` is the file that every model of this kind has."""
    folder = expanded(name)
    found = _in_folder(name, folder) if name and folder.is_dir() else _on_hub(name, index)
    if index not in found.files:
        raise InputError(f"{name} is no {kind}: it has no {index}")
    if not any(file.endswith(".safetensors") for file in found.files):
        raise InputError(f"{name} has no safetensors weights, and pickled ones are never loaded")
    return found


def _in_folder(name: str, folder: Path) -> Repository:
    files = (*folder.glob("*"), *folder.glob("*/*"))
    return Repository(name, frozenset(f.relative_to(folder).as_posix() for f in files), folder)


def _on_hub(name: str, index: str) -> Repository:
    """Asks once. With no network, the libraries' own loaders retry for half a minute a file."""
    from huggingface_hub import errors, model_info, try_to_load_from_cache
    from huggingface_hub.utils import httpx

    model, at, revision = name.partition("@")
    if at and not revision:
        raise InputError(f"{name}: expected a commit, branch or tag after the @")
    revision = revision or _PINNED.get(model.lower(), "main")
    try:
        files = model_info(model, revision=revision, timeout=_HUB_TIMEOUT_SECONDS).siblings or ()
    except errors.HFValidationError as error:
        raise InputError(f"{name!r} is neither a folder nor the name of a model") from error
    except (httpx.HTTPError, errors.OfflineModeIsEnabled) as error:
        cached = try_to_load_from_cache(model, index, revision=revision)
        # A download that was cut short leaves the index alone.
        if isinstance(cached, str) and any(Path(cached).parent.rglob("*.safetensors")):
            return _in_folder(model, Path(cached).parent)._replace(revision=revision)
        if isinstance(error, errors.RevisionNotFoundError):
            raise InputError(
                f"{model} has no revision {revision}; name another, as in {model}@main"
            ) from error
        if isinstance(error, errors.HfHubHTTPError) and error.response.status_code in _REFUSALS:
            raise InputError(
                f"{name} is neither a folder nor a model that the Hugging Face hub gives you;"
                " check any @revision, and for a private one, run `hf auth login`"
            ) from error
        raise SetupError(
            f"{name} is neither a folder nor in the cache, and the Hugging Face hub cannot be"
            f" reached: {_first_line(error)}"
        ) from error
    return Repository(model, frozenset(file.rfilename for file in files), None, revision)


def refuse_pickles(name: str, folder: Path) -> None:
    """`use_safetensors` picks only the first file: an index or a configuration may name others."""
    for prefix in ("", "*/"):
        for file in (*folder.glob(f"{prefix}config.json"), *folder.glob(f"{prefix}*.index*.json")):
            if ".bin." in file.name:
                continue
            content = json.loads(file.read_bytes())
            named = (content.get("transformers_weights"), *content.get("weight_map", {}).values())
            for weights in filter(None, named):
                if not weights.endswith((".safetensors", ".safetensors.index.json")):
                    raise InputError(f"{name} names {weights}; pickled weights are never loaded")


def best_device() -> Any:
    import torch

    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def quieten(*libraries: Any) -> None:
    """Leaves their errors, and on a terminal the progress of downloads."""
    from huggingface_hub import constants, utils

    for library in libraries:
        library.logging.set_verbosity_error()
        library.logging.disable_progress_bar()
        warnings.filterwarnings("ignore", category=FutureWarning, module=library.__name__)
    utils.logging.set_verbosity_error()
    if sys.stderr.isatty() and not constants.HF_HUB_DISABLE_PROGRESS_BARS:
        utils.enable_progress_bars()


@contextmanager
def downloading(name: str) -> Iterator[None]:
    from huggingface_hub import errors
    from huggingface_hub.utils import httpx

    try:
        with redirect_stderr(unfiltered(sys.stderr)):  # for the library's progress bars
            yield
    except errors.GatedRepoError as error:
        raise InputError(f"{name} is gated: accept its terms, and run `hf auth login`") from error
    except (httpx.HTTPError, errors.LocalEntryNotFoundError, PermissionError) as error:
        raise SetupError(f"{name} could not be downloaded: {_first_line(error)}") from error


@contextmanager
def explaining_failures(name: str, action: str) -> Iterator[None]:
    """The libraries raise every kind of exception at a damaged model."""
    try:
        yield
    except EvitaError:
        raise
    except Exception as error:
        DiskFullError.raise_for(error)
        text = _first_line(error)
        if isinstance(error, MemoryError) or any(words in text for words in _OUT_OF_MEMORY):
            raise SetupError(f"not enough memory to {action} {name}: {text}") from error
        is_setup = isinstance(error, ImportError) or text.startswith("CUDA")
        raise (SetupError if is_setup else InputError)(f"cannot {action} {name}: {text}") from error


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__
