"""A ticket's short text, to paste into a tracker."""

import re
from collections.abc import Collection, Iterator

from evita_ros.local_paths import without_folders
from evita_ros.printable import one_line
from evita_ros.ticket.contents import FILM, PAGE, Contents

# An underscore within a word is no markup. @ would call on a person, and # on another ticket.
_MARKUP = re.compile(r"[\\`*\[\]<>|~&$]|(?<!\w)[@#]|(?<![^\W_])_|_(?![^\W_])")
_LONGEST = 600  # characters of one text


def ticket_text(contents: Contents, files: Collection[str]) -> bytes:
    return ("\n\n".join(_paragraphs(contents, files)) + "\n").encode()


def _paragraphs(contents: Contents, files: Collection[str]) -> Iterator[str]:
    cause, example, instructions = contents.cause, contents.example, contents.instructions
    yield f"# {_text(cause.title)}"
    yield f"The cause {_code(cause.id)}, from {_text(contents.source)}."
    yield "\n".join(f"- **{label}:** {_text(text)}" for label, text in contents.facts.items())
    yield "## The failure"
    verdict = contents.run.explanation.responsibility[:1] if contents.run else ()
    yield " ".join(map(_text, [f"{contents.when(example)}.", example.finding.detail, *verdict]))
    if FILM in files:
        yield f"![A film of the failure]({FILM})"
    more = " has a player and the explanation" if contents.run else " has the groups"
    yield f"Its signature is {_code(example.finding.signature)}. [{PAGE}]({PAGE}){more}."
    yield from map(_text, contents.remarks)
    yield "## Run it"
    yield " ".join(map(_text, instructions.notes))
    lines = [f"# {step.purpose}\n{one_line(step.command)}" for step in instructions.steps]
    fence = "`" * max(_longest_ticks("".join(lines)) + 1, 3)
    yield "\n".join([f"{fence}sh", *lines, fence])


def _text(text: str) -> str:
    line = one_line(without_folders(text))
    cut = line if len(line) <= _LONGEST else line[:_LONGEST] + "…"
    return _MARKUP.sub(r"\\\g<0>", cut)


def _code(text: str) -> str:
    line = one_line(without_folders(text))
    ticks = "`" * (_longest_ticks(line) + 1)
    return f"{ticks} {line} {ticks}" if "`" in line else f"`{line}`"


def _longest_ticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
