"""Photos and web pictures: Pillow reads the header, and the pixels unless it would lose some."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import imagecodecs
import numpy as np
import PIL.Image
import PIL.ImageSequence
from PIL.ImageFile import ImageFile

from gcut.io.decoders.colour_codes import avif_profile, coded_profile, png_profile
from gcut.io.decoders.raster import ORIENTATION_TAG, ColourModel, Raster, split_alpha
from gcut.io.decoders.request import Request
from gcut.io.failures import unwarned
from gcut.runtime.threads import available_cores
from gcut.types.arrays import Array
from gcut.types.extras import require_extra
from gcut.types.strips import row_strips

_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "PPM", "WEBP", "AVIF")
_JPEG_SPACES = {"RGB": "RGB", "L": "GRAYSCALE"}
_END_OF_JPEG = b"\xff\xd9"


def decode_picture(file: BinaryIO, request: Request) -> Raster:
    """Read one frame of a JPEG, PNG, BMP, GIF, PNM, WebP or AVIF file."""
    request.choose_series(1)
    with _pillow_unguarded():
        picture = PIL.Image.open(file, formats=_FORMATS)
    request.check_size(picture.height, picture.width, 1)
    is_jpeg = picture.format in ("JPEG", "MPO")  # An MPO's other frames are previews and maps.
    n_frames = 1 if is_jpeg else getattr(picture, "n_frames", 1)
    frame = request.choose_frame(n_frames)

    # Pillow takes zeros in place of a JPEG's end for pixels.
    if is_jpeg and _END_OF_JPEG not in _content(file, start=file.tell()):
        raise EOFError("the JPEG data stops before its end")
    if is_jpeg and not _could_fill(picture, _content(file)):
        raise EOFError("it has too little data for the size that it claims")
    # Pillow holds four bytes a pixel, from which an array would be a slow copy.
    if is_jpeg and (space := _JPEG_SPACES.get(picture.mode)):
        return _described(picture, imagecodecs.jpeg8_decode(_content(file), outcolorspace=space))
    if picture.format == "WEBP" and n_frames == 1:
        return _described(picture, imagecodecs.webp_decode(_content(file)))
    if picture.format == "PNG":
        return _decode_png(picture, file, frame if n_frames > 1 else None)
    if picture.format == "AVIF":
        return _decode_avif(picture, file, frame if n_frames > 1 else None)
    if picture.format == "PPM" and picture.mode in ("L", "I", "RGB"):
        return _described(picture, _pnm_samples(picture, file))
    return _frame(picture, frame)


def decode_animation(path: Path) -> Iterator[Raster]:
    """Each frame in turn. Seeking one would decode all that come before it."""
    with _pillow_unguarded():
        picture = PIL.Image.open(path, formats=_FORMATS)
    with picture:
        for frame in PIL.ImageSequence.Iterator(picture):
            # A GIF's frames come in differing modes.
            yield raster_of_picture(frame.convert("RGBA") if picture.format == "GIF" else frame)


def decode_heif(file: BinaryIO, request: Request) -> Raster:
    """Read one image of a HEIC file. The library turns it upright."""
    require_extra("heif", "reading HEIC")
    import pillow_heif

    request.choose_frame(1)
    images = pillow_heif.open_heif(file, convert_hdr_to_8bit=False)
    image = images[request.choose_series(len(images))]
    request.check_size(image.size[1], image.size[0], 1)
    info: dict[str, Any] = image.info
    profile = info.get("icc_profile")
    if not profile and (codes := info.get("nclx_profile")):
        profile = coded_profile(codes["color_primaries"], codes["transfer_characteristics"])
    return _grey_or_rgb(np.array(image), profile)


def raster_of_picture(picture: PIL.Image.Image) -> Raster:
    """The current frame of a Pillow image, in any mode."""
    picture.load()
    orientation, profile = _orientation(picture), picture.info.get("icc_profile")
    if picture.mode in ("RGBa", "La", "RGBX", "YCbCr", "HSV", "PA"):
        picture = picture.convert("LA" if picture.mode == "La" else "RGBA")
    samples = _to_array(picture)
    if picture.mode == "P":
        colours = _palette(picture)
        valid = (colours[:, 3] > 0)[samples[..., 0]] if picture.has_transparency_data else None
        raster = Raster(samples, "palette", valid, palette=colours[:, :3], profile=profile)
    elif picture.mode in ("CMYK", "LAB"):
        model: ColourModel = "cmyk" if picture.mode == "CMYK" else "lab"
        raster = Raster(samples, model, profile=profile)
    else:
        raster = _grey_or_rgb(samples, profile)
        if (clear := picture.info.get("transparency")) is not None and raster.valid is None:
            raster = replace(raster, valid=(samples != clear).any(axis=-1))
    return replace(raster, orientation=orientation)


def _could_fill(picture: ImageFile, content: bytes) -> bool:
    """libjpeg makes up what is missing. Huffman codes need at least a bit a block."""
    n_blocks = picture.width * picture.height // 64
    return 8 * len(content) >= n_blocks or bool(re.search(b"\xff[\xc9\xca]", content))


def _frame(picture: ImageFile, frame: int) -> Raster:
    if frame:
        picture.seek(frame)
    return raster_of_picture(picture)


def _decode_png(picture: ImageFile, file: BinaryIO, frame: int | None) -> Raster:
    """Pillow would cut a still's 16-bit colour to 8 bits, and accept missing rows."""
    content = _content(file)
    if profile := png_profile(content):  # It outranks an ICC profile.
        picture.info["icc_profile"] = profile
    if frame is not None:
        return _frame(picture, frame)
    samples = imagecodecs.png_decode(content)
    if picture.mode == "P":
        return raster_of_picture(picture)  # Label files need the indices.
    if b"eXIf" in content:
        picture.load()  # The chunk may follow the pixels.
    return _described(picture, samples)


def _decode_avif(picture: ImageFile, file: BinaryIO, frame: int | None) -> Raster:
    """Pillow would cut a still's 10 or 12 bits to 8."""
    content = _content(file)
    picture.info.setdefault("icc_profile", avif_profile(content))
    if frame is not None:  # Asked for one frame of several, imagecodecs corrupts its memory.
        return _frame(picture, frame)
    samples = imagecodecs.avif_decode(content, numthreads=available_cores())
    has_12_bits = content[content.index(b"av1C") + 6] & 0x20  # A flag in the codec's settings
    bits = None if samples.dtype == np.uint8 else 12 if has_12_bits else 10
    return replace(_described(picture, samples), bits=bits)


def _pnm_samples(picture: ImageFile, file: BinaryIO) -> Array:
    """The numbers after the header, which Pillow would rescale, and cut to 8 bits in colour."""
    codec, _, start, arguments = picture.tile[0]
    is_deep = picture.mode == "I" or (isinstance(arguments, tuple) and arguments[-1] > 255)
    dtype = np.dtype(np.uint16 if is_deep else np.uint8)
    shape = (picture.height, picture.width, len(picture.getbands()))
    if codec == "ppm_plain":
        return np.fromstring(_content(file, start), dtype, sep=" ").reshape(shape)
    file.seek(start)
    stored = np.fromfile(file, dtype.newbyteorder(">"), math.prod(shape))
    return stored.reshape(shape).astype(dtype, copy=False)


def _described(picture: ImageFile, samples: Array) -> Raster:
    raster = _grey_or_rgb(samples, picture.info.get("icc_profile"))
    return replace(raster, orientation=_orientation(picture))


def _grey_or_rgb(samples: Array, profile: bytes | None) -> Raster:
    samples, valid = split_alpha(samples)
    return Raster(samples, "rgb" if samples.shape[-1] == 3 else "bands", valid, profile=profile)


def _orientation(picture: PIL.Image.Image) -> int:
    try:
        with _pillow_unguarded():
            # The base class's method, because that of PNG decodes all the pixels.
            return int(PIL.Image.Image.getexif(picture).get(ORIENTATION_TAG, 1))
    except Exception:  # Viewers show a photo with broken EXIF as it is stored.
        return 1


def _palette(picture: PIL.Image.Image) -> Array:
    """The red, green, blue and alpha of all 256 indices."""
    swatches = picture.crop((0, 0, 256, 1))
    swatches.frombytes(bytes(range(256)))
    colours: Array = np.asarray(swatches.convert("RGBA"))[0]
    return colours


def _to_array(picture: PIL.Image.Image) -> Array:
    """Copy by strips: converting the whole would hold the pixels three times over."""
    width, height = picture.size
    first = np.atleast_3d(np.asarray(picture.crop((0, 0, 1, 1))))
    samples = np.empty((height, width, first.shape[-1]), first.dtype.newbyteorder("="))
    for rows in row_strips(height, width, most=1 << 17):
        strip = np.atleast_3d(np.asarray(picture.crop((0, rows.start, width, rows.stop))))
        # Pillow's true is the byte 255, which is no proper boolean.
        samples[rows] = strip.view(np.uint8) if picture.mode == "1" else strip
    return samples


def _content(file: BinaryIO, start: int = 0) -> bytes:
    file.seek(start)
    return file.read()


@contextmanager
def _pillow_unguarded() -> Iterator[None]:
    """Lift Pillow's process-wide size limit and its warnings while it reads a header."""
    with unwarned():
        limit, PIL.Image.MAX_IMAGE_PIXELS = PIL.Image.MAX_IMAGE_PIXELS, None
        try:
            yield
        finally:
            PIL.Image.MAX_IMAGE_PIXELS = limit
