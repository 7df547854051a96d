"""A frame in which each object has its number, and the colour that goes with that number."""

from collections.abc import Iterator

import numpy as np
import PIL.Image
from PIL import ImageDraw, ImageFont
from scipy import ndimage
from skimage.color import hsv2rgb

from gcut.graph.offsets import beside_another
from gcut.render.display import display
from gcut.render.slices import nearest
from gcut.types.arrays import Array, Int32
from gcut.types.image import Image
from gcut.types.runs import renumbered

_LEAST_SIDE, _MOST_SIDE = 384, 960  # Of the picture's longer side
_HUE_STEP = 0.618034  # By the golden ratio, near numbers get far hues.
_TINT = 0.25
_LEAST_NUMBERED = 120  # A number would hide an object of fewer pixels in the picture.


def draw_tracks(labels: Int32, image: Image, caption: str) -> PIL.Image.Image:
    """A volume is seen from above: its brightest voxels, and its nearest objects."""
    colours = display(image)
    if image.is_volume:
        nearest_planes = (labels > 0).argmax(axis=0, keepdims=True)
        colours, labels = colours.max(axis=0), np.take_along_axis(labels, nearest_planes, 0)[0]
    zoom = np.clip(max(labels.shape), _LEAST_SIDE, _MOST_SIDE) / max(labels.shape)
    height, width = (max(round(side * zoom), 1) for side in labels.shape)
    colours = np.asarray(PIL.Image.fromarray(colours).resize((width, height)))
    numbers, labels = renumbered(nearest(labels, height, width))

    hues = numbers * _HUE_STEP % 1
    palette = 255 * hsv2rgb(np.stack([hues, np.full_like(hues, 0.8), np.ones_like(hues)], axis=1))
    opacity = np.where(beside_another(labels), 255, round(255 * _TINT)) * (numbers > 0)[labels]
    paint = PIL.Image.fromarray(palette.astype(np.uint8)[labels])
    mask = PIL.Image.fromarray(opacity.astype(np.uint8))
    picture = PIL.Image.composite(paint, PIL.Image.fromarray(colours), mask)

    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(11)
    for number, place in _captions(numbers, labels):
        pen.text(place, str(number), "white", font, "mm", stroke_width=1, stroke_fill="black")
    pen.text((4, 2), caption, "white", font, stroke_width=1, stroke_fill="black")
    return picture


def _captions(numbers: Array, labels: Int32) -> Iterator[tuple[int, tuple[int, int]]]:
    """The x and y of each object's pixel that is nearest to its centroid."""
    for number, box in zip(numbers, ndimage.find_objects(labels + 1), strict=True):
        places = np.argwhere(labels[box] == numbers.searchsorted(number))
        if number and len(places) >= _LEAST_NUMBERED:
            row, column = places[np.abs(places - places.mean(axis=0)).sum(axis=1).argmin()]
            yield number, (box[1].start + column, box[0].start + row)
