"""The way from frames to tracks."""

from collections.abc import Iterator
from functools import partial
from itertools import chain, repeat

import numpy as np
from numpy.typing import ArrayLike

from gcut.graph.labels import relabel
from gcut.io.decoders.meaning import Bands
from gcut.io.frames import FrameSource, frames_of
from gcut.io.reading import MaskSource
from gcut.io.spool import Spool
from gcut.methods import find_method
from gcut.pipeline import segment
from gcut.runtime import progress
from gcut.segmentation import Segmentation
from gcut.tracking.choice import is_blank, segmented, shows_objects
from gcut.tracking.following import follow_objects, follow_regions
from gcut.tracking.linking import Linker
from gcut.tracking.series import Series
from gcut.types.image import ChannelAxis, Image
from gcut.types.method import Method, check

_STAGE = "tracking"


def track(
    frames: FrameSource,
    method: str | Method = "gcut",
    *,
    objects: bool | None = None,
    min_size: int | None = None,
    bands: Bands = None,
    mask: MaskSource = None,
    channel_axis: ChannelAxis = "auto",
    spacing: ArrayLike | None = None,
    series: int | None = None,
    rng: int = 0,
    workers: int | None = None,
) -> Series:
    """Segment the frames of a time series or a video, so that each object keeps its number.

    Parameters
    ----------
    frames : path, array or iterable of images
        A file with a time axis, a video, or a folder with a file for each frame. Or the frames in
        order, each as `segment` takes it. An array has time as its first axis.
    method : str or Method
        As in `segment`. The default method chooses its model and scale once, on the first frames
        that show anything.
    objects : bool, optional
        Whether to follow objects on a background, which may divide, or else every region. By
        default objects, if the first frame shows such.
    bands, series : optional
        As in `read`, for frames in files.
    channel_axis : int, None or "auto"
        As in `segment`. It counts the axes of a whole file or array, or of each frame in a list.
    min_size, mask, spacing, rng, workers : optional
        As in `segment`, for every frame.
    """
    check("objects", objects, bool | None)
    check("rng", rng, int, low=0)
    source = frames_of(frames, bands, mask, channel_axis, spacing, series)
    segment_one = partial(segment, min_size=min_size, rng=rng, workers=workers)
    with progress.only(_STAGE):
        results = segmented(source, find_method(method), segment_one)
        image, telling, results = _peek(results)
        objects = shows_objects(telling) if objects is None else objects
        follow = follow_objects if objects else follow_regions
        spool = Spool(image.shape)
        for frame in follow(results, Linker(len(image.shape), divides=objects)):
            numbers = np.append(0, frame.tracks.numbers).astype(np.int32)
            spool.append(relabel(frame.labels, numbers), frame.table)
            progress.report(_STAGE, len(spool) / source.count if source.count else None)
    chosen = {k: v for k, v in telling.derived.items() if k.startswith(("model", "object_size"))}
    return Series(image, objects, {**telling.settings, **chosen}, source, spool, spool.columns())


def _peek(results: Iterator[Segmentation]) -> tuple[Image, Segmentation, Iterator[Segmentation]]:
    """The first frame, the first result that is not blank, and the results from the start."""
    first = telling = next(results)
    n_blank = 0
    while is_blank(telling) and (later := next(results, None)):
        telling, n_blank = later, n_blank + 1
    return first.image, telling, chain(repeat(first, n_blank), [telling], results)
