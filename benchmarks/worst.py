"""A contact sheet of results, each beside its truth."""

from collections.abc import Sequence

import numpy as np
import PIL.Image
from PIL import ImageDraw, ImageFont, ImageOps
from skimage.segmentation import find_boundaries

from benchmarks.labelled import Sample
from gcut.render.display import display
from gcut.render.slices import nearest
from gcut.types.arrays import Array, UInt8

_SIDE, _CAPTION, _GAP = 480, 22, 8
_PAIRS_ACROSS = 2
_TINT = 0.3  # Of a label's colour, which tells an object from a hole in the background


def draw_worst(results: Sequence[tuple[Sample, Array, str]]) -> PIL.Image.Image:
    """Each sample with the given labels and caption, and then with its truth."""
    across, down = _SIDE + _GAP, _SIDE + _CAPTION + _GAP
    n_columns = 2 * min(len(results), _PAIRS_ACROSS)
    size = n_columns * across, -(-2 * len(results) // n_columns) * down
    sheet = PIL.Image.new("RGB", size, "white")
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(15)
    for number, (sample, labels, caption) in enumerate(results):
        image = sample.image()
        shown = len(labels) // 2 if image.is_volume else slice(None)
        picture = ImageOps.contain(PIL.Image.fromarray(display(image)[shown]), (_SIDE, _SIDE))
        for side, (own, text) in enumerate([(labels, caption), (sample.truth(), "truth")]):
            row, column = divmod(2 * number + side, n_columns)
            pen.text((column * across, row * down + 2), text, "black", font)
            drawn = _painted(np.array(picture), own[shown], is_tinted=labels.min() == 0)
            sheet.paste(PIL.Image.fromarray(drawn), (column * across, row * down + _CAPTION))
    return sheet


def _painted(picture: UInt8, labels: Array, is_tinted: bool) -> UInt8:
    labels = nearest(labels, *picture.shape[:2])
    colours = np.random.default_rng(0).integers(64, 256, (int(labels.max()) + 1, 3))[labels]
    tint = _TINT * is_tinted * (labels > 0)[..., None]
    picture = (picture * (1 - tint) + colours * tint).astype(np.uint8)
    picture[find_boundaries(labels, mode="inner")] = 255, 232, 48
    return picture
