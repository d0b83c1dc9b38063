"""Numbers in few bytes of JSON. assets/unpack.js reads them."""

import base64
import gzip
import json

import numpy as np
from markupsafe import Markup
from numpy.typing import ArrayLike


def packed(rows: ArrayLike) -> list[int]:
    """In whole hundredths, each row as its difference from the one before, all in one list."""
    whole = np.rint(np.nan_to_num(np.asarray(rows, np.float64), posinf=0, neginf=0) * 100)
    whole[1:] = whole[1:] - whole[:-1]
    return list(whole.astype(np.int64).ravel().tolist())


def compressed(value: object) -> Markup:
    """Its JSON, as gzip in base64. The texts in it must be fit to be shown."""
    text = json.dumps(value, separators=(",", ":"), allow_nan=False)
    return Markup(base64.b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode())
