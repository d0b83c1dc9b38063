"""Write a file whole, and only where that destroys nothing of anyone else's.

A reader, or a crash, finds the old file or the new one.
"""

import contextlib
import errno
import os
import shutil
import stat
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeAlias

from evita_ros.errors import DiskFullError, InputError

DRAFT_PREFIX = ".evita-draft-"
IsOwn: TypeAlias = Callable[[Path], bool]
"""Whether a file that is in the way is our own earlier output, as we left it."""


def by_its_name(_path: Path) -> bool:
    """For a name that we made up, in a folder of our own."""
    return True


@contextlib.contextmanager
def writing_to(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        DiskFullError.raise_for(error, path)
        raise InputError(f"{path}: cannot be written: {error.strerror}") from error


def check_replaceable(path: Path, is_own: IsOwn) -> None:
    """Raises InputError unless `write_whole` may write there. An empty file has nothing to lose."""
    with writing_to(path):
        try:
            found = path.lstat()
        except FileNotFoundError:
            _check_access(next(filter(Path.exists, path.absolute().parents)))
            return
        if not stat.S_ISREG(found.st_mode) or (found.st_size and not is_own(path)):
            raise InputError(
                f"{path} exists, and is not as an earlier run wrote it; "
                "it is never overwritten, so move it away or choose another place"
            )
        _check_access(path)


def _check_access(path: Path) -> None:
    if not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))


def write_whole(path: Path, content: bytes, is_own: IsOwn) -> None:
    check_replaceable(path, is_own)
    draft = path.with_name(DRAFT_PREFIX + uuid.uuid4().hex)
    with writing_to(path):
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(content)
            with contextlib.suppress(OSError):
                shutil.copymode(path, draft)
            draft.replace(path)
        except OSError as error:
            # As with one file that is mounted into a container: only its content can change.
            is_fixed = error.errno == errno.EBUSY or not os.access(path.parent, os.W_OK)
            if not (is_fixed and path.is_file()):
                raise
            path.write_bytes(content)
        finally:
            with contextlib.suppress(OSError):
                draft.unlink()


def followed(path: Path) -> Path:
    """Where a link leads. Only one that the user names is followed, and none in a folder."""
    return Path(os.path.realpath(path)) if path.is_symlink() else path
