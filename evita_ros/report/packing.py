"""Numbers in few bytes of JSON. assets/unpack.js reads them."""

import numpy as np
from numpy.typing import ArrayLike


def packed(rows: ArrayLike) -> list[int]:
    """In whole hundredths, each row as its difference from the one before, all in one list."""
    whole = np.rint(np.nan_to_num(np.asarray(rows, np.float64), posinf=0, neginf=0) * 100)
    whole[1:] = whole[1:] - whole[:-1]
    return list(whole.astype(np.int64).ravel().tolist())
