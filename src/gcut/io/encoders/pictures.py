"""Overlays and cut-outs as PNG."""

import re
from pathlib import Path

import imagecodecs

from gcut.io.encoders.archives import write_zip
from gcut.segmentation import Segmentation
from gcut.types.arrays import Array


def write_overlay(result: Segmentation, path: Path) -> None:
    path.write_bytes(png_bytes(result.overlay()))


def write_mean_colours(result: Segmentation, path: Path) -> None:
    path.write_bytes(png_bytes(result.overlay("mean")))


def write_subject(result: Segmentation, path: Path) -> None:
    path.write_bytes(png_bytes(result.cutout()))


def write_cutouts(result: Segmentation, path: Path) -> None:
    """Members bear the image's name, so that many archives unpack into one folder."""
    stem = re.sub(r"[^\w-]", "_", Path(result.image.name or "region").stem)
    digits = len(str(result.n_regions))
    pieces = enumerate(result.cutouts(), 1)
    write_zip(path, ((f"{stem}-{n:0{digits}}.png", png_bytes(piece)) for n, piece in pieces))


def png_bytes(picture: Array) -> bytes:
    """One filter and run lengths: as small as zlib's quickest level, in half the time."""
    strategy, row_filter = imagecodecs.PNG.STRATEGY.RLE, imagecodecs.PNG.FILTER.UP
    return bytes(imagecodecs.png_encode(picture, 1, strategy=strategy, filter=row_filter))
