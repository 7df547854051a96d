"""Maps, through GDAL: the pixels of its own formats, and what it knows of any other file."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from rasterio.enums import MaskFlags
from rasterio.io import DatasetReader
from rasterio.windows import Window

from gcut.io.decoders.part import Index, Part, axis_letter
from gcut.io.decoders.raster import Raster, is_measurement
from gcut.io.decoders.request import Request
from gcut.io.failures import blaming, text_path, unwarned
from gcut.io.georeferences import code_and_text, georeference_of, map_spacing
from gcut.io.products import product_calibration
from gcut.io.side_files import SideFiles, files_read_with, start_of
from gcut.types.arrays import Array, is_lazy
from gcut.types.errors import InputError
from gcut.types.image import RGB, Georeference

# Should a file name an address in a way that `files_read_with` does not know, nothing is fetched.
_OFFLINE = {"CPL_VSIL_CURL_ALLOWED_FILENAME": "none", "GDAL_VRT_ENABLE_PYTHON": "NO"}
_OFFLINE |= dict.fromkeys(("GDAL_HTTP_PROXY", "GDAL_HTTPS_PROXY"), "offline://")  # curl rejects it.
_PICTURE_DRIVERS = ("GTiff", "JPEG", "PNG", "BMP", "GIF", "WEBP", "PNM")
_PLACEHOLDER = re.compile(r"(Band|Layer)[ _]\d+")


@dataclass(frozen=True)
class Source:
    """A dataset, by GDAL's name for it and the drivers that may open it."""

    name: str
    drivers: tuple[str, ...]

    @contextmanager
    def open(self) -> Iterator[Any]:
        with rasterio.Env(**_OFFLINE):
            with unwarned():  # Of a file that has no place
                dataset = DatasetReader(self.name, driver=list(self.drivers))
            with dataset:
                yield dataset


@dataclass(frozen=True)
class Bands:
    """A dataset's bands, or their masks, as an array whose last two axes are rows and columns."""

    source: Source
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    chunks: tuple[int, ...]
    is_mask: bool = False

    def __getitem__(self, index: Index, /) -> Array:
        numbers = np.arange(math.prod(self.shape[:-2])).reshape(self.shape[:-2])[index[:-2]]
        spans: Any = [range(size)[at] for size, at in zip(self.shape[-2:], index[-2:], strict=True)]
        window = Window.from_slices(*((span.start, span.stop) for span in spans))
        samples = np.empty((*map(len, spans), numbers.size), self.dtype)
        bands = np.moveaxis(samples, -1, 0)  # GDAL interleaves them as it reads.
        with self.source.open() as dataset:
            read = dataset.read_masks if self.is_mask else dataset.read
            step = len(bands) if len(set(dataset.dtypes)) == 1 else 1  # One type at a time
            for at in range(0, len(bands), step):
                chosen = (numbers.ravel()[at : at + step] + 1).tolist()
                read(chosen, out=bands[at : at + step], window=window)
        return bands.reshape(*numbers.shape, *bands.shape[1:])


def decode_map(path: Path, request: Request, driver: str) -> Raster:
    """Read JPEG 2000, VRT, ENVI, Erdas Imagine or NetCDF, whose variables are its series."""
    source = _source_of(path, driver)
    with source.open() as dataset:
        variables = [name for key, name in dataset.tags(ns="SUBDATASETS").items() if "NAME" in key]
    number = request.choose_series(len(variables) or 1)
    source = replace(source, name=variables[number]) if variables else source
    with source.open() as dataset:
        part = request.find(_bands(source, dataset), _outer_axes(dataset)[0] + "YX")
        _check_length(path, dataset, part)
        samples = request.fetch(part)
        raster = _coloured(Raster(samples, "bands", names=_names(dataset)), dataset, part)
        return _described(raster, path, source, dataset, request)


def tiff_bands(path: Path, page: int) -> tuple[tuple[str, ...], float | None]:
    """The bands' names and their nodata value, which are needed before the pixels."""
    with _source_of(path, "GTiff", page=page).open() as dataset:
        return _names(dataset), dataset.nodata


def on_the_map(raster: Raster, path: Path, request: Request, page: int | None = None) -> Raster:
    """Add what GDAL knows of a picture, or of the page of a TIFF that has its tags."""
    sides = SideFiles.of(path)
    if page is None and not (sides.metadata or sides.mask):
        return _placed(raster, None, sides)
    source = _source_of(path, *_PICTURE_DRIVERS, page=page or 0)
    with source.open() as dataset:
        return _described(raster, path, source, dataset, request)


def _source_of(path: Path, *drivers: str, page: int = 0) -> Source:
    files_read_with(path)
    if (mask := SideFiles.of(path).mask) and not start_of(mask).startswith((b"II", b"MM")):
        raise InputError(f"{mask.name}: a mask beside an image must be a TIFF")
    return Source(f"GTIFF_DIR:{page + 1}:" * bool(page) + text_path(path), drivers)


def _bands(source: Source, dataset: Any) -> Bands:
    sizes = _outer_axes(dataset)[1]
    dtype = np.result_type(*(name.replace("_int16", "64") for name in dataset.dtypes))
    return Bands(source, (*sizes, *dataset.shape), dtype, (*sizes, *dataset.block_shapes[0]))


def _outer_axes(dataset: Any) -> tuple[str, list[int]]:
    """GDAL lays all of NetCDF's other dimensions, such as time, out as bands."""
    tags = dataset.tags()
    names = re.findall("[^{,}]+", tags.get("NETCDF_DIM_EXTRA", ""))
    if dataset.driver != "netCDF" or not names:
        return "C", [dataset.count]
    sizes = [int(re.findall(r"\d+", tags[f"NETCDF_DIM_{name}_DEF"])[0]) for name in names]
    return "".join(map(axis_letter, names)).replace("Z", "Q"), sizes


def _check_length(path: Path, dataset: Any, part: Part) -> None:
    """GDAL fills what these uncompressed formats lack with zeros."""
    header = dataset.tags(ns="ENVI")
    is_plain = start_of(path).startswith(b"CDF") or (header and "file_compression" not in header)
    needed = (
        int(header.get("header_offset", 0)) + math.prod(part.stored.shape) * part.dtype.itemsize
    )
    if is_plain and path.stat().st_size < needed:
        raise EOFError("the file ends before its pixels do")


def _names(dataset: Any) -> tuple[str, ...]:
    """Each band's description or, failing that, its colour."""
    return tuple(
        name if name and not _PLACEHOLDER.fullmatch(name) else kind.name * (kind.name in RGB)
        for name, kind in zip(dataset.descriptions, dataset.colorinterp, strict=True)
    )


def _coloured(raster: Raster, dataset: Any, part: Part) -> Raster:
    samples, kinds = raster.samples, [kind.name for kind in dataset.colorinterp]
    if samples.shape[-1] != dataset.count:
        return replace(raster, names=())
    if kinds == ["palette"]:
        return replace(raster, model="palette", palette=_palette(dataset))
    if kinds[1:][-1:] == ["alpha"] and not is_measurement(
        part if is_lazy(samples) else samples, -1
    ):
        raster = Raster(samples[..., :-1], "bands", samples[..., -1] > 0, names=raster.names[:-1])
    return replace(raster, model="rgb") if raster.names == ("",) * 3 else raster


def _palette(dataset: Any) -> Array:
    return np.array(list(dataset.colormap(1).values()), np.uint8)[:, :3]


def _described(
    raster: Raster,
    path: Path,
    source: Source,
    dataset: Any,
    request: Request,
) -> Raster:
    shares_nodata = len(set(map(str, dataset.nodatavals))) == 1
    sides, shape = SideFiles.of(path), raster.samples.shape[:-1]
    request = Request(request.name, max_pixels=request.max_pixels, lazy=is_lazy(raster.samples))
    is_one_mask = dataset.mask_flag_enums[0] == [MaskFlags.per_dataset]
    if sides.mask:
        with blaming(sides.mask.name):
            used = decode_map(sides.mask, request, "GTiff").samples.all(axis=-1)
            if used.shape != shape[-2:]:
                raise InputError("this mask has another size than the image")
        raster = raster.masked(np.broadcast_to(used, shape))
    elif is_one_mask or not shares_nodata:
        size = (1 if is_one_mask else dataset.count, *dataset.shape)
        masks = Bands(source, size, np.dtype(np.uint8), (1, *dataset.block_shapes[0]), True)
        used = request.fetch(Part(masks, "CYX", np.s_[:, :, :])).all(axis=-1)
        raster = raster.masked(np.broadcast_to(used, shape))
    # Of a stack, every band has the first's. An alpha band comes last.
    lines = np.resize(np.c_[dataset.scales, dataset.offsets], (raster.samples.shape[-1], 2))
    raster = replace(
        raster,
        nodata=dataset.nodata if shares_nodata else None,
        calibration=tuple(map(tuple, lines.tolist())),
    )
    if sides.product and raster.samples.dtype == np.uint16 and raster.calibration == ((1, 0),):
        with blaming(sides.product.name):
            line = product_calibration(path, sides.product)
        raster = replace(raster, nodata=0, calibration=(line,))
    return _placed(raster, georeference_of(dataset), sides)


def _placed(raster: Raster, place: Georeference | None, sides: SideFiles) -> Raster:
    """GDAL reads a world file for only some formats, and ESRI's coordinate system for fewer."""
    if sides.world and not place:
        with blaming(sides.world.name):
            place = Georeference(_world_transform(sides.world))
    if not place or raster.samples.ndim > 3:
        return raster
    text = sides.system.read_text("utf-8-sig", errors="replace").strip() if sides.system else ""
    if sides.system and not place.crs and text.endswith("]"):  # Older ones list keywords.
        with blaming(sides.system.name), rasterio.Env():
            epsg, crs = code_and_text(rasterio.CRS.from_wkt(text))
            place = place._replace(epsg=epsg, crs=crs)
    spacing, unit = map_spacing(place, raster.samples.shape)
    # Map software ignores the orientation tag.
    return replace(raster, georeference=place, spacing=spacing, unit=unit, orientation=1)


def _world_transform(path: Path) -> tuple[float, ...]:
    """A world file places the centre of the first pixel. Some have decimal commas."""
    numbers = [float(word) for word in path.read_text("utf-8-sig").replace(",", ".").split()[:6]]
    if len(numbers) < 6 or not all(map(math.isfinite, numbers)):
        raise InputError("a place on the map needs six numbers")
    a, d, b, e, x, y = numbers
    return a, b, x - (a + b) / 2, d, e, y - (d + e) / 2
