"""Decompression that believes no stated size, and stops at a limit."""

import io
from collections.abc import Callable
from typing import IO, Any

import lz4.frame  # type: ignore[import-untyped, unused-ignore]
import zstandard

LARGEST_ITEM = 512 * 2**20  # bytes of a message or a chunk, packed or not
LARGEST_RATIO = 1000  # of a whole compressed file that unpacks to more than LARGEST_ITEM
# lz4 raises RuntimeError for damage, and EOFError for a cut.
DAMAGE = (zstandard.ZstdError, RuntimeError, EOFError)

_PIECE = 2**17
_READERS: dict[str, Callable[[IO[bytes]], Any]] = {
    "zstd": lambda packed: zstandard.ZstdDecompressor().stream_reader(
        packed, read_across_frames=True
    ),
    "lz4": lz4.frame.LZ4FrameFile,
}


class TooLargeError(ValueError):
    def __init__(self, limit: int) -> None:
        super().__init__(f"larger than the limit of {limit / 2**20:,.0f} MiB")


def check_size(size: int) -> None:
    if size > LARGEST_ITEM:
        raise TooLargeError(LARGEST_ITEM)


def unpack(packed: IO[bytes], plain: IO[bytes], compression: str, limit: int) -> None:
    """What comes before an error has been written to `plain`."""
    with _READERS[compression](packed) as reader:
        while piece := reader.read(_PIECE):
            if plain.tell() + len(piece) > limit:
                raise TooLargeError(limit)
            plain.write(piece)


def unpacked(content: bytes, compression: str) -> bytes:
    """Raises ValueError."""
    if compression not in _READERS:
        raise ValueError(f"the compression {compression!r:.40} is not known")
    plain = io.BytesIO()
    try:
        unpack(io.BytesIO(content), plain, compression, LARGEST_ITEM)
    except DAMAGE as error:
        raise ValueError(str(error)) from error
    return plain.getvalue()


def file_limit(packed_size: int) -> int:
    return max(LARGEST_ITEM, LARGEST_RATIO * packed_size)
