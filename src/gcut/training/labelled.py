"""A labelled image, seen just as the default method sees it."""

from typing import NamedTuple, Self

import numpy as np

from gcut.methods.default.backend import backend_of
from gcut.methods.default.oversegmentation import Superpixels, oversegment
from gcut.preprocess.normalise import Survey
from gcut.preprocess.pyramid_level import filled
from gcut.preprocess.sample import Sample
from gcut.preprocess.standardise import Standardiser
from gcut.preprocess.value_range import value_range
from gcut.tiling.tiler import Tiler
from gcut.training.examples import UNLABELLED, Example
from gcut.training.merge_rule import Case
from gcut.types.arrays import Array, Int32
from gcut.types.image import Image
from gcut.types.model import Kind, Model

_MOST_PLANES = 32  # Across each axis of a volume


class LabelledImage(NamedTuple):
    """In `labels`, 0 is background and -1 is not labelled.

    A volume that is labelled on only a few planes has a `sparse_axis`, across them.
    """

    image: Image
    labels: Int32
    sample: Sample
    standardiser: Standardiser
    sparse_axis: int | None = None

    @classmethod
    def of(cls, image: Image, labels: Array) -> Self:
        sample, ranges = Sample.of(image), [value_range([e]) for e in Survey.of(image).extremes]
        labels = np.where(True if image.valid is None else image.valid, labels, UNLABELLED)
        standardiser = Standardiser.of(sample, image.is_rgb, ranges)
        axes = range(3) if image.is_volume else ()
        shares = [len(labelled_planes(labels, axis)) / labels.shape[axis] for axis in axes]
        sparse_axis = int(np.argmin(shares)) if min(shares, default=1) < 0.5 else None
        return cls(image, labels.astype(np.int32), sample, standardiser, sparse_axis)

    @property
    def areas(self) -> Array:
        """Of each object. In a volume, that of a section through it."""
        sizes = np.bincount(self.labels[self.labels > 0])
        return np.asarray(sizes[sizes > 0] ** (2 / self.labels.ndim))

    @property
    def n_objects(self) -> int:
        return len(self.areas)

    @property
    def n_bands(self) -> int:
        """Grey that is stored as RGB counts as one."""
        return 1 if Survey.of(self.image).is_grey else self.image.pixels.shape[-1]

    def examples(self, kind: Kind, rim: int = 0) -> list[Example]:
        """The picture, or a volume's labelled slices. Side views need every plane labelled.

        Unlabelled pixels within `rim` of an object are taken as background.
        """
        standardiser = self.standardiser.mixed_for(kind, self.sample)
        pixels = filled(standardiser.apply(self.image.pixels), self.image.valid)
        if not self.image.is_volume:
            return [Example.of(pixels, self.labels, rim)]
        examples = []
        for axis in range(3) if self.sparse_axis is None else [self.sparse_axis]:
            planes, sides = labelled_planes(self.labels, axis), np.delete(self.image.aspect, axis)
            down, along = np.rint(sides / sides.min()).clip(max=3).astype(int)
            for plane in planes[:: -(-len(planes) // _MOST_PLANES) or 1]:
                parts = (each.take(plane, axis) for each in (pixels, self.labels))
                seen, labels = (part.repeat(down, 0).repeat(along, 1) for part in parts)
                examples.append(Example.of(seen, labels, rim))
        return examples

    def superpixels(
        self, model: Model, object_size: float | None = None, workers: int = 1
    ) -> Superpixels:
        backend = backend_of(model, object_size, "auto", self.standardiser, self.sample)
        return oversegment(self.image, backend, Tiler(workers))

    def case(self, model: Model, object_size: float | None = None) -> Case:
        """The superpixels that a model finds, from which its merge rule learns."""
        return Case.of(self.superpixels(model, object_size), [self.labels])


def labelled_planes(labels: Array, axis: int) -> Array:
    return np.flatnonzero(np.moveaxis(labels != UNLABELLED, axis, 0).any(axis=(1, 2)))
