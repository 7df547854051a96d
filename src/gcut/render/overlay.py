"""Regions drawn over their image, and cut out of it. A volume is drawn as slices."""

import math
from collections.abc import Iterator

import numpy as np

from gcut.graph.rag import counts_and_sums
from gcut.render.display import chequer, display
from gcut.render.slices import draw_slices
from gcut.types.arrays import Bool, Int32, Int64, UInt8
from gcut.types.image import Image
from gcut.types.strips import row_strips

_LINE_COLOUR = (255, 232, 48)
_PIXEL = np.dtype("V3")  # As one item, it is moved several times as fast.
_SCREEN = 640  # Lines are about one pixel wide when the longer side is shown at this size.
_REGION_PER_LINE = 24  # Among small regions, they are thinner.


def draw_outlines(labels: Int32, n_regions: int, image: Image) -> UInt8:
    """The image with a line along each boundary, shaded on both sides to show on any colour."""
    picture = display(image)
    if image.is_volume:
        per_slice = round(n_regions ** (2 / 3))
        return draw_slices(
            labels, picture, image, lambda cut, plane: draw_outlines(cut, per_slice, plane)
        )
    usual_side = math.sqrt(labels.size / max(n_regions, 1))
    thickness = max(round(min(max(labels.shape) / _SCREEN, usual_side / _REGION_PER_LINE)), 1)
    line = thin_lines(labels)
    _thicken(line, thickness // 2, (thickness - 1) // 2)
    shade = line.copy()
    _thicken(shade, (thickness + 1) // 2, (thickness + 1) // 2)
    for rows in row_strips(*labels.shape):
        colours, shaded = picture[rows].reshape(-1, 3), np.flatnonzero(shade[rows] & ~line[rows])
        whole, beneath = colours.view(_PIXEL), colours.take(shaded, axis=0)
        whole.put(shaded, (beneath - beneath // 3).view(_PIXEL))
        whole.put(np.flatnonzero(line[rows]), np.array(_LINE_COLOUR, np.uint8).view(_PIXEL))
    return picture


def thin_lines(labels: Int32) -> Bool:
    """The pixels just below or to the right of a boundary."""
    line = np.zeros(labels.shape, np.bool_)
    line[1:] = labels[1:] != labels[:-1]
    line[:, 1:] |= labels[:, 1:] != labels[:, :-1]
    return line


def draw_mean_colours(labels: Int32, n_regions: int, image: Image) -> UInt8:
    """Each region filled with its mean colour."""
    picture = display(image)
    sums = counts_and_sums(labels, n_regions + 1, picture)
    means = np.rint(sums[:, 1:] / np.maximum(sums[:, :1], 1)).astype(np.uint8)

    def fill(labels: Int32, plane: Image) -> UInt8:
        for rows in row_strips(*labels.shape):
            plane.pixels[rows] = means.take(labels[rows], axis=0)
        chequer(plane.pixels, plane)
        return plane.pixels

    if image.is_volume:
        return draw_slices(labels, picture, image, fill)
    return fill(labels, Image(picture, image.valid))


def cut_out(labels: Int32, boxes: Int64, image: Image) -> Iterator[UInt8]:
    """Each region's box as RGBA, with nothing but zeros outside the region."""
    is_plain = image.pixels.dtype == np.uint8 and (image.is_rgb or image.pixels.shape[-1] == 1)
    picture = image.pixels if is_plain else display(image)
    for label, ends in enumerate(boxes.tolist(), 1):
        box = tuple(map(slice, ends[: labels.ndim], ends[labels.ndim :]))
        inside = labels[box][..., None] == label
        piece = np.zeros((*inside.shape[:-1], 4), np.uint8)
        np.copyto(piece[..., :3], picture[box], where=inside)
        np.copyto(piece[..., 3:], 255, where=inside)
        yield piece


def _thicken(marks: Bool, back: int, forward: int) -> None:
    """Spread marks up and left by `back` pixels, and down and right by `forward`."""
    for view in (marks, marks.T):
        for _ in range(back):
            view[:-1] |= view[1:].copy(order="K")
        for _ in range(forward):
            view[1:] |= view[:-1].copy(order="K")
