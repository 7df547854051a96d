"""Images and their labels, in the forms that users have them."""

from os import PathLike
from typing import Any

import numpy as np

from gcut.graph.labels import connected_pieces
from gcut.io.reading import as_image, read_labels
from gcut.runtime import progress
from gcut.training.examples import UNLABELLED
from gcut.training.labelled import LabelledImage
from gcut.types.arrays import Array, Int32
from gcut.types.errors import InputError
from gcut.types.image import ChannelAxis


def labelled_images(
    images: Any, labels: Any, unlabelled: int, channel_axis: ChannelAxis
) -> list[LabelledImage]:
    images, labels = (list(e) if isinstance(e, list | tuple) else [e] for e in (images, labels))
    if len(images) != len(labels):
        raise InputError(f"there are {len(images)} image(s), but labels for {len(labels)}")
    found = []
    for image, truth in zip(images, labels, strict=True):
        progress.report("reading", len(found) / len(images))
        image = as_image(image, None, channel_axis, lazy=False).loaded()
        truth = read_labels(truth) if isinstance(truth, str | PathLike) else np.asarray(truth)
        found.append(
            LabelledImage.of(
                image, _numbered(np.where(truth == unlabelled, -1, truth.astype(np.int64)))
            )
        )
    if sum(each.n_objects for each in found) < 2:
        raise InputError("the labels must hold at least two objects")
    return found


def _numbered(labels: Array) -> Int32:
    """Objects numbered from 1. Where values recur, as in a binary mask, each piece is one."""
    is_object = labels > 0
    pieces, n_pieces = connected_pieces(labels, is_object)
    numbers = pieces[is_object]
    if n_pieces < 2 * len(values := np.unique(labels[is_object])):
        numbers = values.searchsorted(labels[is_object])
    numbered = labels.clip(UNLABELLED, 0).astype(np.int32)
    numbered[is_object] = numbers + 1
    return numbered
