"""A volume as a sheet of slices: a row of them across each axis, in true proportion."""

from collections.abc import Callable

import numpy as np
import PIL.Image
from PIL import ImageDraw, ImageFont

from gcut.types.arrays import Array, Int32, UInt8
from gcut.types.image import Image

_AXIS_NAMES = ("plane", "row", "column")
_PER_AXIS = 5
_LEAST_SIDE, _MOST_SIDE = 256, 512  # The volume's longest side on the sheet
_GAP, _CAPTION, _LEAST_COLUMN = 12, 22, 100
_PAPER, _INK = (250, 250, 248), (60, 60, 68)


def draw_slices(
    labels: Int32, picture: UInt8, image: Image, draw: Callable[[Int32, Image], UInt8]
) -> UInt8:
    """Lay out what `draw` makes of each slice of `labels` and of the volume's RGB `picture`."""
    extents = np.multiply(image.shape, image.spacing or 1)
    zoom = np.clip(max(image.shape), _LEAST_SIDE, _MOST_SIDE) / extents.max()
    sides = [max(round(extent * zoom), 1) for extent in extents]

    def panel(axis: int, index: int) -> UInt8:
        def cut(volume: Array) -> Array:
            plane = np.moveaxis(volume, axis, 0)[index]
            return nearest(plane, *sides[:axis], *sides[axis + 1 :])

        valid = None if image.valid is None else cut(image.valid)
        return draw(cut(labels), Image(cut(picture), valid, is_rgb=True))

    return _lay_out(
        [
            {
                f"{name} {index}": panel(axis, index)
                for index in _telling_slices(labels, image, axis)
            }
            for axis, name in enumerate(_AXIS_NAMES)
        ]
    )


def nearest(picture: Array, height: int, width: int) -> Array:
    """The pixel at the centre of each cell of another grid."""
    rows, columns = (
        (2 * np.arange(new) + 1) * old // (2 * new)
        for new, old in zip((height, width), picture.shape, strict=False)
    )
    return np.asarray(picture[np.ix_(rows, columns)])


def _telling_slices(labels: Int32, image: Image, axis: int) -> list[int]:
    """The middle slice of each stretch of the axis or, if that has little boundary, its busiest.

    So a small object is not missed.
    """
    valid = np.broadcast_to(True if image.valid is None else image.valid, labels.shape)
    planes = zip(np.moveaxis(labels, axis, 0), np.moveaxis(valid, axis, 0), strict=True)
    lengths = np.array([np.count_nonzero((a[1:] != a[:-1]) & v[1:] & v[:-1]) for a, v in planes])
    chosen = []
    for stretch in np.array_split(np.arange(len(lengths)), min(_PER_AXIS, len(lengths))):
        middle, busiest = stretch[len(stretch) // 2], stretch[lengths[stretch].argmax()]
        chosen.append(int(middle if 2 * lengths[middle] >= lengths[busiest] else busiest))
    return chosen


def _lay_out(rows: list[dict[str, UInt8]]) -> UInt8:
    """Rows of pictures, each under its caption."""
    sizes = np.array([next(iter(row.values())).shape[:2] for row in rows])
    tops = np.cumsum([_GAP, *sizes[:, 0] + _CAPTION + _GAP]).tolist()
    across = max(int(sizes[:, 1].max()), _LEAST_COLUMN) + _GAP
    sheet = PIL.Image.new("RGB", (_GAP + across * max(map(len, rows)), tops[-1]), _PAPER)
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(15)
    for top, row in zip(tops, rows, strict=False):
        for place, (caption, picture) in enumerate(row.items()):
            pen.text((_GAP + place * across, top), caption, _INK, font)
            sheet.paste(PIL.Image.fromarray(picture), (_GAP + place * across, top + _CAPTION))
    return np.array(sheet)
