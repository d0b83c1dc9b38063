"""YAML that people write, as plain texts, lists and mappings."""

import re
from collections.abc import Hashable
from pathlib import Path
from typing import Any

import yaml
from yaml.constructor import SafeConstructor
from yaml.reader import ReaderError

from evita_ros.errors import InputError

NO_VALUE = ("", "~", "null")
LARGEST_FILE = 4_000_000  # bytes
DEEPEST_NESTING = 32
MOST_REPEATED = 100_000  # characters; a few lines of aliases of aliases can stand for gigabytes

_TOO_DEEP = f"nested deeper than the limit of {DEEPEST_NESTING} levels"
_NO_TEXT = re.compile("[\0\ud800-\udfff]")  # escapes can make these, and no path may have them
_HINTS = {
    "\N{NO-BREAK SPACE}".encode(): "it has a no-break space: retype that",
    b"\t": "it has a tab: use spaces",
    b"```": "it has a code fence: remove the lines with ```",
}


class _RefusalError(yaml.MarkedYAMLError):
    """Of YAML that is valid, but of no use."""

    def __init__(self, problem: str, node: yaml.Node) -> None:
        super().__init__(problem=problem, problem_mark=node.start_mark)


class _TextLoader(yaml.BaseLoader):
    """Leaves every value as text for a model to read, so 010 is not octal nor 1:30 a number."""

    flatten_mapping: Any = SafeConstructor.flatten_mapping

    def construct_document(self, node: yaml.Node) -> Any:
        self._seen: set[yaml.Node] = set()
        self._repeated = 0
        self._check(node, 0)
        return super().construct_document(node)

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        is_unquoted = isinstance(node, yaml.ScalarNode) and not node.style
        return (
            None if is_unquoted and node.value in NO_VALUE else super().construct_object(node, deep)
        )

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        self.flatten_mapping(node)
        return super().construct_mapping(node, deep)

    def _check(self, node: yaml.Node, depth: int) -> None:
        """Goes through the document as if its aliases were written out."""
        if depth > DEEPEST_NESTING:
            raise _RefusalError(_TOO_DEEP, node)
        if node in self._seen:
            self._repeated += 1 + len(node.value)
            if self._repeated > MOST_REPEATED:
                limit = f"the limit of {MOST_REPEATED:,} characters"
                raise _RefusalError(f"aliases repeat more than {limit}", node)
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
            raise _RefusalError("a backslash makes no character here; use single quotes", node)


_TextLoader.add_implicit_resolver("tag:yaml.org,2002:merge", re.compile("<<$"), "<")


def _check_keys(mapping: yaml.MappingNode) -> None:
    keys = set[str]()
    for key, _ in mapping.value:
        if not isinstance(key, yaml.ScalarNode) or key.value in NO_VALUE:
            raise _RefusalError("expected a name before the colon", key)
        if key.value in keys:
            raise _RefusalError(f"{key.value:.60} is given twice", key)
        keys.add(key.value)


def read_yaml(path: Path) -> dict[str, Any]:
    """PyYAML takes UTF-8, and UTF-16 with a byte-order mark."""
    text = _content(path)
    try:
        content = yaml.load(text, _TextLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"{path}, line {line}: {_worded(error, text)}") from error
    except ReaderError as error:
        raise InputError(f"{path}: not YAML text in UTF-8; save it as that") from error
    except RecursionError as error:
        raise InputError(f"{path}: {_TOO_DEEP}") from error
    except (ValueError, OverflowError) as error:  # such as \U and a number that is no character
        raise InputError(f"{path}: not valid YAML: {error}") from error
    if not isinstance(content or {}, dict):
        raise InputError(
            f"{path}: expected lines of the form `key: value`, with a space after the colon"
        )
    return dict(content or {})


def _content(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    if len(content) > LARGEST_FILE:
        raise InputError(f"{path}: larger than the limit of {LARGEST_FILE // 10**6} MB for YAML")
    if not content.strip():
        raise InputError(f"{path}: the file is empty")
    return content


def _worded(error: yaml.MarkedYAMLError, text: bytes) -> str:
    if isinstance(error, _RefusalError):
        return str(error.problem)
    # The problem's words may go on from those of its context: "but found another document".
    cause = ", ".join(filter(None, (error.context, error.problem)))
    hints = [hint for sign, hint in _HINTS.items() if sign in text]
    return "; ".join([f"not valid YAML: {cause}", *hints])
