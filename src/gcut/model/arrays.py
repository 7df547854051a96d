"""Short names for the array types in use."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
Singles = NDArray[np.float32]
Doubles = NDArray[np.float64]


def is_lazy(array: object) -> bool:
    """Whether this is a Dask array. Dask need not be installed."""
    return type(array).__module__.startswith("dask.")
