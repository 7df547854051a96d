"""Short names for the array types in use."""

import mmap
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Bool = NDArray[np.bool_]
UInt8 = NDArray[np.uint8]
Int32 = NDArray[np.int32]
Int64 = NDArray[np.int64]
Float32 = NDArray[np.float32]
Float64 = NDArray[np.float64]


def as_planes(array: Array, n_axes: int) -> Array:
    """A volume as it is, and a picture as a volume of one plane: one kernel then serves both."""
    return array if n_axes == 3 else array[None]


def snapshot(array: Array) -> Array:
    """A copy, which later changes do not reach. A lazy array or a mapped file stays as it is."""
    owner: Any = array
    while isinstance(owner, np.ndarray):
        owner = owner.base
    return array if is_lazy(array) or isinstance(owner, mmap.mmap) else array.copy(order="K")


def is_lazy(array: object) -> bool:
    """Whether this is a Dask array. Dask need not be installed."""
    return isinstance(array, getattr(sys.modules.get("dask.array"), "Array", ()))
