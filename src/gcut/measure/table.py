"""The table of regions."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from gcut.measure.background import beside_the_mask, reaches_the_frame, surrounds_the_others
from gcut.measure.convexity import convex_pixels
from gcut.measure.intensity import Intensities, image_intensities, medians
from gcut.measure.shape import shape_columns
from gcut.measure.tally import Tally, tally_image
from gcut.types.arrays import Array, Bool, Int32
from gcut.types.image import Image


@dataclass(frozen=True, eq=False)
class Measurer:
    """Measures the regions of an image. Each pass over its pixels is made when first needed.

    Attributes
    ----------
    valid : bool array or None
        The image's mask, in the form that is quickest to read.
    """

    labels: Int32
    n_regions: int
    image: Image
    valid: Bool | None = None
    foreground: Bool | None = None

    @cached_property
    def tally(self) -> Tally:
        return tally_image(self.labels, self.n_regions)

    def intensities(self, pixels: Array, valid: Bool | None = None) -> Intensities:
        return image_intensities(self.labels, self.n_regions, pixels, valid)

    def is_background(self) -> Bool:
        if self.foreground is None:
            return surrounds_the_others(self.tally, self._own_intensities)
        return self._shares(self.foreground) < 0.5

    def is_on_edge(self) -> Bool:
        is_cut = reaches_the_frame(self.tally, self.image.shape)
        if self.valid is not None:
            is_cut |= self._shares(beside_the_mask(self.valid)) > 0
        return is_cut

    def table(self, measured: Image | None, extra: Collection[str]) -> dict[str, Array]:
        """See `Segmentation.table`. The `extra` measures need the labels in memory."""
        tally, table = self.tally, shape_columns(self.tally, self.image)
        if "solidity" in extra:
            table["solidity"] = tally.pixels / convex_pixels(self.labels, tally)
        table |= {"background": self.is_background(), "on_edge": self.is_on_edge()}

        image, valid = measured or self.image, measured.valid if measured else None
        intensities = self.intensities(image.pixels, valid) if measured else self._own_intensities
        statistics = intensities.statistics()
        if "median" in extra:
            statistics["median"] = medians(self.labels, self.n_regions, image.pixels, valid)
        for band, name in enumerate(image.band_names):
            table |= {f"{kind}_{name}": rows[:, band] for kind, rows in statistics.items()}
        table["n_neighbours"], table["neighbours"] = _neighbours(tally)
        return table

    @cached_property
    def _own_intensities(self) -> Intensities:
        return self.intensities(self.image.pixels)

    def _shares(self, marked: Bool) -> Array:
        """How much of each region is marked."""
        found = self.intensities(marked[..., None])
        return np.asarray(found.statistics()["sum"] / found.counts)[:, 0]


def _neighbours(tally: Tally) -> tuple[Array, Array]:
    """For each region, how many others it touches, and a tuple of their labels."""
    regions, others = tally.pairs.ravel(), tally.pairs[:, ::-1].ravel()
    in_order = others[np.lexsort((others, regions))].tolist()
    counts = np.bincount(regions, minlength=len(tally.labels) + 1)
    tuples = (tuple(in_order[start:stop]) for start, stop in pairwise(counts.cumsum().tolist()))
    return counts[1:], np.fromiter(tuples, object, len(tally.labels))
