"""The ways a command can fail without a traceback."""


class EvitaError(Exception):
    """A failure with a message written for the user."""

    exit_status = 3


class InputError(EvitaError):
    """A file, setting or argument cannot be used. The message names it and the cause."""

    exit_status = 2


class SetupError(EvitaError):
    """The machine or the installation failed, whatever the input was."""


class StoppedError(SetupError):
    """A stop was asked for, and what was under way would have taken too long to finish."""

    def __str__(self) -> str:
        return "stopped before it was over"
