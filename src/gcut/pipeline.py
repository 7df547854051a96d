"""The way from an image to its regions."""

from dataclasses import replace
from os import PathLike

import numpy as np
from numpy.typing import ArrayLike

from gcut.graph.labels import region_areas
from gcut.hierarchy.partitions import without_small_regions
from gcut.hierarchy.subdivision import down_to_count
from gcut.io.reading import ImageSource, MaskSource, as_image, read_markers
from gcut.methods import check_use_of_markers, check_use_on, find_method
from gcut.preprocess.normalise import normalise
from gcut.runtime.threads import available_cores
from gcut.segmentation import Segmentation
from gcut.types.arrays import snapshot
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
        result = _segment_in_memory(image, options, markers)
    return result.at(n_regions) if n_regions and result.scales.n_leaves else result


def _segment_in_memory(image: Image, options: Options, markers: MaskSource) -> Segmentation:
    if isinstance(markers, str | PathLike):
        markers = read_markers(markers)
    marks = None if markers is None else Marks.checked(markers, image)
    seeds = marks if options.method.markers == "needed" else None

    normalised, low, high, contrast = normalise(image)
    if image.valid is None or image.valid.any():
        workers = options.workers or available_cores()
        painted = seeds.painted(image.shape) if seeds else None
        job = Job(
            image, normalised, contrast, options.n_regions, int(options.rng), workers, painted
        )
        outcome = options.method.run(job)
        hierarchy = down_to_count(outcome.hierarchy, job)
    else:
        outcome = Outcome(hierarchy := Hierarchy.empty(np.full(image.shape, -1, np.int32)))
    if options.min_size:
        areas = region_areas(hierarchy.leaves, hierarchy.n_leaves)
        hierarchy = without_small_regions(hierarchy, areas, options.min_size)

    result = Segmentation(
        image,
        hierarchy,
        hierarchy.n_chosen,
        options.settings,
        derived={"value_low": low, "value_high": high, **outcome.derived},
        method_classes=outcome.classes,
        steering=Steering(seeds),
        normalised=normalised,
        answer=outcome.answer,
        foreground=outcome.foreground,
    )
    return result.with_markers(markers) if marks and not seeds else result


def _segment_lazily(image: Image, options: Options, markers: MaskSource) -> Segmentation:
    require_extra("dask", "working in tiles")
    from gcut.tiling import run

    if run.needs_tiles(image, options, has_markers=markers is not None):
        return run.segment_in_tiles(image, options)
    result = _segment_in_memory(image.loaded(), options, markers)
    return run.with_lazy_labels(result, image, options) if markers is None else result
