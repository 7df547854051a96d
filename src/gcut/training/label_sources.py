"""Images and their labels, in the forms that users have them."""

import json
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from gcut.graph.labels import connected_pieces
from gcut.io.reading import as_image, read_labels
from gcut.io.saved import load
from gcut.io.search import is_searched
from gcut.measure.table import Measurer
from gcut.runtime import progress
from gcut.segmentation import Segmentation
from gcut.training.examples import UNLABELLED
from gcut.training.labelled import LabelledImage
from gcut.training.pairing import paired
from gcut.types.arrays import Array, Int32
from gcut.types.errors import InputError
from gcut.types.image import ChannelAxis

_OUTLINES = (".geojson", ".json")


def labelled_images(
    images: Any, labels: Any, unlabelled: int, channel_axis: ChannelAxis
) -> list[LabelledImage]:
    """From what `gcut.train` takes. The objects of each are numbered from 1."""
    pairs, found = _pairs(images, labels), list[LabelledImage]()
    for number, (image, truth) in enumerate(pairs, 1):
        progress.report("reading", len(found) / len(pairs))
        name = str(truth) if isinstance(truth, str | PathLike) else f"the labels of image {number}"
        found.append(_labelled(image, truth, name, unlabelled, channel_axis))
        if found[-1].n_bands != found[0].n_bands:
            raise InputError(
                f"{found[-1].image.name or f'image {number}'} has {found[-1].n_bands} band(s), "
                f"but the first image has {found[0].n_bands}"
            )
    if (count := sum(each.n_objects for each in found)) < 2:
        raise InputError(
            f"the labels hold {'only one object' if count else 'no objects'}: "
            "outline at least two, so that one can be left out for the score"
        )
    return found


def _pairs(images: Any, labels: Any) -> list[tuple[Any, Any]]:
    if all(isinstance(each, str | PathLike) for each in (images, labels)):
        return list(paired(Path(images), Path(labels)))
    images, labels = (e if isinstance(e, list | tuple) else [e] for e in (images, labels))
    if len(images) != len(labels):
        if len(labels) == 1 and isinstance(labels[0], str | PathLike):
            folder = Path(labels[0])
            if is_searched(folder) and all(isinstance(each, str | PathLike) for each in images):
                return [pair for each in images for pair in paired(Path(each), folder)]
        raise InputError(f"there are {len(images)} image(s), but labels for {len(labels)}")
    return list(zip(images, labels, strict=True))


def _labelled(
    source: Any, truth: Any, name: str, unlabelled: int, axis: ChannelAxis
) -> LabelledImage:
    path = Path(truth) if isinstance(truth, str | PathLike) else None
    if path and path.suffix.lower() in _OUTLINES:
        from gcut.training.outlines import read_outlines

        image = as_image(source, None, axis, lazy=False).loaded()
        labels = read_outlines(path, image)
        is_unknown = labels == min(unlabelled, 0)
        return LabelledImage.of(image, _numbered(np.where(is_unknown, UNLABELLED, labels)))
    if path:
        truth = load(path) if path.suffix == ".npz" else read_labels(path)
    labels = _whole_numbers(truth, name)
    axis = _channel_axis(source, labels.shape) if axis == "auto" else axis
    image = as_image(source, None, axis, lazy=False).loaded()
    if labels.shape != image.shape:
        raise InputError(f"{name}: the shape is {labels.shape}, but the image's is {image.shape}")
    if path and _is_partition(path, labels):
        regions = _numbered(labels).clip(0)
        is_background = Measurer(regions, int(regions.max()), image).is_background()
        labels = np.where(regions > 0, regions * ~is_background[regions - 1], UNLABELLED)
    else:
        labels = np.where(labels == unlabelled, UNLABELLED, labels)
    if labels.min() < UNLABELLED:
        raise InputError(f"{name}: no label but -1 may be negative, and {labels.min()} is")
    return LabelledImage.of(image, _numbered(labels))


def _whole_numbers(truth: Any, name: str) -> Array:
    if isinstance(truth, Segmentation):
        result = truth.loaded()
        valid = True if result.image.valid is None else result.image.valid
        return np.where(valid, result.objects().labels, UNLABELLED)
    labels = np.asarray(truth)
    with np.errstate(invalid="ignore"):
        if labels.dtype.kind not in "buif" or ((whole := labels.astype(np.int64)) != labels).any():
            raise InputError(f"{name}: labels must be whole numbers")
    return whole


def _channel_axis(source: Any, labelled: tuple[int, ...]) -> ChannelAxis:
    """The axis that an array has and its labels lack. RGBA is left to be told as in `segment`."""
    if (shape := getattr(source, "shape", ()))[:-1] == labelled:
        return "auto" if shape[2:] == (4,) and source.dtype == np.uint8 else -1
    if shape[1:] == labelled:
        return 0
    return None if len(labelled) == 3 else "auto"


def _is_partition(path: Path, labels: Array) -> bool:
    """Whether gcut wrote these with the background as a region, and 0 only where it was masked."""
    name, is_own, _ = path.name.rpartition(".labels.")
    n_masked = 0
    with suppress(OSError, ValueError, LookupError, TypeError):
        record = json.loads(path.with_name(f"{name}.json").read_bytes())
        n_masked = record["image"]["masked_pixels"]
    return bool(is_own) and labels.min() >= 0 and np.count_nonzero(labels == 0) == n_masked


def _numbered(labels: Array) -> Int32:
    """Objects numbered from 1. Where values recur, as in a binary mask, each piece is one."""
    is_object = labels > 0
    pieces, n_pieces = connected_pieces(labels, is_object)
    numbers = pieces[is_object]
    if n_pieces < 2 * len(values := np.unique(labels[is_object])):
        numbers = values.searchsorted(labels[is_object]).astype(np.int32)
    numbered: Int32 = labels.clip(UNLABELLED, 0).astype(np.int32)
    numbered[is_object] = numbers + 1
    return numbered
