"""Array types and the bounds that maps and logs share."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Steps = NDArray[np.int64]
Flags = NDArray[np.bool_]

STEP = 0.1  # s

# No map projection reaches this far (m), so a larger coordinate is damage, as NaN is.
MAX_COORDINATE = 1e8
