"""Text from users' files, names and exceptions, made safe to show."""

import re
from typing import Any, TextIO

# Controls but for tab and newline, marks that reorder a line, and a name's bytes that are no text.
_UNSAFE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: object) -> str:
    """With each character that a terminal would obey spelt out, as in Python."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], str(text).replace("\r\n", "\n"))


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def storable(text: object) -> str:
    """A message cannot carry a null, nor a store half of a character, as a file's name may have."""
    return str(text).replace("\0", "").encode(errors="backslashreplace").decode()


def one_line(text: str) -> str:
    """With a space for each control character, which XML refuses and a table would break at."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else " " for letter in text)


class PrintableStream:
    def __init__(self, stream: TextIO) -> None:
        self.unfiltered = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self.unfiltered, name)

    def write(self, text: str) -> int:
        if not isinstance(text, str):  # by which Typer tells a text stream from a binary one
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        self.unfiltered.write(printable(text))
        return len(text)

    def writelines(self, lines: list[str]) -> None:
        self.write("".join(lines))


def unfiltered(stream: TextIO) -> TextIO:
    """For our own colours and bars. Any other text must be made printable first."""
    return stream.unfiltered if isinstance(stream, PrintableStream) else stream
