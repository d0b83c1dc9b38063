"""The one error that bad input raises."""

from os import PathLike


class ApolloDataError(Exception):
    """A file cannot be read or written. The message names the file and the cause."""

    def __init__(self, path: str | PathLike[str], cause: str) -> None:
        super().__init__(path, cause)
        self.path = path
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}"


class NotOneRunError(ApolloDataError):
    """Two records that were given as one run do not fit together."""
