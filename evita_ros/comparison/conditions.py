"""The settings that decide a run's result, in a form that holds on any machine."""

import hashlib
import re
from collections.abc import Mapping
from typing import Any

from evita_ros.campaign.resume import changes_in_words
from evita_ros.config.settings import Settings
from evita_ros.errors import InputError
from evita_ros.local_paths import replace_paths
from evita_ros.simulation.apollo.settings import FleetSettings

STORAGE = frozenset({"explain_time", "max_stored_traces", "keep_traces"})
"""They change what a run's folder keeps, and none of its results."""
_LEFT_OUT = {"seed", "algorithm", *STORAGE, *FleetSettings.model_fields} - {"apollo_preset"}
_UNSET = {
    **dict.fromkeys(("odd", "visibility", "planner_python", "planned_steps")),
    **dict.fromkeys(("max_humans", "max_parked", "max_walkers"), 0),
}
"""A comparison names these only if they are set."""
_FOLDER = re.compile(r"(?<![\w.:/])/(?:[^\s/,:'\"]+/)+")


def conditions_of(settings: Settings, files: Mapping[str, bytes]) -> dict[str, Any]:
    """`files` are the user's planners and oracles, which go by content and not by place."""
    values = settings.model_dump(mode="json", exclude=_LEFT_OUT)
    for key in ("planner", "oracle"):
        for path, content in files.items():
            named = f"{path.rpartition('/')[2]}@{_short_hash(content)}"
            values[key] = values[key] and values[key].replace(path, named)
    return {
        key: _with_hashed_folders(value)
        for key, value in values.items()
        if value or key not in _UNSET
    }


def _with_hashed_folders(value: Any) -> Any:
    """A hash stands for the folder of each absolute path, so that a change still shows."""
    if isinstance(value, dict):
        return {key: _with_hashed_folders(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_hashed_folders(item) for item in value]
    if isinstance(value, str):
        return _FOLDER.sub(lambda found: _hashed(found[0]), replace_paths(value, _hashed_path))
    return value


def _hashed_path(path: str) -> str:
    """Also one with spaces, at which the pattern would stop."""
    folder, _, name = path.rpartition("/")
    return _hashed(f"{folder}/") + name if re.search(r"[\s,:'\"]", folder) else path


def _hashed(folder: str) -> str:
    return f"<{_short_hash(ascii(folder).encode())}>/"


def _short_hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:8]


def check_unchanged(then: Mapping[str, Any], now: Mapping[str, Any], subject: object) -> None:
    if changes := changes_in_words({**_UNSET, **then}, {**_UNSET, **now}):
        raise InputError(
            f"{subject} has other settings: {changes}. Give the same ones, or another --out"
        )
