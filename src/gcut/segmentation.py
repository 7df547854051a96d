"""The result of segmenting an image."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from gcut.editing import marking, merge_split
from gcut.graph.rag import find_borders
from gcut.hierarchy.partitions import boundary_strengths, paint, without_regions
from gcut.measure.polygons import Polygons, region_polygons
from gcut.measure.table import Measurer
from gcut.preprocess.normalise import normalise
from gcut.render.overlay import cut_out, draw_mean_colours, draw_outlines
from gcut.types.arrays import Array, Bool, Float32, Int32, UInt8
from gcut.types.cues import Cues
from gcut.types.errors import OptionError, OutputError
from gcut.types.hierarchy import Hierarchy
from gcut.types.hints import Hints, checked_mask
from gcut.types.image import Image
from gcut.types.markers import Marks
from gcut.types.measures import checked_extra
from gcut.types.method import Outcome, check
from gcut.types.steering import Edit, Regions, Steering

if TYPE_CHECKING:
    from gcut.io.reading import ImageSource
    from gcut.selection.selector import Selector

OverlayStyle = Literal["outlines", "mean"]


@dataclass(frozen=True, eq=False, repr=False)
class Segmentation:
    """An image's regions at one scale, with the other scales at hand.

    Attributes
    ----------
    labels : ([depth,] height, width) int32 array
        1 to `n_regions` in raster order, and 0 where the image is masked. In `objects()` the
        background is 0 too.
    n_regions : int
        The number of regions at this scale.
    classes : ([depth,] height, width) int32 array
        Each pixel's marker value, or else the method's own labelling. A class may be several
        regions.
    holds_objects : bool
        Whether the result came from `objects()`, so that 0 is also the background.
    edits : tuple of Edit
        The merges, splits and markers that made this result from the method's, in order.
    image : Image
        What was segmented.
    scales : Hierarchy
        The nested partitions. `scales.counts` is the range of counts that `at` can give.
    settings : mapping
        The method's name and settings, and the options of the run.
    derived : mapping
        Values that were worked out from the data.
    foreground : ([depth,] height, width) bool array or None
        Which pixels belong to objects, if the method can tell.
    """

    image: Image
    scales: Hierarchy
    n_regions: int
    settings: Mapping[str, Any]
    derived: Mapping[str, float | str]
    method_classes: Int32 | None = None
    steering: Steering = field(default_factory=Steering)
    normalised: UInt8 | None = None  # The stretched pixels, kept so that steering starts at once
    answer: Callable[[Int32], Outcome] | None = None  # See `Outcome`
    foreground: Bool | None = None
    cues: Cues | None = None
    labels: Int32 = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "labels", paint(self.scales, self.n_regions))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.array(self.labels, dtype=dtype, copy=copy)

    def __repr__(self) -> str:
        size = " x ".join(map(str, self.image.shape))
        return f"<Segmentation of {size} pixels: {self.n_regions} by {self.settings['method']}>"

    @property
    def classes(self) -> Int32:
        return self.labels if self.method_classes is None else self.method_classes

    @property
    def edits(self) -> tuple[Edit, ...]:
        return self.steering.edits

    @property
    def holds_objects(self) -> bool:
        return bool(self.settings.get("objects"))

    def loaded(self) -> "Segmentation":
        """The same result in memory."""
        return self

    @cached_property
    def stops(self) -> list[int]:
        """The region counts that `finer` and `coarser` step through, rising.

        They are the genetic cut's stable scales and the count that the last edit left, and beyond
        those a step of about a half.
        """
        counts = self.scales.counts
        stable = {self.scales.n_chosen, *(stable.n_regions for stable in self.scales.ranges)}
        edited = {edit.n_regions for edit in self.edits[-1:]}
        stops = sorted(count for count in stable | edited if count in counts)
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
                f"{' and these markers' if self.steering.marks else ''}"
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

    def objects(self, *, clear_border: bool = False) -> Self:
        """A result with the background as 0, and the other regions numbered from 1.

        The background is what the table calls so at this scale. It stays 0 at other scales of the
        new result, and after its edits.

        Parameters
        ----------
        clear_border : bool
            Leave out the objects that the image's edge or its mask cuts.
        """
        measurer = self._measurer()
        is_dropped = measurer.is_background()
        if clear_border:
            is_dropped |= measurer.is_on_edge()
        scales = without_regions(self.scales, self.n_regions, is_dropped)
        classes = self.method_classes
        is_cleared = bool(clear_border or self.settings.get("clear_border"))
        return replace(
            self,
            scales=scales,
            n_regions=scales.n_chosen,
            settings={**self.settings, "objects": True, "clear_border": is_cleared},
            method_classes=None if classes is None else classes * np.asarray(scales.leaves >= 0),
            steering=Steering(edits=self.edits),
            answer=None,
            foreground=scales.leaves >= 0 if self.foreground is None else self.foreground,
        )

    def merge(self, *labels: int) -> "Segmentation":
        """A result in which these touching regions are one, and the others are unchanged.

        Labels are numbered anew. The regions stay joined at finer scales, until they are split.
        """
        regions = self._numbered_from_zero(labels)
        if len(set(regions)) < 2:
            raise OptionError("merge needs the labels of at least two different regions")
        old = self._editable()
        return old._with(merge_split.merged(old._regions, regions, old._leaf_edges()))

    def split(self, label: int, n_parts: int = 2) -> "Segmentation":
        """A result in which one region is `n_parts`, and the others are unchanged.

        Labels are numbered anew. The new boundaries are the last to go at coarser scales.
        """
        (region,) = self._numbered_from_zero([label])
        check("n_parts", n_parts, int, low=2)
        if merge_split.count_leaves(self._regions, region) >= n_parts:
            old = self._editable()
            return old._with(merge_split.split(old._regions, region, int(n_parts)))
        whole = self._with_normalised()
        assert whole.normalised is not None
        finer = merge_split.with_more_leaves(whole._regions, region, int(n_parts), whole.normalised)
        return whole._with(merge_split.split(finer, region, int(n_parts)))

    def with_markers(self, markers: ArrayLike | None) -> "Segmentation":
        """A result steered by scribbles, with no new run. They replace any that steered this one.

        Each pixel goes to a marker, whose value it holds in `classes`, and the regions are the
        connected pieces of the classes. Differently marked pixels are apart at every scale.
        One value alone marks an object: it takes the regions that it touches, and the rest of
        the image gets the next value.

        Parameters
        ----------
        markers : ([depth,] height, width) array or None
            Whole numbers from 1, and 0 where there is no scribble. None gives back the result
            as it was before it was steered.
        """
        if markers is None:
            unmarked = self.steering.unmarked
            return self.loaded()._with(unmarked) if unmarked else self
        if self.answer and all(edit.kind == "markers" for edit in self.edits):
            marks = Marks.checked(markers, self.image)
            new = self.answer(marks.painted(self.image.shape))
            steering = Steering(marks, self.edits)
            regions = Regions(new.hierarchy, new.hierarchy.n_chosen, new.classes, steering)
            return self._with(regions.noting("markers"))
        whole = self._with_normalised()
        assert whole.normalised is not None
        marks = Marks.checked(markers, whole.image.masked(whole.labels > 0))
        return whole._with(marking.marked(whole._regions, marks, whole.normalised))

    def select(
        self,
        inside: ArrayLike | None = None,
        outside: ArrayLike | None = None,
        box: ArrayLike | None = None,
    ) -> Bool:
        """One thing as a mask, with no new run. With no hint it is the main subject.

        A result that was steered takes its markers as the hint, if no other is given.

        Parameters
        ----------
        inside, outside : ([depth,] height, width) bool array, optional
            All the clicks or strokes so far, on the thing and off it. They keep their side.
        box : (top, left, bottom, right), optional
            The thing lies within the slice `[top:bottom, left:right]`.
        """
        hints = Hints.checked(inside, outside, box, self._selector.regions.image)
        if hints.is_empty and self.steering.marks:
            subject = self._selector.select(hints)
            hints = Hints.of_markers(self.steering.marks, self.classes, subject)
        return self._selector.select(hints)

    def cutout(self, mask: ArrayLike | None = None) -> UInt8:
        """The whole picture as RGBA, transparent outside `mask`, and soft along its edge.

        The mask is by default that of `select()`.
        """
        from gcut.render.matting import cut_out_softly

        if self.image.is_volume:
            raise OutputError("a volume cannot be cut out as a picture")
        kept = self.select() if mask is None else checked_mask("mask", mask, self.image)
        return cut_out_softly(kept, self.image.loaded())

    def boundary_strength(self) -> Float32:
        """A ([depth,] height, width) map from 0 to 1 of the boundaries at every scale.

        The pixels on both sides of a boundary hold its strength. The stronger it is, the
        coarser the scale to which it survives.
        """
        return boundary_strengths(self.scales)

    def table(
        self, measure: "ImageSource | None" = None, *, extra: str | Collection[str] = ()
    ) -> dict[str, Array]:
        """One row a region, as columns by name: `pandas.DataFrame` takes it as it is.

        Parameters
        ----------
        measure : path, array or Image, optional
            Another image on the same grid, whose bands are measured in place of this one's. Its
            own masked pixels are passed over.
        extra : str or collection of str
            The slower measures to add: "median" and "solidity".

        Returns
        -------
        label, pixels
            The region's label, and its number of pixels.
        area, perimeter
            Those of the region's polygon, in `image.unit` if the pixels' size is known.
        centroid_row, centroid_column, box_top, box_left, box_bottom, box_right
            In pixels. The box is the slice `[top:bottom, left:right]`.
        centroid_x, centroid_y
            On the map, or else in `image.unit` from the top left corner, if either is known.
        axis_major_length, axis_minor_length, eccentricity
            Those of the ellipse with the same second moments.
        perimeter_crofton, circularity
            The length of the smooth outline, and 4 pi `area` over its square: 1 for a disc.
        solidity
            The region's share of the pixels in its convex hull.
        volume, surface, centroid_plane, centroid_z, box_front, box_back
            For a volume, which has no area, perimeters, circularity or eccentricity. The surface
            is that of the voxels.
        background
            True for a region that is mostly not `foreground`. Where the method gives none, true for
            the region that surrounds the others, if one does, and for its pockets.
        on_edge
            True where the region touches the image's edge or its mask, and so may be cut off.
        mean_BAND, std_BAND, min_BAND, max_BAND, sum_BAND, median_BAND
            For each of the `band_names`, in the pixels' own range.
        n_neighbours, neighbours
            The regions that share a border with it: how many, and a tuple of their labels.
        """
        result = self.loaded() if (extra := checked_extra(extra)) else self
        if measure is not None:
            from gcut.io.measured import as_measured

            measure = as_measured(measure, result.image)
        return result._measurer().table(measure, extra)

    def polygons(self, simplify: float = 0) -> dict[str, Any]:
        """A GeoJSON feature collection: for each region a polygon with holes, and its `label`.

        Coordinates are the map's if the image is georeferenced, and otherwise pixels right and
        down from the top left corner.

        Parameters
        ----------
        simplify : float
            Rings follow the pixels' edges exactly, unless they are simplified by about so many
            pixels. Neighbours meet without gaps either way.
        """
        (polygons,) = self.loaded()._outlines(simplify)
        return {"type": "FeatureCollection", "features": list(polygons.features())}

    def overlay(self, style: OverlayStyle = "outlines") -> UInt8:
        """A (height, width, 3) picture of the regions, outlined or in their mean colours."""
        check("style", style, OverlayStyle)
        draw = draw_outlines if style == "outlines" else draw_mean_colours
        return draw(self.labels, self.n_regions, self.image)

    def cutouts(self) -> Iterator[UInt8]:
        """Each region in turn as an RGBA picture of its box, transparent outside the region."""
        tally = self._measurer().tally
        return cut_out(self.labels, np.hstack([tally.starts, tally.stops]), self.image)

    @property
    def _regions(self) -> Regions:
        return Regions(self.scales, self.n_regions, self.method_classes, self.steering)

    @cached_property
    def _selector(self) -> "Selector":
        from gcut.selection.selector import Selector

        whole = self._with_normalised().with_markers(None)
        assert whole.normalised is not None
        has_objects = self.image.is_volume or self.foreground is not None
        are_whole = has_objects or self.derived.get("model") == "overhead"
        return Selector(
            whole.scales, whole.normalised, whole.cues, whole._measurer(), has_objects, are_whole
        )

    def _with(self, regions: Regions) -> Self:
        fields = regions._asdict()
        return replace(self, scales=fields.pop("hierarchy"), **fields)

    def _measurer(self) -> Measurer:
        return Measurer(self.labels, self.n_regions, self.image, self.image.valid, self.foreground)

    def _outlines(self, simplify: float) -> Iterator[Polygons]:
        """The polygons in their final coordinates, some at a time."""
        check("simplify", simplify, float, low=0)
        if self.image.is_volume:
            raise OutputError("a volume cannot be given as polygons: its labels and table can")
        return (polygons.placed(self.image.georeference) for polygons in self._trace(simplify))

    def _trace(self, simplify: float) -> Iterator[Polygons]:
        yield region_polygons(self.labels, simplify)

    def _editable(self) -> "Segmentation":
        """An edit needs only the tree, unless there are classes to keep in step with it."""
        return self if self.method_classes is None else self.loaded()

    def _with_normalised(self) -> "Segmentation":
        whole = self.loaded()
        if whole.normalised is not None:
            return whole
        return replace(whole, normalised=normalise(whole.image).normalised)

    def _leaf_edges(self) -> Int32:
        """Each pair of touching leaves."""
        return find_borders(self.scales.leaves, self.scales.n_leaves).edges

    def _numbered_from_zero(self, labels: Sequence[int]) -> list[int]:
        for label in labels:
            check("a label", label, int, low=1, high=self.n_regions)
        return [int(label) - 1 for label in labels]
