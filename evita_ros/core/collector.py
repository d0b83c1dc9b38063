"""All tuning of Python's garbage collector. Only a process that is ours is tuned for good."""

import atexit
import contextlib
import gc
from collections.abc import Iterator


def tune_for_a_command() -> None:
    """At Python's own 700, a fifth of a short command goes on collecting during its imports."""
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)  # or the last collection walks them all again


def tune_for_own_planners() -> None:
    """A scenario's frames all live to its end. A user's code may have cycles with large arrays."""
    gc.set_threshold(100_000)


def spare_what_is_loaded() -> None:
    """Or each full collection walks through all that was imported, which takes 0.1 s."""
    gc.freeze()


@contextlib.contextmanager
def loading() -> Iterator[None]:
    """For a process's imports, which all stay: collecting during them takes a sixth of the time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@contextlib.contextmanager
def sparing_what_is_loaded() -> Iterator[None]:
    """For a call from a user's own process, which is left as it was."""
    is_callers_choice = bool(gc.get_freeze_count())
    if not is_callers_choice:
        gc.freeze()
    try:
        yield
    finally:
        if not is_callers_choice:
            gc.unfreeze()
