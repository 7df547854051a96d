"""What the user has made of the regions layers, as labels to learn from."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from napari.layers import Labels, Layer
from skimage.measure import label

from gcut.io.limits import needs_tiles
from gcut.napari_plugin.selection import Selection, full_size
from gcut.types.arrays import Array, Bool, is_lazy
from gcut.types.errors import InputError
from gcut.types.image import Image

if TYPE_CHECKING:
    from gcut.segmentation import Segmentation

_SLIVER = 1 / 20  # Of the median object's area. Painting over an object leaves such of its rim.


class Example(NamedTuple):
    """An image and its objects, as `gcut.train` takes them."""

    name: str
    image: Image
    labels: Array


class _Shown(NamedTuple):
    """What a layer was given. The rest of its result is large, and is not held."""

    selection: Selection
    labels: Array
    foreground: Bool | None
    is_edited: bool


class Corrections:
    """Remembers what each regions layer was given, to tell what has been painted on it."""

    def __init__(self) -> None:
        self._shown: dict[Labels, _Shown] = {}  # From the oldest layer

    def note(self, layer: Labels, selection: Selection, result: "Segmentation") -> None:
        foreground = trusted_foreground(result)
        self._shown[layer] = _Shown(selection, result.labels, foreground, bool(result.edits))

    def drop(self, gone: Layer) -> None:
        """Forget a regions layer, or all those of an image."""
        for layer, shown in list(self._shown.items()):
            if gone in (layer, shown.selection.layer):
                del self._shown[layer]

    def clear(self) -> None:
        self._shown.clear()

    def examples(self) -> dict[Hashable, Callable[[], Example]]:
        """For each corrected picture or volume, what makes its example. Any thread may call it."""
        corrected = defaultdict(list)
        for layer, shown in self._shown.items():
            data, selection = full_size(layer), shown.selection
            if data.shape != selection.layer_shape:
                continue
            painted = None
            if not (is_lazy(data) or np.array_equal(data, selection.into_layer(shown.labels))):
                painted = selection.out_of_layer(data)
            if shown.is_edited or painted is not None:
                corrected[selection.layer.unique_id, str(selection.key)].append((shown, painted))
        return {part: partial(_example, layers) for part, layers in corrected.items()}


def _example(layers: Sequence[tuple[_Shown, Array | None]]) -> Example:
    """The newest layer's objects, under the painting of each layer in turn.

    A merge or a split after painting goes to a new layer, so one layer may not have them all.
    """
    newest = layers[-1][0]
    name, image = newest.selection.name, newest.selection.image()
    if needs_tiles(image.pixels.shape, image.pixels.itemsize):
        raise InputError(f"{name} is too large to learn from: correct a part of it instead")
    image = image.loaded()
    objects = _without_background(np.asarray(newest.labels), newest, image).astype(np.int64)
    for shown, painted in layers:
        if painted is not None:
            is_changed = painted != np.asarray(shown.labels)
            own = _without_background(painted, shown, image).astype(np.int64)
            is_touched = is_changed | (np.isin(own, own[is_changed]) & (own > 0))
            objects = np.where(is_touched, (own + objects.max()) * (own > 0), objects)
    pieces = label(objects, connectivity=1)
    areas = np.bincount(pieces.ravel())
    least = _SLIVER * np.median(areas[1:]) if pieces.any() else 0
    return Example(name, image, np.where((areas < least)[pieces] & (pieces > 0), -1, pieces))


def _without_background(labels: Array, shown: _Shown, image: Image) -> Array:
    """0 for the labels that were the layer's background, wherever they now are."""
    foreground = None if shown.foreground is None else np.asarray(shown.foreground)
    background = background_labels(np.asarray(shown.labels), image, foreground)
    return np.where(np.isin(labels, background), 0, labels)


def trusted_foreground(result: "Segmentation") -> Bool | None:
    """The model's, unless there are scribbles, which may mark an object that it missed."""
    return None if result.steering.marks else result.foreground


def background_labels(labels: Array, image: Image, foreground: Bool | None) -> Array:
    from gcut.measure.table import Measurer

    measurer = Measurer(labels, int(labels.max()), image, image.valid, foreground)
    return np.flatnonzero(measurer.is_background()) + 1
