"""An exported scenario names copies of the user's planners and oracles, which go with it.

Where it was exported, it must test today's files and not those copies. So the user's state folder
notes what each name stands for, and the export itself holds no path of this machine.
"""

import contextlib
import json
import logging
from collections.abc import Callable, Mapping
from pathlib import Path, PurePosixPath
from typing import Any

from evita_ros.errors import InputError
from evita_ros.files.ledger import ledger_entry
from evita_ros.files.whole_file import by_its_name, write_whole
from evita_ros.local_paths import short_names, without_folders
from evita_ros.results.campaign_store import CampaignStore
from evita_ros.user_code import imported_beside

CODE_FOLDER = "code"
_OF_CODE = ("planner", "oracle")
_OPTIONS = "planner_options"
_log = logging.getLogger("evita_ros")


class ExportedCode:
    """`settings` are a scenario file's, and `files` the copies that they name."""

    def __init__(self, store: CampaignStore) -> None:
        self._originals: dict[tuple[str, str], str] = {}
        # Only the folder's own copies: one that was received may name any file of this machine.
        named = {source.rpartition(":")[0] for source in store.settings.sources}
        contents = {path: text for path, text in store.beginning.files.items() if path in named}
        self._names = {
            path: f"{CODE_FOLDER}/{name}" for path, name in short_names(contents).items()
        }
        self.files = {self._names[path]: content for path, content in contents.items()}
        if store.provenance.is_trusted:
            for path, content in contents.items():
                folder = PurePosixPath(self._names[path]).parent
                for name, text in imported_beside(Path(path).parent, content).items():
                    self.files.setdefault(str(folder / name), text)
        self.settings = _mapped(store.settings.essentials(), self._names.get, self._option)

    def _option(self, key: str, text: str) -> str:
        if (sent := str(without_folders(text))) != text:
            self._originals[key, sent] = text
        return sent

    @property
    def left_out(self) -> list[tuple[str, str]]:
        """Each option that names a file of this machine, and its value as it is sent."""
        return list(self._originals)

    def note_origins(self, folder: Path, *, of_code: bool = True) -> None:
        """Once it is exported to `folder`. Without `of_code`, the copies run here too."""
        names = self._names if of_code else {}
        notes = {_note(folder, name, self.files[name]): path for path, name in names.items()}
        for (key, sent), text in self._originals.items():
            notes[_note(folder, key, sent.encode(errors="replace"))] = text
            _log.warning(f"{key} names {sent}, which is not in the export; send it along.")
        try:
            for note, original in notes.items():
                write_whole(note, json.dumps(original).encode(), by_its_name)
        except InputError as error:  # then --trust is asked for too, and names the copies
            _log.warning(f"{folder} will run its copies, and not your own files: {error}")


def with_originals(settings: Mapping[str, object], folder: Path) -> tuple[dict[str, Any], set[str]]:
    """The settings of a scenario file in `folder`, and the user's own files that they now name.

    An edited copy is meant, and so is one with no original.
    """
    originals = set()

    def original_file(name: str) -> str | None:
        with contextlib.suppress(OSError, ValueError):
            if name.startswith(f"{CODE_FOLDER}/") and (folder / name).is_file():
                path = _noted(folder, name, (folder / name).read_bytes())
                if path and Path(path).is_file():
                    originals.add(path)
                    return path
        return None

    def original_option(key: str, text: str) -> str:
        return _noted(folder, key, text.encode(errors="replace")) or text

    return _mapped(settings, original_file, original_option), originals


def _mapped(
    settings: Mapping[str, object],
    of_file: Callable[[str], str | None],
    of_option: Callable[[str, str], str],
) -> dict[str, Any]:
    def source(entry: str) -> str:
        """Of `NAME=FILE:CLASS`, or of `FILE:CLASS`, whose folders may hold an equals sign."""
        place = entry.rpartition(":")[0]
        for file in (place, place.partition("=")[2]):
            if file and (other := of_file(file)):
                return entry.replace(file, other, 1)
        return entry

    def option(key: str, value: object) -> object:
        if isinstance(value, dict):
            return {name: option(f"{key}.{name}", item) for name, item in value.items()}
        if isinstance(value, list):
            return [option(f"{key}.{index}", item) for index, item in enumerate(value)]
        return of_option(key, value) if isinstance(value, str) else value

    mapped = dict(settings)
    for key in _OF_CODE:
        if isinstance(text := mapped.get(key), str):
            mapped[key] = ",".join(map(source, text.split(",")))
    if _OPTIONS in mapped:
        mapped[_OPTIONS] = option(_OPTIONS, mapped[_OPTIONS])
    return mapped


def _note(folder: Path, name: str, content: bytes) -> Path:
    return ledger_entry("exports", json.dumps([str(folder.resolve()), name]).encode() + content)


def _noted(folder: Path, name: str, content: bytes) -> str | None:
    try:
        return str(json.loads(_note(folder, name, content).read_bytes()))
    except (OSError, ValueError):
        return None
