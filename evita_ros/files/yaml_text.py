"""YAML files that people write, as plain texts, lists and mappings."""

from pathlib import Path
from typing import Any

from apollo_bridge.yaml_text import YamlError, read_mapping
from evita_ros.errors import InputError
from evita_ros.files.openscenario import refuse_openscenario

LARGEST_FILE = 4_000_000  # bytes


def read_yaml(path: Path, *, fast: bool = False) -> dict[str, Any]:
    try:
        return read_mapping(path, LARGEST_FILE, fast=fast)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except YamlError as error:
        refuse_openscenario(path)
        place = f"{path}, line {error.line}" if error.line else path
        raise InputError(f"{place}: {error}") from error
