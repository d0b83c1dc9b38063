"""A suite's text as a tree whose nodes know their place, or an error in plain words."""

import functools
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from importlib import resources
from typing import Any, Literal

import lark

from evita_ros.core.spelling import closest
from evita_ros.errors import InputError
from evita_ros.suites.wording import listed

_KEYWORDS = {
    "_USE": "use",
    "ODD": "odd",
    "SOURCE": "source",
    "_TRANSFORM": "transform",
    "_RELATION": "relation",
    "MAX_UNCERTAINTY": "max_uncertainty",
    "ATTEMPTS": "attempts",
    "INCLUDE": "include",
    "EXCLUDE": "exclude",
    "_AS": "as",
    "_GIVES": "gives",
    "_TO": "to",
    "AT_LEAST": "at least",
    "UP_TO": "up to",
    "ABOVE": "above",
    "BELOW": "below",
}
_TERMINALS = {
    "VALUE": "a value (a number, a range, a word or a text in double quotes)",
    "NUMBER": "a number",
    "UNIT": "a unit",
    "WORD": "a name",
    "TEXT": "a text in double quotes",
    **{terminal: f"`{keyword}`" for terminal, keyword in _KEYWORDS.items()},
    "_COMMA": "a comma",
    "_OPEN": "`{`",
    "_CLOSE": "`}`",
    "_END": "the end of the line",
}
_RANGES = "a range is written `A to B`, `at least A` or `up to B`"
_QUOTES = 'a text stands between straight double quotes, "like this"'
_HINTS = {
    "[\u2018-\u201f«»']": _QUOTES,
    '"[^"]*$': "the closing quote is missing",
    r"[-<>\u2013\u2014≤≥±\[]|\.\.": _RANGES,
    "[:=]": "a value follows its name with only a space between",
    "/[/*]": "a comment starts with #",
    r"[/\\~]": _QUOTES,
}
_LONGEST_QUOTE = 40
_LONG_LIST = 10


@dataclass(frozen=True)
class Node:
    """`kind` is a rule or a terminal of the grammar. A rule stands where its first child does."""

    kind: str
    text: str
    place: str
    children: tuple["Node", ...] = ()

    def error(self, message: str) -> InputError:
        return InputError(f"{self.place}: {message}")

    def among(self, choices: Collection[str], what: str) -> str:
        """Its text, which must be one of `choices`."""
        if self.text in choices:
            return self.text
        suggestion = _suggestion(self.text, choices)
        if len(choices) <= _LONG_LIST or not suggestion:
            what = f"{what} ({listed(list(choices))})"
        raise self.error(f"expected {what}, found {quoted(self.text)}{suggestion}")

    def all(self, kind: str) -> list["Node"]:
        return [child for child in self.children if child.kind == kind]


def parse(text: str, name: str, start: Literal["suite", "conditions"]) -> Node:
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\N{BYTE ORDER MARK}"))
    try:
        return _node(_parser().parse(text, start=start), name)
    except lark.UnexpectedCharacters as error:
        raise _syntax_error(text, name, error.pos_in_stream, error.allowed) from None
    except lark.UnexpectedToken as error:
        offset = len(text.rstrip()) if error.token.type == "$END" else error.token.start_pos
        raise _syntax_error(text, name, offset, error.expected) from None


def place_after(text: str, name: str) -> str:
    """Where the character that follows `text` stands."""
    lines = text.split("\n")
    return _place(name, len(lines), len(lines[-1]) + 1)


def quoted(text: str) -> str:
    """Short, and with no character that a terminal would obey."""
    shown = "".join(
        letter if letter.isprintable() else f"<U+{ord(letter):04X}>"
        for letter in text[:_LONGEST_QUOTE]
    )
    return f"`{shown}{'...' if len(text) > _LONGEST_QUOTE else ''}`"


@functools.cache
def _parser() -> Any:
    grammar = resources.files(__package__).joinpath("grammar.lark").read_text(encoding="utf-8")
    return lark.Lark(grammar, parser="lalr", start=["suite", "conditions"])


def _place(name: str, line: int, column: int) -> str:
    return f"{name}, line {line}, column {column}"


def _node(tree: Any, name: str) -> Node:
    if isinstance(tree, lark.Token):
        return Node(tree.type, str(tree), _place(name, tree.line, tree.column))
    children = tuple(_node(child, name) for child in tree.children)
    first = children[0] if children else Node("", "", name)
    return Node(str(tree.data), first.text, first.place, children)


def _suggestion(text: str, choices: Iterable[str]) -> str:
    meant = closest(text, choices)
    return f"; did you mean `{meant}`?" if meant else ""


def _syntax_error(text: str, name: str, offset: int, terminals: Collection[str]) -> InputError:
    rest, is_at_end = text[offset:].partition("\n")[0], not text[offset:].strip()
    expected = _worth_naming(set(terminals), is_at_end)
    if word := re.match(r"\w+|\S", rest):
        keywords = [keyword for terminal, keyword in _KEYWORDS.items() if terminal in expected]
        found = quoted(word[0]) + (_hint(rest, expected) or _suggestion(word[0], keywords))
    else:
        found = f"the end of the {'file' if is_at_end else 'line'}"
    wanted = listed([words for terminal, words in _TERMINALS.items() if terminal in expected])
    return InputError(f"{place_after(text[:offset], name)}: expected {wanted}, found {found}")


def _worth_naming(terminals: set[str], is_at_end: bool) -> set[str]:
    if {"NUMBER", "TEXT"} <= terminals:
        return {"VALUE"}
    if "_END" not in terminals:
        return terminals
    if is_at_end:
        return {"_CLOSE"}
    # The parser's tables offer `}` outside blocks too, and an empty line may stand anywhere.
    starts_a_line = terminals & {"WORD", "INCLUDE", "ODD"}
    return terminals - ({"_CLOSE", "_END"} if starts_a_line else {"_CLOSE"})


def _hint(rest: str, expected: set[str]) -> str:
    for pattern, hint in _HINTS.items():
        if re.match(pattern, rest):
            return f"; {hint}"
    if "_COMMA" not in expected:
        return ""
    # A word was taken for a value: `rain` in `transform rain {`, or `less` in `less than 2`.
    if rest.startswith("{"):
        return "; is a `}` missing above?"
    return f"; {_RANGES}" if re.match(r"[^;#}]*\b\d", rest) else ""
