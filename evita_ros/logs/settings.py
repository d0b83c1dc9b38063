"""All that decides the result of a log, besides the map."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from evita_ros.analysis.settings import APOLLO_DEFAULTS, THRESHOLDS, AnalysisSettings
from evita_ros.config.settings import Given
from evita_ros.errors import InputError
from evita_ros.files.documents import validated
from evita_ros.logs.log import ReadingSettings


class LogSettings(ReadingSettings, AnalysisSettings):
    """docs/reference.md lists those that a campaign lacks."""

    def given(self) -> dict[str, object]:
        """Those that the user has set."""
        return self.model_dump(exclude_unset=True)

    def thresholds_over(self, recorded: Mapping[str, object] | None) -> AnalysisSettings:
        """Those that the user has set, and for the rest the recorded, or else Apollo's."""
        base = APOLLO_DEFAULTS if recorded is None else recorded
        values = {key: base[key] for key in THRESHOLDS if key in base} | self.given()
        known = {key: values[key] for key in AnalysisSettings.model_fields if key in values}
        return validated(AnalysisSettings, known, "the recorded thresholds")


def load_log_settings(config: Path | None, overrides: Mapping[str, object]) -> LogSettings:
    """The defaults for Apollo, then the file, then `overrides`."""
    read = Given.read(config, overrides)
    given = {**read.from_file, **overrides}
    settings = validated(LogSettings, {**APOLLO_DEFAULTS, **given}, read.source)
    return LogSettings.model_construct(set(given), **dict(settings))


def remappings(rules: Iterable[str]) -> dict[str, object]:
    """Rules of the form FROM:=TO, as overrides."""
    remap = {}
    for rule in filter(None, map(str.strip, rules)):
        theirs, sign, ours = rule.partition(":=")
        if not sign:
            raise InputError(f"remap {rule}: expected FROM:=TO, such as /car_a:=/av1")
        remap[theirs] = ours
    return {"remap": remap} if remap else {}
