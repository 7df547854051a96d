"""From the segmentations of frames to their tracked labels and rows, one frame at a time."""

from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from gcut.graph.labels import relabel
from gcut.measure.table import Measurer
from gcut.segmentation import Segmentation
from gcut.tracking.choice import is_blank
from gcut.tracking.linking import LONGEST_GAP, Linker, Tracks
from gcut.tracking.objects import Overlap, objects_of_leaves, settled
from gcut.tracking.regions import Thumbnail, carried
from gcut.types.arrays import Array, Int32
from gcut.types.image import Image

_STEP_NAMES = ("step_plane", "step_row", "step_column")


class Frame(NamedTuple):
    """A frame's labels from 1, that of each leaf, the track of each label, and their table."""

    labels: Int32
    of_leaves: Int32
    tracks: Tracks
    table: dict[str, Array]


def follow_objects(results: Iterable[Segmentation], linker: Linker) -> Iterator[Frame]:
    """Each frame waits for the next, which has a say in its doubtful merges."""
    found = ((result, objects_of_leaves(result)) for result in results)
    past, is_established = None, np.zeros(0, bool)
    for now, later in pairwise(chain(found, [None])):
        assert now
        (result, objects), (following, next_objects) = now, later or now
        overlap = Overlap.of(result.scales.leaves, following.scales.leaves)
        if result.n_regions:
            future = overlap.with_objects(next_objects * bool(later))
            objects = settled(objects, result.scales.tree.merges, past, is_established, future)
        frame = _linked(result, objects, np.zeros(objects.max(initial=0) + 1), linker)
        past = overlap.reversed().with_objects(frame.of_leaves)
        is_established = np.append(False, ~np.isnan(frame.tracks.steps[:, 0]))
        yield frame


def follow_regions(results: Iterable[Segmentation], linker: Linker) -> Iterator[Frame]:
    """A short run of blank frames is passed over."""
    last = then = None
    n_blank = 0
    for result in results:
        if is_blank(result):
            n_blank += 1
            last, then = (last, then) if n_blank <= LONGEST_GAP else (None, None)
            yield _linked(result, np.zeros(result.scales.n_leaves, np.int32), np.zeros(1), linker)
            continue
        now, before = Thumbnail.of(result), last.labels if last else np.zeros_like(result.labels)
        regions, inherited = carried(result, now, then or now, before)
        known = np.append(0, last.tracks.numbers if last else [])[inherited]
        last, then, n_blank = _linked(result, regions, known, linker), now, 0
        yield last


def _linked(result: Segmentation, groups: Int32, known: Array, linker: Linker) -> Frame:
    """`groups` has each leaf's object or 0, and `known` each object's track or 0."""
    image, present = result.image, np.union1d(0, groups)
    groups = present.searchsorted(groups).astype(np.int32)
    labels = relabel(result.scales.leaves, groups, masked=0)
    measurer = Measurer(labels, len(present) - 1, image, image.valid)
    places, sizes = measurer.tally.centroids, measurer.tally.pixels
    tracks = linker.link(places * image.aspect, sizes * np.prod(image.aspect), known[present[1:]])
    return Frame(labels, groups, tracks, _table(measurer.table(None, ()), tracks, image))


def _table(measures: dict[str, Array], tracks: Tracks, image: Image) -> dict[str, Array]:
    table = {"time": tracks.times, "label": tracks.numbers, "parent": tracks.parents}
    steps = tracks.steps / image.aspect
    table |= zip(_STEP_NAMES[-steps.shape[1] :], steps.T, strict=True)
    table["speed"] = np.linalg.norm(steps * (image.spacing or 1), axis=1)
    left_out = ("label", "background", "neighbours")
    table |= {name: column for name, column in measures.items() if name not in left_out}
    order = tracks.numbers.argsort()
    return {name: column[order] for name, column in table.items()}
