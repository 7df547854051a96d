"""TIFF files: which pages make the image, and what their samples stand for."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TiffFile, TiffPage, TiffPageSeries

from gcut.io.decoders.lazy import pixel_by_pixel
from gcut.io.decoders.part import Part
from gcut.io.decoders.raster import ORIENTATION_TAG, ColourModel, Raster, is_measurement
from gcut.io.decoders.request import Request
from gcut.io.decoders.tiff_metadata import band_names, pixel_size
from gcut.io.decoders.tiff_pixels import stored_series
from gcut.io.side_files import SideFiles
from gcut.runtime.forks import process_lock
from gcut.types.arrays import Array, is_lazy
from gcut.types.errors import InputError
from gcut.types.image import RGB

_SIDE_PICTURES = ("thumbnail", "label", "macro")  # As slide scanners name them.
_JPEG = (COMPRESSION.JPEG, COMPRESSION.OJPEG, COMPRESSION.ALT_JPEG, COMPRESSION.JPEG_LOSSY)
_MODELS: dict[int, ColourModel] = {
    PHOTOMETRIC.MINISBLACK: "bands",
    PHOTOMETRIC.MASK: "bands",
    PHOTOMETRIC.RGB: "bands",  # Until it is known that there are just three.
    PHOTOMETRIC.MINISWHITE: "inverted",
    PHOTOMETRIC.PALETTE: "palette",
    PHOTOMETRIC.SEPARATED: "cmyk",
    PHOTOMETRIC.CIELAB: "lab",
    PHOTOMETRIC.YCBCR: "ycbcr",
}
_N_SAMPLES = {"palette": 1, "cmyk": 4, "lab": 3, "ycbcr": 3}
_MOST_SIZES = 512
_MAP_TAGS = (33922, 34264, 34735, 42112, 42113, 50844)


def decode_tiff(path: Path, request: Request) -> Raster:
    """Read a plane or a volume at full resolution, with all its bands."""
    with TiffFile(path) as tiff:
        images = _images(tiff)
        series = images[request.choose_series(len(images))]
        page = series.keyframe
        if page.photometric not in _MODELS:
            raise InputError("raw camera data is not read: export the photo as TIFF or JPEG")
        if is_map := _is_map(tiff, page) or SideFiles.of(path).tell_of_a_map:
            with process_lock:
                from gcut.io.decoders import maps
        names, nodata = maps.tiff_bands(path, page.index) if is_map else ((), None)
        axes, index = request.locate(_axes(tiff, series, request), series.shape)
        part = Part(stored_series(series, index, nodata or 0), axes, index)
        samples = _with_sign(request.fetch(part), tiff)
        names = band_names(tiff, series, samples.shape[-1], names)
        raster = _with_colour_model(_without_alpha(part, samples, names, page), page, "C" in axes)
        spacing, unit = pixel_size(tiff, series, part.space)
        orientation = page.tags.valueof(ORIENTATION_TAG, 1)
        raster = replace(raster, orientation=orientation, spacing=spacing, unit=unit)
        return maps.on_the_map(raster, path, request, page.index) if is_map else raster


def _is_map(tiff: TiffFile, page: TiffPage) -> bool:
    """Whether GDAL has anything to add: a place, nodata, its own metadata or a mask."""
    has_mask = any(series.keyframe.is_mask for series in tiff.series) and not page.is_mask
    return has_mask or any(code in page.tags for code in _MAP_TAGS)


def _images(tiff: TiffFile) -> list[TiffPageSeries]:
    """The series that are neither masks nor previews."""
    sizes = set()
    # tifffile compares each image with every other in its search for pyramids.
    for page in (
        () if tiff.is_shaped or tiff.is_ome or tiff.is_imagej or tiff.is_uniform else tiff.pages
    ):
        sizes.add(page.shape)
        if len(sizes) > _MOST_SIZES:
            raise InputError(f"its pages have over {_MOST_SIZES} different sizes: split the file")
    if not tiff.series:
        raise EOFError("the TIFF has no directory of images")
    is_slide = tiff.is_svs or tiff.is_ndpi or tiff.is_qpi or tiff.is_philips or tiff.is_bif
    images = [
        series
        for series in tiff.series
        if not (series.keyframe.is_reduced or series.keyframe.is_mask)
        and not (is_slide and series.name.lower() in _SIDE_PICTURES)
    ]
    return images or tiff.series


def _axes(tiff: TiffFile, series: TiffPageSeries, request: Request) -> str:
    """tifffile saves a bare volume of three or four slices as the planes of a colour."""
    is_bare = series.kind == "shaped" and not any("axes" in m for m in tiff.shaped_metadata or ())
    is_volume = request.channel_axis is None and is_bare and series.axes == "SYX"
    return "QYX" if is_volume else series.axes


def _with_sign(samples: Array, tiff: TiffFile) -> Array:
    """ImageJ saves signed values, such as a CT scan's, as unsigned ones and a calibration line."""
    line = [(tiff.imagej_metadata or {}).get(term) for term in ("cf", "c0", "c1")]
    is_signed = samples.dtype == np.uint16 and line == [0, -32768, 1]
    return (samples ^ np.uint16(32768)).view(np.int16) if is_signed else samples


def _without_alpha(part: Part, samples: Array, names: tuple[str, ...], page: TiffPage) -> Raster:
    extras = enumerate(page.extrasamples, page.samplesperpixel - len(page.extrasamples))
    band, kind = next(((band, kind) for band, kind in extras if kind), (0, None))
    if kind is None or samples.shape[-1] != page.samplesperpixel or page.samplesperpixel == 1:
        return Raster(samples, "bands", names=names)
    source = part if is_lazy(samples) else samples
    if kind == EXTRASAMPLE.UNASSALPHA and is_measurement(source, band):
        return Raster(samples, "bands", names=names)
    bits = page.bitspersample if kind == EXTRASAMPLE.ASSOCALPHA else None
    colours = pixel_by_pixel(partial(_drop_alpha, band, bits), samples)
    return Raster(colours, "bands", samples[..., band] > 0, names=names[:band] + names[band + 1 :])


def _drop_alpha(band: int, premultiplied_bits: int | None, samples: Array) -> Array:
    alpha, colours = samples[..., band], np.delete(samples, band, axis=-1)
    if premultiplied_bits:
        opaque = 1 if alpha.dtype.kind == "f" else 2**premultiplied_bits - 1
        faint = (alpha > 0) & (alpha < opaque)
        restored = colours[faint] * (opaque / alpha[faint, None])
        colours[faint] = restored if opaque == 1 else np.rint(restored).clip(0, opaque)
    return colours


def _with_colour_model(raster: Raster, page: TiffPage, has_channels: bool) -> Raster:
    count, names = raster.samples.shape[-1], raster.names
    model = _MODELS[page.photometric]
    is_decoded_to_rgb = model == "ycbcr" and page.compression in _JPEG and page.planarconfig == 1
    palette = _eight_bit(page.colormap.T) if page.colormap is not None else None
    is_display_only = _is_display_only(page, model, palette)
    if is_decoded_to_rgb or is_display_only or _N_SAMPLES.get(model, count) != count:
        model = "bands"
    if model == "bands" and count == 3 and not has_channels and not any(names):
        model = "rgb"
    elif page.photometric == PHOTOMETRIC.RGB and not has_channels:
        names = tuple(name or usual for name, usual in zip(names, RGB, strict=False)) + names[3:]
    bits, profile = page.bitspersample, page.iccprofile
    return replace(raster, model=model, names=names, palette=palette, bits=bits, profile=profile)


def _is_display_only(page: TiffPage, model: ColourModel, palette: Array | None) -> bool:
    """Microscopes save their display's look-up table. Under it, the stored values are the data."""
    if palette is None:
        return page.is_imagej and model == "inverted"
    steps = np.abs(np.diff(palette.astype(int), axis=0))
    if page.is_imagej or page.is_ome:
        return model == "inverted" or bool(steps.mean() < 8)
    # A map's palette of classes may have 16 bits too, but it is no ramp.
    return page.bitspersample > 8 and bool(steps.max() < 8)


def _eight_bit(palette: Array) -> Array:
    """A palette should have 16 bits, but some writers fill only 8."""
    return (palette >> 8 if palette.max() > 255 else palette).astype(np.uint8)
