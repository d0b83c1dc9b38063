"""A run's folder. A later run in it replaces the results, once it has its own."""

import contextlib
import json
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from evita_ros.errors import InputError
from evita_ros.files.documents import refuse_newer
from evita_ros.files.lock import locked
from evita_ros.files.own_files import OwnFiles
from evita_ros.files.sealed_files import JUNIT, REPORT, REPORT_FILE
from evita_ros.files.whole_file import DRAFT_PREFIX, writing_to
from evita_ros.local_paths import without_folders
from evita_ros.metamorphic.report.junit import JunitCases
from evita_ros.metamorphic.report.page import write_report
from evita_ros.metamorphic.results import (
    FORMAT_VERSION,
    SUMMARY_FILE,
    Case,
    Omission,
    Summary,
    Trial,
)
from evita_ros.results.folder import check_empty, refuse_link

FOLLOW_UPS = "follow-ups"
JUNIT_FILE = "junit.xml"
_CASES = "cases.jsonl"
_OMISSIONS = "omissions.jsonl"
_PICTURES = "pictures"
_PICTURE = re.compile(r"\d+-(source|follow-up)\.jpg")
_Line = TypeVar("_Line", bound=BaseModel)


def stored_summary(folder: Path) -> Summary | None:
    """None unless a run of this format made the folder: a file's name alone proves nothing."""
    try:
        content = json.loads((folder / SUMMARY_FILE).read_bytes())
        if isinstance(content, dict):
            refuse_newer(folder, content.get("format"), FORMAT_VERSION)
        return Summary.model_validate(content)
    except (OSError, ValueError, RecursionError):
        return None


def stored_cases(folder: Path) -> Iterator[Case]:
    return _lines(folder / _CASES, Case)


def _lines(file: Path, model: type[_Line]) -> Iterator[_Line]:
    try:
        with file.open("rb") as lines:
            yield from map(model.model_validate_json, lines)
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from error
    except ValidationError as error:
        raise InputError(f"{file} is damaged, or of a later version") from error


def _results(folder: Path) -> list[Path]:
    """The places that a run may write to. A user's other files may lie among them."""
    names = (SUMMARY_FILE, REPORT_FILE, JUNIT_FILE, _CASES, _OMISSIONS)
    pictures = (path for path in folder.glob(f"{_PICTURES}/*") if _PICTURE.fullmatch(path.name))
    return [*(folder / name for name in names), *pictures]


def _unlisted(folder: Path) -> Iterator[str]:
    """What its content shows to be a run's."""
    if not stored_summary(folder):
        return
    yield SUMMARY_FILE
    for name, kind in ((REPORT_FILE, REPORT), (JUNIT_FILE, JUNIT)):
        if (folder / name).is_file() and kind.is_own(folder / name):
            yield name
    with contextlib.suppress(InputError):
        yield from (name for case in stored_cases(folder) for name in case.pictures or ())
        yield _CASES
    with contextlib.suppress(InputError):
        list(_lines(folder / _OMISSIONS, Omission))
        yield _OMISSIONS


def _as_sent(model: BaseModel, indent: int | None = None) -> bytes:
    fields = without_folders(model.model_dump(mode="json"))
    return type(model).model_validate(fields).model_dump_json(indent=indent).encode()


class Draft:
    """The results so far, which `publish` moves into the run's folder."""

    def __init__(self, folder: Path, own: OwnFiles) -> None:
        self._folder, self._own, self.path = folder, own, folder / f"{DRAFT_PREFIX}run"
        self._junit = JunitCases()
        self._count = 0
        shutil.rmtree(self.path, ignore_errors=True)  # of a run that was killed
        (self.path / _PICTURES).mkdir(parents=True)
        for name in (_CASES, _OMISSIONS):
            (self.path / name).touch()

    def add(self, event: Trial | Omission) -> None:
        line = self._with_pictures(event) if isinstance(event, Trial) else event
        self._junit.add(line)
        with (self.path / (_CASES if isinstance(line, Case) else _OMISSIONS)).open("ab") as file:
            file.write(_as_sent(line) + b"\n")

    def _with_pictures(self, trial: Trial) -> Case:
        self._count += 1
        names = [f"{_PICTURES}/{self._count}-{side}.jpg" for side in ("source", "follow-up")]
        for name, picture in zip(names, trial.draw(), strict=True):
            picture.convert("RGB").save(self.path / name, quality=80, subsampling=0)
        return trial.case.model_copy(update={"pictures": tuple(names)})

    def publish(self, summary: Summary) -> None:
        omissions = _lines(self.path / _OMISSIONS, Omission)
        write_report(self.path / REPORT_FILE, summary, stored_cases(self.path), omissions)
        self._junit.write(self.path / JUNIT_FILE, summary)
        (self.path / SUMMARY_FILE).write_bytes(_as_sent(summary, indent=2))
        drafts = {self._folder / one.relative_to(self.path): one for one in _results(self.path)}
        self._own.move_in(drafts)
        self._own.remove(set(_results(self._folder)) - drafts.keys())


@contextlib.contextmanager
def drafting(folder: Path, empty: Summary) -> Iterator[Draft]:
    """`empty` marks a new folder as ours, so that a killed run's follow-ups can be used again."""
    if not stored_summary(folder):
        check_empty(folder)
    for name in (_PICTURES, FOLLOW_UPS):
        refuse_link(folder / name)
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with locked(folder):
            own = OwnFiles(folder, lambda: _unlisted(folder))
            own.check(_results(folder))
            if not stored_summary(folder):
                stopped = empty.model_copy(update={"state": "stopped"})
                own.write(folder / SUMMARY_FILE, _as_sent(stopped, indent=2))
            draft = Draft(folder, own)
            try:
                yield draft
            finally:
                shutil.rmtree(draft.path, ignore_errors=True)
