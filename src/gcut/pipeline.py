"""The way from an image to its regions."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gcut.components.finer_scales import down_to_count
from gcut.cues.levels import stretch
from gcut.graph.labels import region_areas
from gcut.graph.scales import without_small_regions
from gcut.io.reading import ImageSource, MaskSource, as_image
from gcut.methods import METHODS, check_use_of_markers, find_method
from gcut.model.errors import OptionError
from gcut.model.extras import require_extra
from gcut.model.image import ChannelAxis, Image, axis_given_spacing
from gcut.model.method import Job, Method, Outcome, check
from gcut.model.scales import Scales
from gcut.model.steering import Regions, Steering
from gcut.runtime.threads import available_cores
from gcut.segmentation import MarkerSource, Segmentation, as_marks


def segment(
    image: ImageSource,
    method: str | Method = "gcut",
    *,
    n_regions: int | None = None,
    min_size: int | None = None,
    mask: MaskSource = None,
    channel_axis: ChannelAxis = "auto",
    spacing: ArrayLike | None = None,
    markers: MarkerSource | None = None,
    rng: int | np.random.Generator | None = 0,
    workers: int | None = None,
    tile_size: int | None = None,
) -> Segmentation:
    """Split an image into its natural regions.

    Parameters
    ----------
    image : path, array, PIL image or Image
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
        in different regions. See `Segmentation.with_markers`.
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
    method = find_method(method)
    if rng is None or isinstance(rng, np.random.Generator):
        rng = int(np.random.default_rng(rng).integers(2**31))
    check("rng", rng, int, low=0)
    for name, value in (("n_regions", n_regions), ("workers", workers), ("tile_size", tile_size)):
        check(name, value, int | None, low=1)
    check("min_size", min_size, int | None, low=0)
    check_use_of_markers(method, markers is not None)

    channel_axis = axis_given_spacing(image, channel_axis, spacing)
    image = as_image(image, mask, channel_axis, lazy=True if tile_size else "auto")
    if image.is_volume and not method.takes_volumes:
        able = ", ".join(name for name, other in METHODS.items() if other.takes_volumes)
        raise OptionError(f"{method.name} cannot segment a volume: choose from {able}")
    if spacing is not None:
        image = image.with_spacing(spacing)

    options = {"n_regions": n_regions, "min_size": min_size, "rng": rng}
    settings = {"method": method.name, **method.recorded_settings(), **options}
    in_memory = partial(_segment_in_memory, method, settings, markers, workers)
    if image.is_lazy or tile_size:
        require_extra("dask", "working in tiles")
        from gcut.tiled.run import segment_lazily

        result = segment_lazily(
            image, method, settings, tile_size, workers, in_memory, markers is not None
        )
    else:
        result = in_memory(image)
    return result.at(n_regions) if n_regions and result.scales.n_atoms else result


def _segment_in_memory(
    method: Method,
    settings: dict[str, Any],
    markers: MarkerSource | None,
    workers: int | None,
    image: Image,
) -> Segmentation:
    marks = None if markers is None else as_marks(markers, image)
    seeds = marks if method.markers == "needed" else None
    levels, low, high, contrast = stretch(image)
    if image.valid is None or image.valid.any():
        threads = workers or available_cores()
        job = Job(image, levels, contrast, settings["n_regions"], int(settings["rng"]), threads)
        outcome = method.run(replace(job, markers=seeds.painted(image.shape)) if seeds else job)
        scales = down_to_count(outcome.scales, job)
    else:
        outcome = Outcome(scales := Scales.empty(np.full(image.shape, -1, np.int32)))
    if min_size := settings["min_size"]:
        scales = without_small_regions(scales, region_areas(scales.atoms, scales.n_atoms), min_size)

    derived = {"value_low": low, "value_high": high, **outcome.derived}
    regions = Regions(scales, scales.n_chosen, outcome.classes, Steering(seeds))
    result = Segmentation(
        image,
        settings=settings,
        derived=derived,
        levels=levels,
        answer=outcome.answer,
        **regions._asdict(),
    )
    return result.with_markers(marks) if marks and not seeds else result
