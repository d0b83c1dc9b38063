"""All that decides the result of a log, besides the map."""

from collections.abc import Mapping
from pathlib import Path

from evita_ros.analysis.settings import APOLLO_DEFAULTS, AnalysisSettings
from evita_ros.formats.documents import read_yaml, validated
from evita_ros.formats.log import ReadingSettings


class LogSettings(ReadingSettings, AnalysisSettings):
    """docs/logs.md lists those that a campaign lacks."""


def load_log_settings(config: Path | None, overrides: Mapping[str, object]) -> LogSettings:
    """The defaults for Apollo, then the file, then `overrides`."""
    from_file = read_yaml(config) if config else {}
    source = " and ".join([str(config)] * bool(config) + ["settings"] * bool(overrides))
    return validated(LogSettings, {**APOLLO_DEFAULTS, **from_file, **overrides}, source)
