"""A photo at the size at which it is segmented, and its leaves back at full size, tile by tile."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import accumulate
from typing import NamedTuple, Self

import numpy as np

from gcut.graph.labels import put_in_raster_order
from gcut.graph.rag import area_graph
from gcut.methods.default.hierarchy import upsampled_hierarchy
from gcut.preprocess.normalise import Normalisation, without_outliers
from gcut.preprocess.pca import PCA
from gcut.preprocess.pyramid import Downsampling, downsampled
from gcut.preprocess.pyramid_level import PyramidLevel
from gcut.preprocess.sample import Sample
from gcut.superpixels.refinement import colour_sums, models_of_sums
from gcut.superpixels.upsampling import pieces_of, upsample
from gcut.tiling.tile import Index, Labelled, Seam, Tile, face, touching
from gcut.tiling.tiler import Tiler
from gcut.types.arrays import Float64, Int32
from gcut.types.hierarchy import Hierarchy
from gcut.types.image import Image
from gcut.types.method import Job

Levels = Callable[[PyramidLevel], list[PyramidLevel]]  # From a level to it and those above


class Pyramid(NamedTuple):
    """The normalised colours at full size, after the halvings, and at working size."""

    full: Image
    halved: Image
    working: Image
    downsampling: Downsampling
    tiler: Tiler

    @classmethod
    def of(cls, job: Job, sample: Sample, width: float | None, tiler: Tiler) -> Self:
        image, n_bands = job.image, job.normalised.shape[-1]
        full = Image(job.normalised, image.valid)
        if (ranges := without_outliers(job.ranges, sample.values)) != job.ranges:
            full = tiler.transform(Normalisation(ranges, n_bands == 1).apply, image, n_bands)
        if n_bands not in (1, 3):
            pca = PCA.of(_level(tiler.sample(full)))
            assert pca.weights is not None
            n_bands = pca.weights.shape[1]
            full = tiler.transform(partial(_as_image, pca.views), full, n_bands)

        downsampling = Downsampling.of(image.shape, job.n_valid, image.spacing, width)
        block = downsampling.block(len(image.shape))
        halve = partial(_as_image, partial(PyramidLevel.block_means, sides=block))
        halved = tiler.transform(halve, full, n_bands, block)
        working = halved = halved if width else tiler.load(halved)
        if downsampling.rest > 1:
            working = Image(*downsampled(_level(halved), downsampling.rest, job.workers))
        spacing = np.divide(image.shape, working.shape) * (image.spacing or 1)
        return cls(full, halved, replace(working, spacing=tuple(spacing)), downsampling, tiler)

    def upsampled(self, hierarchy: Hierarchy) -> Hierarchy:
        """The same hierarchy with leaves of full size, whose borders follow the image."""
        if self.working.shape != self.halved.shape:
            levels, tiler = (lambda level: [level, _level(self.working)]), Tiler(self.tiler.workers)
            hierarchy = _upsampled(hierarchy, self.halved, levels, (1, 1), None, tiler)
        if not (steps := self.downsampling.steps):
            return hierarchy
        models = None
        if self.full.is_lazy:  # All tiles use the same, so that boundaries meet at the seams.
            models = _colour_models(hierarchy, self.halved, self.tiler)
        block = self.downsampling.block(len(self.full.shape))
        return _upsampled(
            hierarchy, self.full, partial(_halvings, steps), block, models, self.tiler
        )


def _upsampled(
    coarse: Hierarchy,
    image: Image,
    levels: Levels,
    block: Index,
    models: Float64 | None,
    tiler: Tiler,
) -> Hierarchy:
    stage = partial(_upsample_tile, levels, models, tiler.threads)
    leaves, graph, leaf_of_piece, told = tiler.label(
        stage, _join, image, "placing boundaries", (coarse.leaves, block)
    )
    origins = np.empty(graph.n_regions, np.int32)
    origins[leaf_of_piece] = np.concatenate(told)
    return upsampled_hierarchy(coarse, leaves, origins, graph)


def _upsample_tile(
    levels: Levels, models: Float64 | None, workers: int, window: Image, tile: Tile, coarse: Int32
) -> Labelled | None:
    valid = None if window.valid is None else window.valid[tile.core]
    if valid is not None and not valid.any():
        return None
    present = np.flatnonzero(np.bincount(coarse.ravel() + 1)[1:]).astype(np.int32)
    if models is not None:
        coarse, models = present.searchsorted(coarse).astype(np.int32), models[present]
    labels = upsample(coarse, len(present), levels(_level(window)), workers, models)
    if tile.has_seams or valid is not None:
        labels, origins = pieces_of(labels[tile.core], valid)
    else:  # Nothing else can part a leaf.
        origins = put_in_raster_order(labels.reshape(-1), len(present))
    origins = present[origins]
    faces = [
        [(face(labels, axis, layer, layer + 1), origins) for layer in (0, size - 1)]
        for axis, size in enumerate(tile.shape)
    ]
    return Labelled(labels, area_graph(labels, len(origins)), origins, faces)


def _join(before: tuple[Int32, Int32], after: tuple[Int32, Int32]) -> Seam:
    """Each face comes with the leaf that each piece is a piece of."""
    edges, _, edge_of_crack = touching(before[0], after[0])
    lengths = np.bincount(edge_of_crack).astype(np.float64)[:, None]
    return Seam(edges, lengths, before[1][edges[:, 0]] == after[1][edges[:, 1]])


def _colour_models(hierarchy: Hierarchy, image: Image, tiler: Tiler) -> Float64:
    """The leaves travel with the colours, as a first band."""
    both = Image(np.concatenate([hierarchy.leaves[..., None], image.pixels], axis=-1))
    sums = np.zeros((hierarchy.n_leaves, 1 + both.pixels.shape[-1]))
    for present, part in tiler.map(_colour_sums, both, "placing boundaries"):
        sums[present] += part
    return models_of_sums(sums)


def _colour_sums(both: Image, tile: Tile) -> tuple[Int32, Float64]:
    leaves = np.ascontiguousarray(both.pixels[..., 0])
    sums = colour_sums(leaves, int(leaves.max()) + 1, both.pixels[..., 1:].astype(np.uint8))
    present = np.flatnonzero(sums[:, 0]).astype(np.int32)
    return present, sums[present]


def _halvings(steps: list[Index], level: PyramidLevel) -> list[PyramidLevel]:
    return list(accumulate(steps, PyramidLevel.block_means, initial=level))


def _level(image: Image) -> PyramidLevel:
    return PyramidLevel(np.require(image.pixels, None, ("C", "W")), image.valid)


def _as_image(function: Callable[[PyramidLevel], PyramidLevel], image: Image) -> Image:
    return Image(*function(_level(image)))
