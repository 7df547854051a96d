"""What is estimated once for the whole image: its range, its views and its working size."""

import math
from collections.abc import Sequence
from functools import partial
from itertools import accumulate, islice
from typing import Any, NamedTuple

import dask.array as da
import numpy as np

from gcut.preprocess.noise import holds_only_noise
from gcut.preprocess.normalise import Normalisation, Survey
from gcut.preprocess.pca import PCA
from gcut.preprocess.pyramid import allowed_downsampling, halvings, usual_downsampling
from gcut.preprocess.pyramid_level import PyramidLevel
from gcut.preprocess.value_range import value_range
from gcut.tiling.grid import Grid, Index, compute, later
from gcut.types.arrays import Array, Bool, UInt8
from gcut.types.image import Image

_N_SAMPLES = 4  # Whole tiles, in which small things are looked for
_CROPPED_PIXELS = 1 << 20  # From the middles of all tiles together


class Plan(NamedTuple):
    """How every tile is to be seen.

    Attributes
    ----------
    steps : list of tuple
        For each halving down to the working size, 2 for the axes that it halves and else 1.
    """

    normalisation: Normalisation
    pca: PCA
    steps: list[Index]
    is_noise: bool

    def sides(self, n_axes: int) -> Index:
        """The size of a working pixel."""
        return tuple(math.prod(step[axis] for step in self.steps) for axis in range(n_axes))

    def colours(self, image: Image, grid: Grid, sides: Index) -> Any:
        """The lazy views of blocks of `sides`, with the mask as a last band. See `as_level`."""
        weights = self.pca.weights
        n_bands = (
            (1 if self.normalisation.is_grey else image.pixels.shape[-1])
            if weights is None
            else weights.shape[1]
        )
        has_mask = image.valid is not None
        chunks = (*grid.downsampled(sides).chunks, (n_bands + has_mask,))
        meta = np.empty((0,) * image.pixels.ndim, np.uint8)
        view = partial(self._view, sides, has_mask)
        return _tiles(image, grid).map_blocks(view, chunks=chunks, meta=meta)

    def _view(self, sides: Index, has_mask: bool, tile: Image) -> UInt8:
        colours, used = self.pca.views(_normalised(tile, self.normalisation)).block_means(sides)
        if not has_mask:
            return colours
        mask = np.ones(colours.shape[:-1], bool) if used is None else used
        return np.concatenate([colours, mask[..., None]], axis=-1)


def as_level(block: UInt8) -> PyramidLevel:
    """A part of `Plan.colours`. Views have 1, 3 or 6 bands, so any other count has a mask."""
    if block.shape[-1] in (1, 3, 6):
        return PyramidLevel(np.require(block, requirements=("C", "W")), None)
    valid = block[..., -1] > 0
    return PyramidLevel(np.ascontiguousarray(block[..., :-1]), None if valid.all() else valid)


def make_plan(image: Image, side: int, workers: int | None) -> Plan | None:
    """Read every tile once, and a few of them again. None if all is masked."""
    grid = Grid.of(image.shape, side)
    tiles = _tiles(image, grid).to_delayed().ravel()
    crop_side = max(round((_CROPPED_PIXELS / len(tiles)) ** (1 / len(image.shape))), 4)
    tasks = [later(_survey, tile, crop_side) for tile in tiles]
    surveys, counts, crops = zip(*compute(tasks, "surveying", workers), strict=True)
    if not any(counts):
        return None
    sheet = _tile(*_stacked([(crop.pixels, crop.valid) for crop in crops]), image.is_rgb)
    normalisation = Normalisation.of(surveys, sheet)

    tasks = [
        later(_normalised, tiles[number], normalisation)
        for number in _telling(surveys, counts, normalisation)
    ]
    samples = [
        PyramidLevel(*_stacked(compute(tasks, "sampling", workers))),
        _normalised(sheet, normalisation),
    ]
    pca = PCA.of(samples)
    samples = [pca.views(sample) for sample in samples]
    is_noise = all(holds_only_noise(sample) for sample in samples)
    steps = _halvings_allowed(image, sum(counts), side, samples[0])
    return Plan(normalisation, pca, steps, is_noise)


def _tiles(image: Image, grid: Grid) -> Any:
    """A Dask array whose blocks are images. In one graph, pixels and mask share their reading."""
    pixels, axes = grid.cut(image.pixels), range(image.pixels.ndim)
    valid = (None, None) if image.valid is None else (grid.cut(image.valid), axes[:-1])
    return da.blockwise(_tile, axes, pixels, axes, *valid, is_rgb=image.is_rgb, meta=pixels)


def _tile(pixels: Array, valid: Bool | None, is_rgb: bool) -> Image:
    return Image(pixels, None if valid is None or valid.all() else valid, is_rgb)


def _normalised(tile: Image, normalisation: Normalisation) -> PyramidLevel:
    return PyramidLevel(normalisation.normalised(tile), tile.valid)


def _survey(tile: Image, crop_side: int) -> tuple[Survey, int, Image]:
    """The tile's survey, the count of its valid pixels, and its middle."""
    middle = tuple(slice(max(n - crop_side, 0) // 2, (n + crop_side) // 2) for n in tile.shape)
    valid = None if tile.valid is None else tile.valid[middle].copy()
    count = math.prod(tile.shape) if tile.valid is None else int(np.count_nonzero(tile.valid))
    return Survey.of(tile), count, Image(tile.pixels[middle].copy(), valid)


def _telling(
    surveys: Sequence[Survey], counts: Sequence[int], normalisation: Normalisation
) -> list[int]:
    """The tile of the widest range, and others, spread evenly, of at least half that."""
    spans = np.array([np.ptp([value_range([e]) for e in s.extremes], axis=1) for s in surveys])
    whole = np.ptp(normalisation.ranges, axis=1)
    shares = (spans / np.where(whole > 0, whole, 1)).max(axis=1).clip(max=1)
    grades = np.where(counts, np.floor(32 * shares + 0.4999), -1)  # Alike for every type
    wide = np.flatnonzero(2 * grades >= grades.max())
    spread = wide[(2 * np.arange(_N_SAMPLES - 1) + 1) * len(wide) // (2 * _N_SAMPLES - 2)]
    return sorted({int(grades.argmax()), *spread.tolist()})


def _stacked(parts: Sequence[tuple[Array, Bool | None]]) -> tuple[Array, Bool]:
    """Pixels and their mask, one part after another, with masked pixels between and beside."""
    starts = [0, *accumulate(len(pixels) + 1 for pixels, _ in parts)]
    widths = np.max([pixels.shape[1:] for pixels, _ in parts], axis=0)
    sheet = np.zeros((starts[-1] - 1, *widths), parts[0][0].dtype)
    used = np.zeros(sheet.shape[:-1], bool)
    for start, (pixels, valid) in zip(starts, parts, strict=False):
        place = (slice(start, start + len(pixels)), *map(slice, pixels.shape[1:-1]))
        sheet[place], used[place] = pixels, True if valid is None else valid
    return sheet, used


def _halvings_allowed(image: Image, n_valid: int, side: int, sample: PyramidLevel) -> list[Index]:
    """Halve until the image fits in one tile, but not past its working size."""
    usual = usual_downsampling(image.shape, n_valid, image.spacing)
    steps, shape = [], np.array(image.shape)
    for sides in islice(halvings(image.shape, image.spacing), int(math.log2(usual))):
        if shape.prod() > side ** len(shape):
            steps.append(sides)
            shape = -(-shape // sides)
    levels = accumulate(steps, PyramidLevel.block_means, initial=sample)
    views = [(level, 2**step) for step, level in enumerate(levels)]
    return _keeping_small_objects(steps, views[len(steps) > 1 :]) if steps else []


def revised(plan: Plan, downsampled: PyramidLevel) -> Plan:
    """The plan with fewer halvings, if the shrunk image shows small things that samples missed."""
    downsampling, halved = (
        2 ** len(plan.steps),
        downsampled.block_means((2,) * len(downsampled.shape)),
    )
    views = [(downsampled, downsampling), (halved, 2 * downsampling)]
    return plan._replace(steps=_keeping_small_objects(plan.steps, views))


def _keeping_small_objects(
    steps: list[Index], views: list[tuple[PyramidLevel, int]]
) -> list[Index]:
    """Things vary, so the field is judged as if it were to be halved once more."""
    return steps[: int(math.log2(max(allowed_downsampling(views, 2 << len(steps)), 1)))]
