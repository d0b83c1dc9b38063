"""The ~ that no shell has expanded: in quotes, after `=`, or in a file."""

import os
from pathlib import Path


def expanded(path: str | Path) -> Path:
    """As in a shell, ~results stays a name if there is no such user. Path's own method raises."""
    return Path(os.path.expanduser(path))  # noqa: PTH111
