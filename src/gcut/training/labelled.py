"""A labelled image, seen just as the default method sees it."""

from typing import NamedTuple, Self

import numpy as np

from gcut.methods.default.backend import backend_of
from gcut.methods.default.oversegmentation import oversegment
from gcut.preprocess.normalise import Survey
from gcut.preprocess.pyramid_level import filled
from gcut.preprocess.standardise import Sample, Standardiser
from gcut.preprocess.value_range import value_range
from gcut.tiling.tiler import Tiler
from gcut.training.examples import UNLABELLED, Example
from gcut.training.merge_rule import Case
from gcut.types.arrays import Array, Int32
from gcut.types.image import Image
from gcut.types.model import Kind, Model

_MOST_PLANES = 32  # Across each axis of a volume


class LabelledImage(NamedTuple):
    """In `labels`, 0 is background and -1 is not labelled."""

    image: Image
    labels: Int32
    sample: Sample
    standardiser: Standardiser

    @classmethod
    def of(cls, image: Image, labels: Array) -> Self:
        sample, ranges = Sample.of(image), [value_range([e]) for e in Survey.of(image).extremes]
        labels = np.where(True if image.valid is None else image.valid, labels, UNLABELLED)
        standardiser = Standardiser.of(sample, image.is_rgb, ranges)
        return cls(image, labels.astype(np.int32), sample, standardiser)

    def examples(self, kind: Kind) -> list[Example]:
        """The picture, or a volume's labelled slices. Side views need every plane labelled."""
        standardiser = self.standardiser.mixed_for(kind, self.sample)
        pixels = filled(standardiser.apply(self.image.pixels), self.image.valid)
        if not self.image.is_volume:
            return [Example.of(pixels, self.labels)]
        is_known, examples = self.labels != UNLABELLED, []
        shares = [np.moveaxis(is_known, axis, 0).any(axis=(1, 2)) for axis in range(3)]
        sparse = [axis for axis, is_labelled in enumerate(shares) if is_labelled.mean() < 0.5]
        for axis in sparse[:1] or range(3):
            planes = np.flatnonzero(shares[axis])
            sides = np.delete(self.image.aspect, axis)
            down, along = np.rint(sides / sides.min()).clip(max=3).astype(int)
            for plane in planes[:: -(-len(planes) // _MOST_PLANES) or 1]:
                parts = (each.take(plane, axis) for each in (pixels, self.labels))
                examples.append(Example.of(*(p.repeat(down, 0).repeat(along, 1) for p in parts)))
        return examples

    def case(self, model: Model, object_size: float | None = None, workers: int = 1) -> Case:
        """The superpixels that a model finds, from which its merge rule learns."""
        backend = backend_of(model, object_size, "auto", self.standardiser, self.sample)
        return Case.of(oversegment(self.image, backend, Tiler(workers)), [self.labels])
