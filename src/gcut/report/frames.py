"""A frame as the elements that the page unpacks when they come into view: figures and tiles."""

import zlib
from base64 import b64encode
from collections.abc import Iterator, Mapping
from itertools import product

import numpy as np
import PIL.Image

from gcut.graph.rag import counts_and_sums
from gcut.render.display import display
from gcut.report.document import data_url
from gcut.types.arrays import Array, Int32, UInt8
from gcut.types.image import Image

TILE = 1024
MOST_BANDS = 12  # More would not fit beside the pointer.
_MOST_LOSSLESS = {True: 1_000_000, False: 32_000_000}  # Pixels in colour, and of other data
_FIGURES = ("label", "pixels", "area", "volume", "background", "parent", "speed")
_PLACES = ("centroid_plane", "centroid_row", "centroid_column", "box_")


def frame_elements(
    time: int, image: Image, labels: Int32, table: Mapping[str, Array], n_frames: int = 1
) -> Iterator[str]:
    """The figures of each row of the table, and every slice of the frame across each axis."""
    picture = display(image)
    figures = {name: table[name] for name in table if name in _FIGURES or name.startswith(_PLACES)}
    for band, name in enumerate(image.band_names[:MOST_BANDS]):
        figures |= {f"{kind}{band}": table[f"{kind}_{name}"] for kind in ("mean", "std")}
    sums = counts_and_sums(labels, int(labels.max()) + 1, picture)[table["label"]]
    figures |= zip(("red", "green", "blue"), np.rint(sums[:, 1:] / sums[:, :1]).T, strict=True)
    yield _element(f"{time}", " ".join([packed(np.array([*figures.values()]), "<f8"), *figures]))

    is_lossless = n_frames * labels.size <= _MOST_LOSSLESS[image.is_rgb]
    if not image.is_volume:
        picture, labels = picture[None], labels[None]
    for axis in range(3 if image.is_volume else 1):
        slices = zip(np.moveaxis(picture, axis, 0), np.moveaxis(labels, axis, 0), strict=True)
        for index, (colours, numbers) in enumerate(slices):
            yield from _pyramid(f"{time}/{axis}/{index}", colours, numbers, is_lossless)


def packed(numbers: Array, kind: str) -> str:
    # Not a PNG: browsers that resist fingerprinting alter the pixels read from a canvas.
    return b64encode(zlib.compress(numbers.astype(kind).tobytes())).decode()


def _pyramid(key: str, colours: UInt8, labels: Int32, is_lossless: bool) -> Iterator[str]:
    """Tiles at full size, and at each half of that until two tiles span the slice."""
    picture, level = PIL.Image.fromarray(colours), 0
    while True:
        for top, left in product(*(range(0, side, TILE) for side in labels.shape)):
            part = labels[top : top + TILE, left : left + TILE]
            box = left, top, left + part.shape[1], top + part.shape[0]
            quality = 0 if is_lossless else 90  # Where nothing is lost, this is the effort.
            url = data_url(
                picture.crop(box), "webp", lossless=is_lossless, quality=quality, method=1
            )
            changes = packed(np.diff(part, axis=0, prepend=0), "<i4")
            yield _element(f"{key}/{level}/{top}/{left}", f"{changes} {url}")
        if max(labels.shape) <= 2 * TILE:
            return
        picture, labels, level = picture.reduce(2), labels[::2, ::2], level + 1
        is_lossless = False


def _element(key: str, text: str) -> str:
    return f'<script type="text/plain" id="{key}">{text}</script>\n'
