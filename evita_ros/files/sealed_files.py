"""Reports, JUnit files and pictures hold their own checksum, so a later run knows them as ours."""

import hashlib
import re
import struct
import zlib
from pathlib import Path
from typing import NamedTuple

from evita_ros.files.whole_file import check_replaceable, write_whole

REPORT_FILE = "report.html"
_PNG_END = 12  # bytes of the last chunk


class SealedKind(NamedTuple):
    """`unsealed` matches the start of what release 0.1.0 wrote, and of no later file."""

    name: str
    unsealed: re.Pattern[bytes]

    def is_own(self, path: Path) -> bool:
        content = path.read_bytes()
        found = re.search(rb"evita_ros %b [0-9a-f]{64}" % self.name.encode(), content[-200:])
        if not found:
            return bool(self.unsealed.match(content))
        before, _, after = content.rpartition(_placed(content, found[0])[1])
        return self._sealed(before + after) == content

    def check(self, path: Path) -> None:
        """Before the work, so that none is wasted. Raises InputError."""
        check_replaceable(path, self.is_own)

    def write(self, path: Path, content: bytes) -> None:
        write_whole(path, self._sealed(content), self.is_own)

    def _sealed(self, content: bytes) -> bytes:
        seal = f"evita_ros {self.name} {hashlib.sha256(content).hexdigest()}"
        at, remark = _placed(content, seal.encode())
        return content[:at] + remark + content[at:]


def _placed(content: bytes, text: bytes) -> tuple[int, bytes]:
    """Where the file's format allows a remark near its end, and `text` as such a remark."""
    if content.startswith(b"\x89PNG"):
        chunk = b"tEXtComment\0" + text
        size, check = struct.pack(">I", len(chunk) - 4), struct.pack(">I", zlib.crc32(chunk))
        return len(content) - _PNG_END, size + chunk + check
    if content.startswith(b"%PDF"):
        return content.rfind(b"startxref"), b"% " + text + b"\n"
    return len(content), b"<!-- " + text + b" -->\n"


REPORT = SealedKind(
    "report",
    re.compile(
        rb'\s*<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n<meta http-equiv='
        rb".*<footer>Written by evita_ros 0\.1\.0 on ",
        re.DOTALL,
    ),
)
JUNIT = SealedKind("junit", re.compile(rb'<\?xml .*\n<testsuites>\n  <testsuite name="evita[. ]'))
# Nothing tells that release's PNG and PDF files from any others of Matplotlib.
PICTURE = SealedKind(
    "picture",
    re.compile(
        rb"<\?xml .{,1000}<dc:title>Matplotlib v.*<!-- [^\n]*x and y in m, grey number: lane",
        re.DOTALL,
    ),
)
