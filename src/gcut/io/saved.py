"""A whole result in one file: a ZIP of NumPy arrays and a JSON header, with no pickle."""

import json
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np

from gcut import __version__
from gcut.io.encoders.archive import zipped
from gcut.io.encoders.rasters import npy_bytes
from gcut.io.encoders.record import plain
from gcut.io.failures import UnknownFormatError, blaming
from gcut.io.saved_regions import store_regions, stored_regions
from gcut.model.arrays import Array
from gcut.model.errors import InputError
from gcut.model.image import Georeference, Image
from gcut.model.steering import Regions

if TYPE_CHECKING:
    from gcut.segmentation import Segmentation

SAVED_VERSION = 2  # Version 1 had neither volumes nor steering.

_HEADER = "gcut.json"
_IMAGE_FIELDS = ("is_rgb", "spacing", "unit", "given_names", "georeference", "selection", "offset")


def saved_result(result: "Segmentation") -> bytes:
    """The image, with zeros where it is masked, all its scales, and how they were steered."""
    result = result.loaded()
    image, pixels = result.image, result.image.pixels
    if image.valid is not None:
        pixels = np.where(image.valid[..., None], pixels, pixels.dtype.type(0))
    arrays = {"pixels": pixels}
    regions = Regions(result.scales, result.n_regions, result.method_classes, result.steering)
    header = {
        "format_version": SAVED_VERSION,
        "gcut_version": __version__,
        "name": image.name,
        "image": {name: getattr(image, name) for name in _IMAGE_FIELDS},
        **store_regions(regions, arrays),
        "settings": result.settings,
        "derived": result.derived,
    }
    members = ((f"{name}.npy", npy_bytes(array)) for name, array in arrays.items())
    return zipped(chain([(_HEADER, json.dumps(plain(header)).encode())], members), ZIP_DEFLATED)


def load(path: str | PathLike[str]) -> "Segmentation":
    """Reopen a result that was written as `NAME.gcut.npz`. The image file is not needed."""
    from gcut.segmentation import Segmentation

    with blaming(path), Path(path).open("rb") as file:
        if file.read(2) != b"PK" or _HEADER not in ZipFile(file).namelist():
            raise UnknownFormatError("this is not a result that gcut saved")
        file.seek(0)
        stored = np.load(file, allow_pickle=False)
        header = json.loads(stored[_HEADER])
        if header["format_version"] > SAVED_VERSION:
            raise InputError(
                f"gcut {header['gcut_version']} saved this in format {header['format_version']}, "
                f"but this gcut reads formats up to {SAVED_VERSION}: upgrade it"
            )
        regions = stored_regions(header, stored)
        image = _image(stored["pixels"], header).masked(regions.scales.atoms >= 0)
        settings, derived = header["settings"], header["derived"]
        return Segmentation(image, settings=settings, derived=derived, **regions._asdict())


def _image(pixels: Array, header: dict[str, Any]) -> Image:
    fields = {name: _tuples(header["image"].get(name)) for name in _IMAGE_FIELDS}
    if fields["georeference"]:
        fields["georeference"] = Georeference(*fields["georeference"])
    source = Path(header["name"]) if header["name"] else None
    return Image(pixels, source=source, **fields)


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value
