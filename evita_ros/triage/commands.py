"""Commands for a user to copy into a shell."""

import shlex


def command_line(*words: object) -> str:
    return shlex.join(["evita", *map(str, words)])
