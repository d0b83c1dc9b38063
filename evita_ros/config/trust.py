"""A folder or a scenario file that came from someone else runs no code by itself.

Code runs if the user named it in this command, if a command of theirs on this machine stored it
there, or with --trust. What they have stored is noted in their own state folder, by hashes.
"""

import contextlib
import hashlib
import json
import logging
from collections.abc import Iterable, Iterator, Mapping
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple

from evita_ros import user_code
from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.config.settings import RunSettings, commands_in, overlaid
from evita_ros.errors import InputError
from evita_ros.files.ledger import ledger_entry
from evita_ros.planners import APOLLO, PLANNERS
from evita_ros.planners.settings import PlannerSettings, normalised_pythons, pythons_in
from evita_ros.printable import one_line

# A bridge is no code, but whoever writes to one drives the vehicle behind it.
_OF_THE_FLEET = ("apollo", "apollo_reset", "apollo_local", "apollo_checkout", "apollo_preset")
_COPY = " (the folder's copy of the file, which `evita show DIR --code` prints)"


class Code(NamedTuple):
    """`role` is planner, planner_python, oracle, command or a setting of the Apollo fleet."""

    role: str
    text: str

    @property
    def file(self) -> str | None:
        place = self.text.rpartition(":")[0]
        is_class = self.role in ("planner", "oracle")
        return place if is_class and user_code.is_file_name(place) else None


class UntrustedError(InputError):
    """Nothing of it has run."""


class _Consent(NamedTuple):
    given: Mapping[str, object]
    is_trusting: bool


_NO_CONSENT = _Consent({}, is_trusting=False)
_consent = ContextVar("consent", default=_NO_CONSENT)


@contextlib.contextmanager
def consent(given: Mapping[str, object], *, trust: bool = False) -> Iterator[None]:
    """For one command. `given` are the settings from its arguments and its own file of settings."""
    token = _consent.set(_Consent(given, trust or _consent.get().is_trusting))
    try:
        yield
    finally:
        _consent.reset(token)


def code_in(settings: RunSettings) -> list[Code]:
    """All that a run with these settings would start, and that is not part of this package."""
    found = [Code("planner", one.source) for one in settings.planners if ":" in one.source]
    for choice in settings.planners:
        if choice.source not in (*PLANNERS, APOLLO):
            found += [Code("command", str(text)) for text in commands_in(choice.options).values()]
    found += [Code("planner_python", one.python) for one in settings.planners if one.python]
    found += oracles_in(settings)
    for key in _OF_THE_FLEET if settings.has_apollo else ():
        value = getattr(settings, key)
        if value and not (key == "apollo_preset" and _is_bundled(value)):
            found.append(Code(key, value))
    return list(dict.fromkeys(found))


def oracles_in(settings: AnalysisSettings) -> list[Code]:
    return [Code("oracle", source) for source in settings.oracles]


class Provenance(NamedTuple):
    """The code that a folder or a file names, and the `copies` of its files that it brings along.

    `scope` ties the user's notes to it: another's `planner:Planner` is not the user's own.
    """

    path: Path
    scope: str
    code: list[Code]
    copies: Mapping[str, bytes]

    def require_trust(self, wanted: Iterable[Code], files: Mapping[str, bytes]) -> None:
        """Before `wanted` is run, with `files` in place of the disk's. Raises UntrustedError."""
        if not (refused := self._untrusted(wanted, files)):
            return
        lines = (
            one_line(f"  {code.role}: {code.text}{_COPY if _runs_a_copy(code, files) else ''}")
            for code in refused
        )
        raise UntrustedError(
            f"{self.path} would run this, which you have neither named nor stored there yourself "
            "on this machine:\n" + "\n".join(lines) + "\nNothing of it was run. "
            "--trust, or trust:=true in a launch, runs it with all your rights."
        )

    @property
    def is_trusted(self) -> bool:
        """Whether all of its code may run."""
        return not self._untrusted(self.code, self.copies)

    def _untrusted(self, wanted: Iterable[Code], files: Mapping[str, bytes]) -> list[Code]:
        given, is_trusting = _consent.get()

        def is_allowed(code: Code) -> bool:
            is_users = _is_named(code, given) and not _runs_a_copy(code, files)
            return is_users or self._note(code).exists()

        return [] if is_trusting else [code for code in wanted if not is_allowed(code)]

    def note_as_own(self) -> None:
        """For what the user's command stores, and was allowed to run."""
        try:
            for note in map(self._note, self.code):
                note.parent.mkdir(0o700, parents=True, exist_ok=True)
                note.touch()
        except OSError as error:
            logging.getLogger("evita_ros").warning(
                f"{self.path} could not be noted as yours, so later commands will ask for --trust: "
                f"{error}"
            )

    def _note(self, code: Code) -> Path:
        copy = self.copies.get(code.file or "")
        facts = [self.scope, *code, None if copy is None else hashlib.sha256(copy).hexdigest()]
        return ledger_entry("own", json.dumps(facts).encode())


def _is_named(code: Code, given: Mapping[str, object]) -> bool:
    named = given.get(code.role)
    if named and code.role == "planner":
        planners = PlannerSettings.model_validate({"planner": named}).planners
        return any(one.source == code.text for one in planners)
    if named and code.role == "planner_python":
        return code.text in pythons_in(normalised_pythons(named)).values()
    if named and code.role == "oracle":
        return code.text in AnalysisSettings.model_validate({"oracle": named}).oracles
    if code.role == "command":
        commands = commands_in(overlaid({}, given).get("planner_options"))
        return code.text in map(str, commands.values())
    return bool(named)  # a fleet's setting replaces the stored one


def _runs_a_copy(code: Code, files: Mapping[str, bytes]) -> bool:
    """One that is not what lies under that name on this machine."""
    if code.file is None or code.file not in files:
        return False
    path = Path(code.file)
    try:
        return not path.is_file() or path.read_bytes() != files[code.file]
    except OSError:
        return True


def _is_bundled(preset: str) -> bool:
    from apollo_bridge.instances.presets import BUNDLED  # takes a second

    return preset in BUNDLED
