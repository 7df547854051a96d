"""The result of segmenting an image."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import DTypeLike

from gcut.graph.scales import boundary_strengths, paint
from gcut.measure.polygons import region_features
from gcut.measure.table import region_boxes, region_table
from gcut.model.arrays import Array, Bytes, Ints, Singles
from gcut.model.errors import OptionError
from gcut.model.image import Image
from gcut.model.method import check
from gcut.model.scales import Scales
from gcut.render.overlay import cut_out, draw_mean_colours, draw_outlines

OverlayStyle = Literal["outlines", "mean"]


@dataclass(frozen=True, eq=False, repr=False)
class Segmentation:
    """An image's regions at one scale, with the other scales at hand.

    Attributes
    ----------
    labels : (height, width) int32 array
        1 to `n_regions` in raster order, and 0 where the image is masked.
    n_regions : int
    classes : (height, width) int32 array
        The method's own labelling, in which a class may be several regions.
    image : Image
    scales : Scales
    settings : mapping
        The method's name and settings, and the options of the run.
    derived : mapping
        Values that were worked out from the data.
    """

    image: Image
    scales: Scales
    n_regions: int
    settings: Mapping[str, Any]
    derived: Mapping[str, float]
    method_classes: Ints | None = None
    labels: Ints = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "labels", paint(self.scales, self.n_regions))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.array(self.labels, dtype=dtype, copy=copy)

    def __repr__(self) -> str:
        size = " x ".join(map(str, self.image.shape))
        return f"<Segmentation of {size} pixels: {self.n_regions} by {self.settings['method']}>"

    @property
    def classes(self) -> Ints:
        return self.labels if self.method_classes is None else self.method_classes

    @cached_property
    def stops(self) -> list[int]:
        """The region counts that `finer` and `coarser` step through, rising.

        They are the genetic cut's stable scales, and beyond those a step of about a half.
        """
        counts = self.scales.counts
        stable = {self.scales.n_chosen, *(stable.n_regions for stable in self.scales.ranges)}
        stops = sorted(count for count in stable if count in counts)
        while stops[0] > counts[0]:
            stops.insert(0, max(stops[0] * 2 // 3, counts[0]))
        while stops[-1] < counts[-1]:
            stops.append(min(-(-stops[-1] * 3 // 2), counts[-1]))
        return stops

    def at(self, n_regions: int) -> Self:
        """The same result with exactly `n_regions` regions. There is no new search."""
        check("n_regions", n_regions, int, low=0)
        counts = self.scales.counts
        if n_regions not in counts:
            offer = f"{counts[0]} to {counts[-1]}" if len(counts) > 1 else f"only {counts[0]}"
            raise OptionError(
                f"cannot give {n_regions} regions: {self.settings['method']} offers {offer} "
                f"for this image{' with this min_size' if self.settings['min_size'] else ''}"
            )
        return replace(self, n_regions=int(n_regions))

    def finer(self) -> Self:
        """The next scale with more regions, or this one if it is the finest."""
        more = (count for count in self.stops if count > self.n_regions)
        return self.at(min(more, default=self.n_regions))

    def coarser(self) -> Self:
        """The next scale with fewer regions, or this one if it is the coarsest."""
        fewer = (count for count in self.stops if count < self.n_regions)
        return self.at(max(fewer, default=self.n_regions))

    def boundary_strength(self) -> Singles:
        """A (height, width) map from 0 to 1 of the boundaries at every scale.

        The pixels on both sides of a boundary hold its strength. The stronger it is, the
        coarser the scale to which it survives.
        """
        return boundary_strengths(self.scales)

    def table(self) -> dict[str, Array]:
        """One row a region, as columns by name: `pandas.DataFrame` takes it as it is.

        Returns
        -------
        label, pixels
        area, perimeter
            Those of the region's polygon, in `image.unit` if the pixels' size is known.
        centroid_row, centroid_column, box_top, box_left, box_bottom, box_right
            In pixels. The box is the slice `[top:bottom, left:right]`.
        centroid_x, centroid_y
            On the map, or else in `image.unit` from the top left corner, if either is known.
        volume, surface, centroid_plane, centroid_z, box_front, box_back
            For a volume, which has no area or perimeter. The surface is that of the voxels.
        mean_BAND, std_BAND
            For each of `image.band_names`, in the pixels' own range.
        n_neighbours, neighbours
            The regions that share a border with it: how many, and a tuple of their labels.
        """
        return region_table(self.labels, self.n_regions, self.image)

    def polygons(self) -> dict[str, Any]:
        """A GeoJSON feature collection: for each region a polygon with holes, and its `label`.

        Rings follow the pixels' edges exactly. Coordinates are the map's if the image is
        georeferenced, and otherwise pixels right and down from the top left corner.
        """
        features = region_features(self.labels, self.n_regions, self.image.georeference)
        return {"type": "FeatureCollection", "features": features}

    def overlay(self, style: OverlayStyle = "outlines") -> Bytes:
        """A (height, width, 3) picture of the regions, outlined or in their mean colours."""
        check("style", style, OverlayStyle)
        draw = draw_outlines if style == "outlines" else draw_mean_colours
        return draw(self.labels, self.n_regions, self.image)

    def cutouts(self) -> Iterator[Bytes]:
        """Each region in turn as an RGBA picture of its box, transparent outside the region."""
        return cut_out(self.labels, region_boxes(self.labels, self.n_regions), self.image)
