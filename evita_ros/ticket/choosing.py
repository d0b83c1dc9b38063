"""A root cause by its number or its id."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from evita_ros.core.spelling import did_you_mean
from evita_ros.errors import InputError
from evita_ros.printable import counted
from evita_ros.triage.causes.listing import RootCause
from evita_ros.triage.causes.mechanism import by_the_finding
from evita_ros.triage.commands import command_line


def chosen_cause(causes: Sequence[RootCause], name: int | str, folder: Path) -> RootCause:
    if not causes:
        raise InputError(f"{folder} has no finding, and so no cause")
    for number, cause in enumerate(causes, 1):
        if str(name) in (str(number), cause.id):
            return cause
    # An earlier report may name it as it was before it was examined.
    heirs = Counter(
        index
        for index, cause in enumerate(causes)
        for chain in cause.chains
        if by_the_finding(chain.origin.finding, "").id == name
    )
    if heirs:
        return causes[heirs.most_common(1)[0][0]]
    hint = did_you_mean(str(name), [cause.id for cause in causes])
    raise InputError(
        f"{folder} has no cause {name}{hint}; `{command_line('causes', folder)}` lists its "
        f"{counted(len(causes), 'cause')}, from 1, and with --json their ids"
    )
