"""The ways a command can fail without a traceback."""

import errno


class EvitaError(Exception):
    """A failure with a message written for the user."""

    exit_status = 3


class InputError(EvitaError):
    """A file, setting or argument cannot be used. The message names it and the cause."""

    exit_status = 2


class SetupError(EvitaError):
    """The machine or the installation failed, whatever the input was."""


class DiskFullError(SetupError):
    """It says nothing about a planner or a scenario, so no result may be stored for it."""

    @classmethod
    def raise_for(cls, error: BaseException, path: object = None) -> None:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            cause = f"{path}: {error.strerror}" if path else error
            raise cls(f"the disk is full: {cause}") from error


class StoppedError(SetupError):
    """A stop was asked for, and what was under way would have taken too long to finish."""

    def __str__(self) -> str:
        return "stopped before it was over"
