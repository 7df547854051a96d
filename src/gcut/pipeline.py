"""The way from an image to its regions."""

import math
from dataclasses import replace
from functools import partial
from os import PathLike

import numpy as np
from numpy.typing import ArrayLike

from gcut.graph.labels import region_areas
from gcut.hierarchy.partitions import without_small_regions
from gcut.hierarchy.subdivision import down_to_count
from gcut.io.limits import MAX_PIXELS
from gcut.io.reading import ImageSource, MaskSource, as_image, read_markers
from gcut.methods import check_use_of_markers, check_use_on, find_method
from gcut.methods.default.settings import Gcut
from gcut.preprocess.normalise import Normalisation, Survey
from gcut.runtime.threads import available_cores
from gcut.segmentation import Segmentation
from gcut.tiling.choice import tile_side, tiler_for
from gcut.tiling.tile import Tile
from gcut.tiling.tiler import Tiler
from gcut.types.arrays import Array, Float64, is_lazy, snapshot
from gcut.types.errors import OptionError
from gcut.types.extras import require_extra
from gcut.types.hierarchy import Hierarchy
from gcut.types.image import ChannelAxis, Image, axis_given_spacing
from gcut.types.markers import Marks
from gcut.types.method import Job, Method, Outcome
from gcut.types.options import Options
from gcut.types.steering import Steering


def segment(
    image: ImageSource,
    method: str | Method = "gcut",
    *,
    n_regions: int | None = None,
    min_size: int | None = None,
    mask: MaskSource = None,
    channel_axis: ChannelAxis = "auto",
    spacing: ArrayLike | None = None,
    markers: MaskSource = None,
    rng: int | np.random.Generator | None = 0,
    workers: int | None = None,
    tile_size: int | None = None,
) -> Segmentation:
    """Split an image into its natural regions.

    Parameters
    ----------
    image : path, array, PIL image or Image
        A picture or a volume. A Dask or Zarr array will do.
    method : str or Method
        A name from `gcut.methods.METHODS`, or an object with that method's settings.
    n_regions : int, optional
        The exact number of regions. By default the method chooses.
    min_size : int, optional
        Regions of fewer pixels join a neighbour, if they have one.
    mask : ([depth,] height, width) array or path, optional
        True where the image is used. Other pixels get the label 0.
    channel_axis : int, None or "auto"
        The axis of the bands. "auto" takes (H, W) as grey, (H, W, 3) as RGB and (H, W, 4) of
        uint8 as RGBA. None takes three axes as a volume, and so do three numbers in `spacing`.
    spacing : sequence of float, optional
        The size of a pixel along each axis, for measurements and for the shapes in a volume.
    markers : ([depth,] height, width) array or path, optional
        Scribbles: whole numbers from 1, and 0 where there is none. Differently marked pixels end
        in different regions. A file may be painted in colours. See `Segmentation.with_markers`.
    rng : int, Generator or None
        Seeds the search. None gives a fresh seed, which the result's settings record.
    workers : int, optional
        The number of threads, by default one a core. It does not change the result.
    tile_size : int, optional
        Go tile by tile, with tiles of about this side. A Dask array or a lazy image does so by
        itself, on the active Dask scheduler, and the labels are then a Dask array too.

    Examples
    --------
    >>> stripes = np.repeat([60, 180, 60], 20) * np.ones((40, 1))
    >>> segment(stripes).n_regions
    3
    """
    if rng is None or isinstance(rng, np.random.Generator):
        rng = int(np.random.default_rng(rng).integers(2**31))
    options = Options(find_method(method), n_regions, min_size, rng, workers, tile_size)
    check_use_of_markers(options.method, markers is not None)

    channel_axis = axis_given_spacing(image, channel_axis, spacing)
    is_file = isinstance(image, str | PathLike)
    image = as_image(image, mask, channel_axis, lazy=True if tile_size else "auto")
    if not is_file:  # The result keeps the pixels, and the caller may go on to change theirs.
        image = replace(image, pixels=snapshot(image.pixels))
    if spacing is not None:
        image = image.with_spacing(spacing)
    check_use_on(options.method, image)

    if image.is_lazy or tile_size:
        result = _segment_lazily(image, options, markers)
    else:
        result = _segment(image, options, markers)
    return result.at(n_regions) if n_regions and result.scales.n_leaves else result


def _segment(
    image: Image, options: Options, markers: MaskSource, kind: type[Segmentation] = Segmentation
) -> Segmentation:
    """An image in memory is the case of one tile."""
    if isinstance(markers, str | PathLike):
        markers = read_markers(markers, image)
    marks = None if markers is None else Marks.checked(markers, image)
    seeds = marks if options.method.markers == "needed" else None

    tiler = tiler_for(image, options.tile_size, options.workers)
    surveys, counts = zip(*tiler.map(_survey, image, "surveying"), strict=True)
    normalisation = Normalisation.of(surveys, partial(tiler.sample, image))
    n_bands = 1 if normalisation.is_grey else image.pixels.shape[-1]
    job = Job(
        image,
        tiler.transform(normalisation.apply, image, n_bands).pixels,
        normalisation.contrast,
        options.n_regions,
        int(options.rng),
        options.workers or available_cores(),
        seeds.painted(image.shape) if seeds else None,
        normalisation.ranges,
        options.tile_size,
        sum(counts),
    )
    if job.n_valid:
        outcome = options.method.run(job)
        hierarchy = outcome.hierarchy if image.is_lazy else down_to_count(outcome.hierarchy, job)
    else:
        outcome = Outcome(
            hierarchy := Hierarchy.empty(np.zeros_like(job.normalised[..., 0], np.int32) - 1)
        )
    if options.min_size and hierarchy.n_leaves:
        hierarchy = without_small_regions(
            hierarchy, _leaf_areas(hierarchy, tiler), options.min_size
        )
        if not image.is_lazy and hierarchy.n_leaves < (options.n_regions or 0):
            finer = down_to_count(hierarchy, job)
            hierarchy = without_small_regions(finer, _leaf_areas(finer, tiler), options.min_size)

    low, high = normalisation.widest
    result = kind(
        image,
        hierarchy,
        hierarchy.n_chosen,
        options.settings,
        derived={"value_low": low, "value_high": high, **outcome.derived},
        method_classes=outcome.classes,
        steering=Steering(seeds),
        normalised=None if image.is_lazy else job.normalised,
        answer=outcome.answer,
        foreground=outcome.foreground,
        cues=outcome.cues,
    )
    return result.with_markers(markers) if marks and not seeds else result


def _segment_lazily(image: Image, options: Options, markers: MaskSource) -> Segmentation:
    """Tile by tile, unless the image is small or the method cannot. The labels are lazy."""
    require_extra("dask", "working in tiles")
    from gcut.tiled_segmentation import TiledSegmentation
    from gcut.tiling.grid import Grid

    side, size, method = tile_side(image, options.tile_size), math.prod(image.shape), options.method
    takes_tiles = isinstance(method, Gcut) and method.features is None and markers is None
    if not takes_tiles and (options.tile_size or size > MAX_PIXELS):
        why = "tile_size asks for tiles" if options.tile_size else f"{size:,} pixels need tiles"
        raise OptionError(
            f"{why}, and only the method gcut, with no markers or features, takes them"
        )
    lazy = (
        image
        if image.is_lazy
        else replace(image, pixels=Grid.of(image.shape, side).cut(image.pixels))
    )
    if takes_tiles and size > side ** len(image.shape):
        result = _segment(lazy, options, None, TiledSegmentation)
        result = replace(result, derived={**result.derived, "tile_size": side})
    else:
        result = _segment(image.loaded(), options, markers)
    if markers is not None or is_lazy(result.labels):
        return result
    return TiledSegmentation.of(result, lazy, side)


def _survey(image: Image, tile: Tile) -> tuple[Survey, int]:
    count = math.prod(tile.shape) if image.valid is None else int(np.count_nonzero(image.valid))
    return Survey.of(image), count


def _leaf_areas(hierarchy: Hierarchy, tiler: Tiler) -> Float64:
    leaves, areas = Image(hierarchy.leaves[..., None]), np.zeros(hierarchy.n_leaves)
    for present, counts in tiler.map(_count_labels, leaves, "measuring"):
        areas[present] += counts
    return areas


def _count_labels(labels: Image, tile: Tile) -> tuple[Array, Array]:
    areas = region_areas(labels.pixels.ravel(), int(labels.pixels.max()) + 1)
    return np.flatnonzero(areas), areas[areas > 0]
