"""Zarr arrays, and the OME-Zarr metadata that names their axes."""

import math
import re
import struct
from base64 import b64decode
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any, cast

import numpy as np
import zarr
from zarr.storage import LocalStore

from gcut.io.decoders.arrays import check_is_image, decode_array
from gcut.io.decoders.part import Index, Stored, axis_letter
from gcut.io.decoders.raster import Raster
from gcut.io.decoders.request import Request
from gcut.io.decoders.xarrays import unpacked
from gcut.io.folders import is_zarr
from gcut.types.arrays import Array
from gcut.types.errors import InputError
from gcut.types.units import in_one_unit

Level = tuple[tuple[int, ...], tuple[float, ...]]  # Its shape, and its pixel in the finest's

_SMALL_CHUNK, _MOST_SMALL_CHUNKS = 1024, 10_000  # Each takes most of a millisecond.
_OTHER_AXIS = "U"
_PLACEHOLDER = re.compile(r"(channel)?[ _:\d]*|[rgb]", re.IGNORECASE)


@dataclass(frozen=True)
class Folder:
    """An array that is read only while its folder is in sight.

    Zarr gives the fill value for every missing chunk, so a worker that cannot see the folder
    would read a blank image.
    """

    path: Path
    array: Any
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    chunks: tuple[int, ...]

    def __getitem__(self, index: Index, /) -> Array:
        if not is_zarr(self.path):
            raise FileNotFoundError(self.path)
        return np.asarray(self.array[index])


def decode_zarr(path: Path, request: Request) -> Raster:
    """Read an array, an OME-Zarr image, or one of those that a group such as a plate holds."""
    if not (images := list(_images(path))):
        raise InputError("this Zarr group holds no image")
    return decode_node(images[request.choose_series(len(images))], request)


def decode_node(node: Any, request: Request) -> Raster:
    """Read a `zarr.Array`, or a `zarr.Group` that is an OME-Zarr image."""
    if isinstance(node, zarr.Group):
        return _decode_multiscale(node, request)
    names = getattr(node.metadata, "dimension_names", None) or node.attrs.get("_ARRAY_DIMENSIONS")
    axes = "".join(map(axis_letter, names or ()))
    # In any other order, the labels would not have the array's shape.
    if re.sub("[^ZYX]", "", axes) not in ("YX", "ZYX"):
        raster = decode_array(_stored(node), request)
    else:
        raster = _named(request.fetch(request.find(_stored(node), axes)), ())
    return unpacked(replace(raster, nodata=_missing_value(node)), node.attrs)


def folder_of(node: Any) -> Path | None:
    """Where an array or group lies, if that is on this machine."""
    return (node.store.root / node.path).absolute() if isinstance(node.store, LocalStore) else None


def pyramid_of(path: Path, series: int) -> list[Level]:
    """The levels of an OME-Zarr image. There are none for a bare array."""
    node = next(islice(_images(path), series, None), None)
    if not isinstance(node, zarr.Group):
        return []
    multiscale = _ome(node)["multiscales"][0]
    letters = _letters(_axes(multiscale))
    spatial = [letters.index(letter) for letter in "ZYX" if letter in letters]
    levels = multiscale["datasets"]
    shapes = np.array([cast(Any, node[level["path"]]).shape for level in levels])
    # The scale is the first transformation. Before version 0.4 there is none.
    scales = np.array(
        [
            (level.get("coordinateTransformations") or [{}])[0].get("scale", shapes[0] / shape)
            for level, shape in zip(levels, shapes, strict=True)
        ]
    )
    factors = (scales[:, spatial] / scales[0, spatial]).tolist()
    return list(zip(map(tuple, shapes[:, spatial].tolist()), map(tuple, factors), strict=True))


def _images(path: Path) -> Iterator[Any]:
    node = zarr.open(LocalStore(path, read_only=True), mode="r")
    if isinstance(node, zarr.Array) or "multiscales" in _ome(node):
        yield node
        return
    for member in sorted(filter(is_zarr, path.iterdir()), key=lambda p: (len(p.name), p.name)):
        if not member.is_symlink():  # xarray keeps each axis's coordinates beside the data.
            yield from (found for found in _images(member) if getattr(found, "ndim", 2) >= 2)


def _missing_value(array: Any) -> Any:
    """What xarray stores in place of NaN. To other writers a fill value is a value like any."""
    if "_ARRAY_DIMENSIONS" in array.attrs and array.metadata.zarr_format == 2:
        return array.metadata.fill_value or None  # Microscopy's tools name axes too, and leave 0.
    if not isinstance(value := array.attrs.get("_FillValue"), str):
        return value
    return struct.unpack("<d", b64decode(value))[0] if value.endswith("=") else float(value)


def _ome(group: zarr.Group) -> Mapping[str, Any]:
    """From version 0.5, the metadata has a key of its own."""
    attributes: dict[str, Any] = group.attrs.asdict()
    return dict(attributes.get("ome", attributes))


def _decode_multiscale(group: zarr.Group, request: Request) -> Raster:
    if not (ome := _ome(group)).get("multiscales"):
        raise InputError("this Zarr group is no OME-Zarr image: pass one of its arrays")
    multiscale = ome["multiscales"][0]
    if "coordinateSystems" in multiscale:
        raise InputError(f"OME-Zarr is read up to version 0.5, but this is {ome.get('version')}")
    finest = multiscale["datasets"][0]
    stored = _stored(group[finest["path"]])
    axes = _axes(multiscale)
    if len(axes) != len(stored.shape):
        raise ValueError(f"it names {len(axes)} axes, but its array has {len(stored.shape)}")
    part = request.find(stored, _letters(axes))

    scale, shift = np.ones(len(axes)), np.zeros(len(axes))
    for holder in (finest, multiscale):
        for step in holder.get("coordinateTransformations") or ():
            scale = scale * step.get("scale", 1)
            shift = shift * step.get("scale", 1) + step.get("translation", 0)
    sizes, units = part.in_space(scale.tolist()), [axis.get("unit") for axis in part.in_space(axes)]
    spacing, unit = in_one_unit(sizes, units)
    if not any(units) and min(sizes) > 0 and set(sizes) != {1}:
        spacing = sizes  # Viewers scale the image by them, so its labels need them too.
    pairs = zip(part.in_space(shift.tolist()), sizes, strict=True)
    offset = tuple(length / size if size else 0.0 for length, size in pairs)
    raster = _named(request.fetch(part), (ome.get("omero") or {}).get("channels") or ())
    return replace(raster, spacing=spacing, unit=unit, offset=offset if any(offset) else None)


def _axes(multiscale: Mapping[str, Any]) -> list[Mapping[str, str]]:
    """Before version 0.4 axes were bare names, and before 0.3 always these five."""
    return [{"name": a} if isinstance(a, str) else a for a in multiscale.get("axes", "tczyx")]


def _letters(axes: Sequence[Mapping[str, str]]) -> str:
    """An axis goes by its type. Those of space go by name or, failing that, by their order."""
    letters = [
        axis_letter(axis.get("type"), axis_letter(axis["name"], _OTHER_AXIS)) for axis in axes
    ]
    spatial = [at for at, axis in enumerate(axes) if axis.get("type") == "space"]
    if any(letters[at] not in "ZYX" for at in spatial):
        for at, letter in zip(reversed(spatial), "XYZ", strict=False):
            letters[at] = letter
    return "".join(letters)


def _named(samples: Array, channels: Sequence[Mapping[str, Any]]) -> Raster:
    """Zarr has no colour model, so three channels of 8 bits with no real names are RGB."""
    names = tuple(str(channel.get("label") or "") for channel in channels)
    names = names if len(names) == samples.shape[-1] else ()
    is_rgb = samples.shape[-1] == 3 and samples.dtype == np.uint8
    if is_rgb and all(map(_PLACEHOLDER.fullmatch, names)):
        return Raster(samples, "rgb")
    return Raster(samples, "bands", names=names)


def _stored(array: Any) -> Stored:
    check_is_image(array)
    if math.prod(array.chunks) < _SMALL_CHUNK and array.nchunks > _MOST_SMALL_CHUNKS:
        raise InputError(
            f"its {array.nchunks:,} chunks of {array.chunks} are too small to read: "
            f"save it in chunks of at least {_SMALL_CHUNK:,} values"
        )
    if not (folder := folder_of(array)):
        return cast(Stored, array)
    if not array.store.root.is_absolute():  # A worker may be in another folder.
        array = zarr.open_array(LocalStore(folder, read_only=True), mode="r")
    return Folder(folder, array, array.shape, array.dtype, array.chunks)
