"""Commands for a user to copy into a shell."""

import shlex
from collections.abc import Mapping


def command_line(*words: object) -> str:
    return shlex.join(["evita", *map(str, words)])


def as_flags(overrides: Mapping[str, object]) -> list[object]:
    words: list[object] = []
    for key, value in overrides.items():
        if isinstance(value, list):
            flag = f"--{key.replace('_', '-')}"
            words += (word for each in value for word in (flag, each))
        else:
            words += ["--set", f"{key}={value}"]
    return words
