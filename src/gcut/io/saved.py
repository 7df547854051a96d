"""A whole result in one file: a ZIP of NumPy arrays and a JSON header, with no pickle."""

import json
from dataclasses import fields
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
from numpy.lib.npyio import NpzFile

from gcut import __version__
from gcut.io.encoders.record import plain
from gcut.io.failures import UnknownFormatError, blaming
from gcut.io.saved_regions import store_regions, stored_regions
from gcut.runtime.threads import available_cores, thread_map
from gcut.segmentation import Segmentation
from gcut.types.arrays import Array
from gcut.types.cues import Cues
from gcut.types.errors import InputError
from gcut.types.image import Geometry, Georeference, Image
from gcut.types.steering import Regions

SAVED_VERSION = 3  # Version 2 had no foreground or objects, and 1 neither volumes nor steering.

_HEADER = "gcut.json"
_CUES = [f"cues.{name}" for name in Cues._fields]
_IMAGE_FIELDS = [field.name for field in fields(Image)[2:] if "source" not in field.name]


def write_result(result: Segmentation, path: Path) -> None:
    """The image, with zeros where it is masked, all its scales, and how they were steered."""
    image, pixels = result.image, result.image.pixels
    if image.valid is not None:
        pixels = np.where(image.valid[..., None], pixels, pixels.dtype.type(0))
    arrays = {"pixels": pixels}
    if result.foreground is not None:
        arrays["foreground"] = result.foreground
    if result.cues:
        arrays |= dict(zip(_CUES, result.cues, strict=True))
    if result.holds_objects:  # The labels alone do not tell the mask.
        arrays["valid"] = np.broadcast_to(True if image.valid is None else image.valid, image.shape)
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
    # `savez_compressed` has only zlib's slower default level.
    with ZipFile(path, "x", ZIP_DEFLATED, compresslevel=1) as archive:
        with archive.open(_HEADER, "w") as member:
            member.write(json.dumps(plain(header)).encode())
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def load(path: str | PathLike[str]) -> Segmentation:
    """Reopen a result that was written as `NAME.gcut.npz`. The image file is not needed."""
    with blaming(path), Path(path).open("rb") as file:
        if file.read(2) != b"PK" or _HEADER not in (archive := NpzFile(file)):
            raise UnknownFormatError("this is not a result that gcut saved")
        header = json.loads(bytes(archive[_HEADER]))
        if header["format_version"] > SAVED_VERSION:
            raise InputError(
                f"gcut {header['gcut_version']} saved this in format {header['format_version']}, "
                f"but this gcut reads formats up to {SAVED_VERSION}: upgrade it"
            )
        names = [name for name in archive if name != _HEADER]
        file.seek(0)
        content = file.read()  # Threads that share a ZipFile misread it in early Python 3.12.
        arrays = thread_map(lambda name: NpzFile(BytesIO(content))[name], names, available_cores())
        stored = dict(zip(names, arrays, strict=True))
        regions = stored_regions(header, stored)
        valid, foreground = regions.hierarchy.leaves >= 0, stored.get("foreground")
        for mask in (foreground, stored.get("valid")):
            if mask is not None and (mask.shape, mask.dtype) != (valid.shape, valid.dtype):
                raise ValueError("its arrays do not fit together")
        image = _image(stored["pixels"], header).masked(valid | stored.get("valid", False))
        settings, derived = header["settings"], header["derived"]
        cues = Cues._make(stored[name] for name in _CUES) if _CUES[0] in stored else None
        if cues and not cues.is_sound:
            raise ValueError("its arrays do not fit together")
        return Segmentation(
            image, *regions[:2], settings, derived, *regions[2:], foreground=foreground, cues=cues
        )


def _image(pixels: Array, header: dict[str, Any]) -> Image:
    described = {name: _tuples(value) for name, value in header["image"].items()}
    if (place := described["georeference"]) and header["format_version"] < 3:
        from gcut.io.georeferences import georeference_in

        described["georeference"] = georeference_in(place[2])  # They kept GeoTIFF's tags.
    elif place:
        described["georeference"] = Georeference(*place)
    if described.get("geometry"):
        described["geometry"] = Geometry(*described["geometry"])
    source = Path(header["name"]) if header["name"] else None
    return Image(pixels, source=source, **described)


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value
