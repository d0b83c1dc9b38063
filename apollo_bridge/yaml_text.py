"""The one YAML loader, also of `evita_ros`. It gives plain texts, lists and mappings."""

import contextlib
import re
from collections.abc import Hashable
from pathlib import Path
from typing import Any

import yaml
from yaml.constructor import SafeConstructor
from yaml.reader import ReaderError
from yaml.resolver import Resolver

NO_VALUE = ("", "~", "null")
DEEPEST_NESTING = 32
MOST_REPEATED = 100_000  # characters; a few lines of aliases of aliases can stand for gigabytes

_TOO_DEEP = f"nested deeper than the limit of {DEEPEST_NESTING} levels"
_NO_TEXT = re.compile("[\0\ud800-\udfff]")  # escapes can make these, and no path may have them
_HINTS = {
    "\N{NO-BREAK SPACE}".encode(): "it has a no-break space: retype that",
    b"\t": "it has a tab: use spaces",
    b"```": "it has a code fence: remove the lines with ```",
}


class YamlError(ValueError):
    """Its text says what is wrong, and how to fix it."""

    def __init__(self, problem: str, line: int | None = None) -> None:
        super().__init__(problem)
        self.line = line


def _refusal(problem: str, node: yaml.Node) -> YamlError:
    """Of YAML that is valid, but of no use."""
    return YamlError(problem, node.start_mark.line + 1)


class _TextLoader(yaml.BaseLoader):
    """Leaves every value as text for a model to read, so 010 is not octal nor 1:30 a number."""

    flatten_mapping: Any = SafeConstructor.flatten_mapping
    most_repeated = MOST_REPEATED

    def unquoted(self, text: str) -> object:
        return text

    def construct_document(self, node: yaml.Node) -> Any:
        self._seen: set[yaml.Node] = set()
        self._repeated = 0
        self._check(node, 0)
        return super().construct_document(node)

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        if not isinstance(node, yaml.ScalarNode) or node.style:
            return super().construct_object(node, deep)
        return None if node.value in NO_VALUE else self.unquoted(node.value)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        self.flatten_mapping(node)
        return super().construct_mapping(node, deep)

    def _check(self, node: yaml.Node, depth: int) -> None:
        """Goes through the document as if its aliases were written out."""
        if depth > DEEPEST_NESTING:
            raise _refusal(_TOO_DEEP, node)
        if node in self._seen:
            self._repeated += 1 + len(node.value)
            if self._repeated > self.most_repeated:
                limit = f"the limit of {self.most_repeated:,} characters"
                raise _refusal(f"aliases repeat more than {limit}", node)
        self._seen.add(node)
        if isinstance(node, yaml.MappingNode):
            _check_keys(node)
            for pair in node.value:
                for part in pair:
                    self._check(part, depth + 1)
        elif isinstance(node, yaml.SequenceNode):
            for item in node.value:
                self._check(item, depth + 1)
        elif _NO_TEXT.search(node.value):
            raise _refusal("a backslash makes no character here; use single quotes", node)


_TextLoader.add_implicit_resolver("tag:yaml.org,2002:merge", re.compile("<<$"), "<")


class _FastLoader(_TextLoader):
    """Only its events are libyaml's, whose stack overflows when it builds a deep document."""

    def __init__(self, text: bytes) -> None:
        super().__init__(b"")
        parser = getattr(yaml, "CBaseLoader", yaml.BaseLoader)(text)
        for name in ("check_event", "peek_event", "get_event"):
            setattr(self, name, getattr(parser, name))


class _OptionLoader(_TextLoader):
    most_repeated = 0

    def unquoted(self, text: str) -> object:
        """As in a file, 010 is ten and 1:30 is no number."""
        resolve: Any = Resolver().resolve
        with contextlib.suppress(ValueError):
            match resolve(yaml.ScalarNode, text, (True, False)).rpartition(":")[2]:
                case "bool":
                    return SafeConstructor.bool_values[text.lower()]
                case "int":
                    return int(text)
                case "float":
                    return float(
                        text.replace(".", "") if text[-1].isalpha() else text
                    )  # as in .inf
        return text


def _check_keys(mapping: yaml.MappingNode) -> None:
    keys = set[str]()
    for key, _ in mapping.value:
        if not isinstance(key, yaml.ScalarNode) or key.value in NO_VALUE:
            raise _refusal("expected a name before the colon", key)
        if key.value in keys:
            raise _refusal(f"{key.value:.60} is given twice", key)
        keys.add(key.value)


def _load(text: bytes, loader: type[_TextLoader] = _TextLoader) -> Any:
    """PyYAML takes UTF-8, and UTF-16 with a byte-order mark."""
    try:
        return yaml.load(text, loader)
    except YamlError:
        raise
    except yaml.MarkedYAMLError as error:
        # The problem's words may go on from those of its context: "but found another document".
        cause = ", ".join(filter(None, (error.context, error.problem)))
        hints = [hint for sign, hint in _HINTS.items() if sign in text]
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise YamlError("; ".join([f"not valid YAML: {cause}", *hints]), line) from error
    except ReaderError as error:
        raise YamlError("not YAML text in UTF-8; save it as that") from error
    except RecursionError as error:
        raise YamlError(_TOO_DEEP) from error
    except (ValueError, OverflowError) as error:  # such as \U and a number that is no character
        raise YamlError(f"not valid YAML: {error}") from error


def read_mapping(path: Path, largest: int, *, fast: bool = False) -> dict[str, Any]:
    """Of a file of at most `largest` bytes. Raises OSError or YamlError.

    `fast` is for files that programs write, as it words mistakes less well.
    """
    with path.open("rb") as file:
        text = file.read(largest + 1)
    if len(text) > largest:
        limit = f"{largest / 1e6:g} MB" if largest >= 1e6 else f"{largest / 1e3:g} kB"
        raise YamlError(f"larger than the limit of {limit} for YAML")
    if not text.strip():
        raise YamlError("the file is empty")
    content = _load(text, _FastLoader if fast else _TextLoader) or {}
    if not isinstance(content, dict):
        raise YamlError("expected lines of the form `key: value`, with a space after the colon")
    return content


def typed(text: str) -> object:
    """A number, truth value or [list] that is written as a text. Other texts stay as they are."""
    with contextlib.suppress(YamlError):
        if isinstance(
            value := _load(text.encode(errors="replace"), _OptionLoader), int | float | list
        ):
            return value
    return text
