"""Labels as PNG, and pictures."""

import io
import re
from pathlib import Path
from typing import TYPE_CHECKING
from zipfile import ZIP_STORED

import numpy as np

from gcut.io.encoders.archive import zipped
from gcut.io.encoders.labels import MOST_IN_16_BITS
from gcut.model.arrays import Array
from gcut.model.errors import OutputError, refuse_volume

if TYPE_CHECKING:
    from gcut.segmentation import Segmentation


def label_png(result: "Segmentation") -> bytes:
    if result.n_regions > MOST_IN_16_BITS:
        raise OutputError(
            f"PNG holds at most {MOST_IN_16_BITS:,} labels, and there are {result.n_regions:,}: "
            "save them as TIFF or NPY"
        )
    return png_bytes(result.labels.astype(np.uint16))


def overlay_png(result: "Segmentation") -> bytes:
    return png_bytes(result.overlay())


def mean_png(result: "Segmentation") -> bytes:
    return png_bytes(result.overlay("mean"))


def cutouts_zip(result: "Segmentation") -> bytes:
    """Members bear the image's name, so that many archives unpack into one folder."""
    refuse_volume(result.image.shape, "PNG cut-outs")
    stem = re.sub(r"[^\w-]", "_", Path(result.image.name or "region").stem)
    digits = len(str(result.n_regions))
    pieces = enumerate(map(png_bytes, result.cutouts()), 1)
    return zipped(((f"{stem}-{label:0{digits}}.png", png) for label, png in pieces), ZIP_STORED)


def npy_bytes(array: Array) -> bytes:
    np.save(buffer := io.BytesIO(), array, allow_pickle=False)
    return buffer.getvalue()


def png_bytes(picture: Array) -> bytes:
    """One filter and run lengths: as small as zlib's quickest level, in half the time."""
    import imagecodecs

    strategy, row_filter = imagecodecs.PNG.STRATEGY.RLE, imagecodecs.PNG.FILTER.UP
    return bytes(imagecodecs.png_encode(picture, 1, strategy=strategy, filter=row_filter))
