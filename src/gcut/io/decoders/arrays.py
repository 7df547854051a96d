"""Arrays that say nothing of their axes, such as NumPy's own files."""

from pathlib import Path
from typing import Literal

import numpy as np

from gcut.io.decoders.part import Stored, Uncompressed
from gcut.io.decoders.raster import Raster, split_alpha
from gcut.io.decoders.request import Request
from gcut.types.errors import InputError


def decode_npy(path: Path, request: Request) -> Raster:
    request.choose_series(1)
    mapped = np.load(path, mmap_mode="r", allow_pickle=False)
    order: Literal["C", "F"] = "F" if np.isfortran(mapped) else "C"
    stored = Uncompressed(path, mapped.offset, mapped.shape, mapped.dtype, order)
    return decode_array(stored, request)


def decode_array(stored: Stored, request: Request) -> Raster:
    """Tell the axes as those of an array passed to `segment` are told."""
    check_is_image(stored)
    ndim = len(stored.shape)
    colour_counts = (1, 3, 4) if stored.dtype == np.uint8 else (1, 3)
    may_be_colour = ndim > 2 if request.channel_axis == "auto" else ndim > 3
    is_colour = (
        request.channel_axis in ("auto", None)
        and may_be_colour
        and stored.shape[-1] in colour_counts
    )
    samples = request.fetch(request.find(stored, ("YXS" if is_colour else "YX").rjust(ndim, "Q")))
    samples, valid = split_alpha(samples) if is_colour else (samples, None)
    return Raster(samples, "rgb" if samples.shape[-1] == 3 else "bands", valid)


def check_is_image(stored: Stored) -> None:
    if len(stored.shape) < 2 or stored.dtype.kind not in "buif":
        raise InputError(f"an array of {stored.dtype} with shape {stored.shape} is not an image")
