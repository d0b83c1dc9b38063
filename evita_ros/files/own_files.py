"""The files that we wrote into a folder of results, told from a user's by their checksums."""

import contextlib
import hashlib
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

from evita_ros.files.whole_file import check_replaceable, write_whole, writing_to

CHECKSUMS_FILE = ".evita-checksums"
_LINE = re.compile(r"^([0-9a-f]{64})  (.+)$", re.MULTILINE)


class OwnFiles:
    """`unlisted` names ours in a folder that has no checksums, as those of release 0.1.0."""

    def __init__(self, folder: Path, unlisted: Callable[[], Iterable[str]] = tuple) -> None:
        self._folder = folder
        if (folder / CHECKSUMS_FILE).is_file():
            self._known = _listed(folder / CHECKSUMS_FILE)
        else:
            names = (name for name in unlisted() if (folder / name).is_file())
            self._known = {(_checksum(folder / name), name) for name in names}

    def is_own(self, path: Path) -> bool:
        if path.is_symlink() or not path.is_file():
            return False
        return (_checksum(path), self._name(path)) in self._known

    def check(self, paths: Iterable[Path]) -> None:
        """Raises InputError if one of them could not be replaced."""
        for path in paths:
            check_replaceable(path, self.is_own)

    def write(self, path: Path, content: bytes) -> None:
        self.check([path])
        with self._noting({self._name(path): hashlib.sha256(content).hexdigest()}):
            write_whole(path, content, self.is_own)

    def move_in(self, drafts: Mapping[Path, Path]) -> None:
        """Each draft, by its place in the folder. Moving takes no room, so all arrive or none."""
        self.check(drafts)
        with self._noting({self._name(path): _checksum(draft) for path, draft in drafts.items()}):
            for parent in {path.parent for path in drafts}:
                parent.mkdir(exist_ok=True)
            for path, draft in drafts.items():
                draft.replace(path)

    def remove(self, paths: Iterable[Path]) -> None:
        """Those of them that are ours."""
        for path in filter(self.is_own, list(paths)):
            path.unlink()

    def _name(self, path: Path) -> str:
        return path.relative_to(self._folder).as_posix()

    @contextlib.contextmanager
    def _noting(self, checksums: Mapping[str, str]) -> Iterator[None]:
        """Until the new files are there, the old ones are listed too: a kill may leave either."""
        new = {(checksum, name) for name, checksum in checksums.items()}
        old = {entry for entry in self._known if (self._folder / entry[1]).exists()}
        self._store(old | new)
        with writing_to(self._folder):
            yield
        self._known = {entry for entry in old if entry[1] not in checksums} | new

    def _store(self, entries: set[tuple[str, str]]) -> None:
        text = "".join(f"{checksum}  {name}\n" for checksum, name in sorted(entries))
        write_whole(self._folder / CHECKSUMS_FILE, text.encode(), lambda path: bool(_listed(path)))


def _listed(file: Path) -> set[tuple[str, str]]:
    return set(_LINE.findall(file.read_text(errors="replace")))


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
