"""Overlays and cut-outs as PNG."""

import re
import stat
from pathlib import Path
from zipfile import ZipFile, ZipInfo

import imagecodecs

from gcut.segmentation import Segmentation
from gcut.types.arrays import Array


def write_overlay(result: Segmentation, path: Path) -> None:
    path.write_bytes(png_bytes(result.overlay()))


def write_mean_colours(result: Segmentation, path: Path) -> None:
    path.write_bytes(png_bytes(result.overlay("mean")))


def write_cutouts(result: Segmentation, path: Path) -> None:
    """Members bear the image's name, so that many archives unpack into one folder."""
    stem = re.sub(r"[^\w-]", "_", Path(result.image.name or "region").stem)
    digits = len(str(result.n_regions))
    with ZipFile(path, "x") as archive:
        for label, piece in enumerate(result.cutouts(), 1):
            member = ZipInfo(f"{stem}-{label:0{digits}}.png")  # With no date, so that runs agree
            member.external_attr = (stat.S_IFREG | 0o644) << 16
            archive.writestr(member, png_bytes(piece))


def png_bytes(picture: Array) -> bytes:
    """One filter and run lengths: as small as zlib's quickest level, in half the time."""
    strategy, row_filter = imagecodecs.PNG.STRATEGY.RLE, imagecodecs.PNG.FILTER.UP
    return bytes(imagecodecs.png_encode(picture, 1, strategy=strategy, filter=row_filter))
