"""Labels and pictures."""

import io
from typing import TYPE_CHECKING, Any
from zipfile import ZIP_STORED

import numpy as np

from gcut.io.encoders.archive import zipped
from gcut.model.arrays import Array
from gcut.model.errors import OutputError, refuse_volume
from gcut.model.image import Image

if TYPE_CHECKING:
    from gcut.segmentation import Segmentation

_MOST_IN_16_BITS = 65535
_PER_CENTIMETRE = {"Å": 1e8, "nm": 1e7, "µm": 1e4, "mm": 10, "cm": 1}


def label_tiff(result: "Segmentation") -> bytes:
    """16 bits, which every viewer opens, or 32 if there are more regions than they hold."""
    dtype = np.uint16 if result.n_regions <= _MOST_IN_16_BITS else np.uint32
    return tiff_bytes(result.labels.astype(dtype), result.image)


def label_png(result: "Segmentation") -> bytes:
    if result.n_regions > _MOST_IN_16_BITS:
        raise OutputError(
            f"PNG holds at most {_MOST_IN_16_BITS:,} labels, and there are {result.n_regions:,}: "
            "save them as TIFF or NPY"
        )
    return png_bytes(result.labels.astype(np.uint16))


def label_npy(result: "Segmentation") -> bytes:
    return npy_bytes(result.labels)


def overlay_png(result: "Segmentation") -> bytes:
    return png_bytes(result.overlay())


def mean_png(result: "Segmentation") -> bytes:
    return png_bytes(result.overlay("mean"))


def cutouts_zip(result: "Segmentation") -> bytes:
    refuse_volume(result.image.shape, "PNG cut-outs")
    digits = len(str(result.n_regions))
    pieces = enumerate(map(png_bytes, result.cutouts()), 1)
    return zipped(((f"region-{label:0{digits}}.png", png) for label, png in pieces), ZIP_STORED)


def npy_bytes(array: Array) -> bytes:
    np.save(buffer := io.BytesIO(), array, allow_pickle=False)
    return buffer.getvalue()


def tiff_bytes(band: Array, image: Image) -> bytes:
    """A TIFF of one band that lies where `image` does: on the map, or to the microscope's scale."""
    import tifffile

    from gcut.io.decoders.tiff_metadata import GDAL_NODATA

    options: dict[str, Any] = {"compression": "zlib", "compressionargs": {"level": 1}}
    if image.georeference:
        # As bytes, because tifffile refuses text that is not ASCII.
        tags = [
            (code, kind, count, value.encode() if isinstance(value, str) else value)
            for code, kind, count, value in image.georeference.tags
        ]
        options["extratags"] = [*tags, (GDAL_NODATA, "s", 0, "0")]
    elif image.spacing and image.unit in _PER_CENTIMETRE:
        down, across = (_PER_CENTIMETRE[image.unit] / size for size in image.spacing)
        if max(down, across) < 2**32:  # The most that the tag holds.
            options |= {"resolution": (across, down), "resolutionunit": "centimeter"}
    buffer = io.BytesIO()
    tifffile.imwrite(buffer, band, photometric="minisblack", metadata=None, **options)
    return buffer.getvalue()


def png_bytes(picture: Array) -> bytes:
    """One filter and run lengths: as small as zlib's quickest level, in half the time."""
    import imagecodecs

    strategy, row_filter = imagecodecs.PNG.STRATEGY.RLE, imagecodecs.PNG.FILTER.PAETH
    return bytes(imagecodecs.png_encode(picture, 1, strategy=strategy, filter=row_filter))
