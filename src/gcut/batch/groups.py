"""Inputs that together make one image: a file a band, or a file a slice."""

import re
from collections import defaultdict
from pathlib import Path

from gcut.batch.inputs import Found, Input
from gcut.io.limits import PICTURE_SUFFIXES
from gcut.io.naming import BandPattern
from gcut.io.side_files import is_dicom
from gcut.types.errors import InputError
from gcut.types.extras import has_extra

_RESOLUTION_FOLDER = re.compile(r"R[126]0m")  # A Sentinel-2 product repeats bands in these.


def group_inputs(found: Found, pattern: str | None) -> None:
    """By the pattern of `--group` or, without one, by DICOM series."""
    if pattern:
        _group_bands(found, BandPattern(pattern))
    else:
        _group_slices(found)


def _group_bands(found: Found, pattern: BandPattern) -> None:
    """Every image must have every band. Files that the pattern does not fit are left out."""
    images: dict[object, dict[tuple[int, int, str], Input]] = defaultdict(dict)
    for item in found.inputs:
        if not (split := pattern.split(item.path)):
            found.left_out.append(item.path)
            continue
        folder = item.path.absolute().parent
        folder = folder.parent if _RESOLUTION_FOLDER.fullmatch(folder.name) else folder
        alias = folder / f"{split[0] or folder.name}{item.path.suffix}"
        first = images[alias].setdefault(split[1], item._replace(alias=alias))
        if first.path != item.path and not re.search(r"_[26]0m$", item.path.stem):
            found.problems.append(
                f"{item.path}: {first.path.name} is already its image's {split[1][2]}"
            )
    bands = sorted({band for image in images.values() for band in image})
    unused = [part for n, (_, part) in enumerate(pattern.parts, 1) if all(n != b[0] for b in bands)]
    if unused and found.inputs:
        raise InputError(f"no file has {unused[0]} in its name, as --group asks")
    found.inputs = []
    for image in images.values():
        first, *others = (image[band] for band in sorted(image))
        if missing := [band[2] for band in bands if band not in image]:
            found.problems.append(f"{first.path}: no file beside it has the band {missing[0]}")
            found.incomplete.append(first)
        else:
            found.inputs.append(first._replace(others=tuple(item.path for item in others)))


def _group_slices(found: Found) -> None:
    """A DICOM series is one image, named for its folder if it is alone there."""
    folders: dict[Path, dict[Path, Input]] = defaultdict(dict)
    for item in found.inputs:
        if item.path.suffix.lower() not in PICTURE_SUFFIXES and is_dicom(item.path):
            folders[item.path.absolute().parent][item.path] = item
    for folder, items in folders.items():
        every = [list(items)]  # Without the extra, one failure names it.
        if has_extra("medical"):
            from gcut.io.decoders.scans import dicom_series

            every = dicom_series(list(items))
        found.inputs = [item for item in found.inputs if item.path not in items]
        found.left_out += sorted(items.keys() - {path for series in every for path in series})
        for first, *others in every:
            alias = folder / f"{folder.name}.dcm" if others and not every[1:] else None
            found.inputs.append(items[first]._replace(others=tuple(others), alias=alias))
