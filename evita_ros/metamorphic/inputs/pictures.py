"""Pictures in any common format, upright and as 8-bit RGB."""

import contextlib
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from evita_ros.errors import InputError
from evita_ros.metamorphic.inputs.opening import opened
from evita_ros.metamorphic.samples import Data, Frame

ENDINGS = (".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff", ".ppm", ".pgm", ".pnm")
_FORMATS = ("JPEG", "PNG", "BMP", "WEBP", "TIFF", "PPM")
_MAY_HAVE_PAGES = (".png", ".webp", ".tif", ".tiff")
SHORTEST_SIDE = 32
LONGEST_SIDE = 16_000
MOST_PIXELS = 40_000_000
_LIMITS = (
    f"a picture's sides are from {SHORTEST_SIDE} to {LONGEST_SIDE:,} pixels, "
    f"and it has at most {MOST_PIXELS // 10**6} megapixels"
)


def picture_frames(file: Path) -> Iterator[Frame]:
    with opened(file) as stream:
        with _decoding():
            image = Image.open(stream, formats=_FORMATS)
        with image:
            for page in range(num_pages(file)):
                yield Frame(page, _page(image, page))


def num_pages(file: Path) -> int:
    """Of an animation or a TIFF, up to the first of another size, which is a thumbnail."""
    count = 1
    if file.suffix.lower() in _MAY_HAVE_PAGES:
        with (
            contextlib.suppress(Exception),  # decoding it tells what is wrong
            warnings.catch_warnings(action="ignore"),
            Image.open(file, formats=("PNG", "WEBP", "TIFF")) as image,
        ):
            if image.format != "TIFF":
                return int(getattr(image, "n_frames", 1))
            size = image.size
            image.seek(count)
            while image.size == size:
                count += 1
                image.seek(count)  # which raises after the last
    return count


def decoded(stream: IO[bytes]) -> Data:
    with _decoding(), Image.open(stream, formats=_FORMATS) as image:
        return _page(image, 0)


def _page(image: Image.Image, number: int) -> Data:
    with _decoding():
        check_size(*image.size)
        image.seek(number)
        return _as_rgb(ImageOps.exif_transpose(image))


@contextlib.contextmanager
def _decoding() -> Iterator[None]:
    try:
        # Pillow warns of odd metadata, and of sizes that are refused here anyway.
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError:
        raise
    except UnidentifiedImageError as error:
        raise InputError("is not a JPEG, PNG, BMP, WebP, TIFF or PPM picture") from error
    except Image.DecompressionBombError as error:
        raise InputError(f"is too large; {_LIMITS}") from error
    except Exception as error:  # each of Pillow's decoders fails in its own way
        raise InputError(f"the picture is cut off or damaged: {error}") from error


def check_size(width: int, height: int) -> None:
    sides_fit = all(SHORTEST_SIDE <= side <= LONGEST_SIDE for side in (width, height))
    if not sides_fit or width * height > MOST_PIXELS:
        raise InputError(f"is {width:,} by {height:,} pixels; {_LIMITS}")


def _as_rgb(image: Image.Image) -> Data:
    if not image.mode.startswith(("I", "F")):
        return np.array(image.convert("RGB"))
    # `convert` would clip these at 255 instead of scaling them.
    grey = np.asarray(image)
    if image.mode == "F" or grey.min() < 0 or grey.max() > 0xFFFF:
        raise InputError("holds measurements, such as depths; a picture has 8 or 16 bits a channel")
    return np.dstack([(grey >> 8).astype(np.uint8)] * 3)
