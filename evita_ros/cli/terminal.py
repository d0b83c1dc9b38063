"""Standard output and error: no text steers the terminal, and a full one is no traceback."""

import contextlib
import errno
import os
import sys
import traceback
from collections.abc import Iterator
from types import TracebackType
from typing import TYPE_CHECKING, Any, TextIO, cast

from evita_ros.printable import PrintableStream, printable, unfiltered

if TYPE_CHECKING:
    from rich.console import Console


class _Unfailing:
    """After an error the rest is dropped, so that the command still stores and judges."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self.error: OSError | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        encoding = self._stream.encoding or "utf-8"
        with self._noting_errors():
            self._stream.write(str.encode(text, encoding, "backslashreplace").decode(encoding))
        return len(text)

    def flush(self) -> None:
        with self._noting_errors():
            self._stream.flush()

    @contextlib.contextmanager
    def _noting_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.error = self.error or error
            _to_nowhere(self._stream.fileno())


def _to_nowhere(descriptor: int) -> None:
    nowhere = os.open(os.devnull, os.O_RDWR)
    if nowhere == descriptor:
        os.set_inheritable(nowhere, True)
    else:
        os.dup2(nowhere, descriptor)
        os.close(nowhere)


def _opened(stream: TextIO | None, descriptor: int) -> TextIO:
    """The number of a closed stream would go to the next file, and with it what is printed."""
    if stream is None:
        _to_nowhere(descriptor)
    return stream or os.fdopen(descriptor, "w", closefd=False)


@contextlib.contextmanager
def printable_streams() -> Iterator[None]:
    """Control characters in whatever is printed are spelt out."""
    with (
        contextlib.redirect_stdout(cast(TextIO, PrintableStream(unfiltered(sys.stdout)))),
        contextlib.redirect_stderr(cast(TextIO, PrintableStream(unfiltered(sys.stderr)))),
    ):
        yield


@contextlib.contextmanager
def guarded_streams() -> Iterator[None]:
    """Around a whole command. One whose results were lost ends with 3, where it would with 0."""
    out, err = _Unfailing(_opened(sys.stdout, 1)), _Unfailing(_opened(sys.stderr, 2))
    with (
        contextlib.redirect_stdout(cast(TextIO, out)),
        contextlib.redirect_stderr(cast(TextIO, err)),
        printable_streams(),
    ):
        try:
            yield
        except SystemExit as ending:
            out.flush()
            # A reader that has gone, as `head` does, wants no more.
            if out.error and out.error.errno != errno.EPIPE:
                cause = out.error.strerror
                print(f"evita: standard output cannot be written: {cause}", file=sys.stderr)
                raise SystemExit(ending.code or 3) from None
            raise
        except Exception:
            sys.excepthook = _print_traceback
            raise


def _print_traceback(_kind: type, error: BaseException, _frames: TracebackType | None) -> None:
    print(printable("".join(traceback.format_exception(error))), end="", file=sys.stderr)


def console_on(stream: TextIO, **options: Any) -> "Console":
    from rich.console import Console

    return Console(file=unfiltered(stream), markup=False, emoji=False, highlight=False, **options)
