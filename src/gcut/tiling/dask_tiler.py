"""Going over a lazy image tile by tile, on the active Dask scheduler."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, repeat
from typing import Any

import dask.array as da
import numpy as np

from gcut.tiling import stitching
from gcut.tiling.grid import Grid, compute, constant, later
from gcut.tiling.tile import BLOCK_SIDES, Index, Labelled, Seam, Stitched, Tile
from gcut.tiling.tiler import Result, Tiler
from gcut.types.arrays import Array, Bool, Int32, UInt8, is_lazy
from gcut.types.image import Image

_LEAST_HALO = 4  # In pixels of a downsampled image
_SAMPLED_PIXELS = 1 << 20  # From the middles of all tiles together


@dataclass(frozen=True)
class DaskTiler(Tiler):
    """See `Tiler`. Tiles have about `side` pixels along each axis."""

    side: int = 2048

    @property
    def threads(self) -> int:
        return 1

    def map(
        self, function: Callable[[Image, Tile], Result], image: Image, stage: str, halo: int = 0
    ) -> list[Result]:
        grid = self._grid(image, halo=halo)
        tasks = map(later, repeat(function), _windows(image, grid), grid.tiles())
        return compute(list(tasks), stage, self.workers)

    def sample(self, image: Image) -> Image:
        n_tiles = int(np.prod(self._grid(image).counts))
        side = max(round((_SAMPLED_PIXELS / n_tiles) ** (1 / len(image.shape))), 4)
        return _stacked(self.map(partial(_middle, side), image, "sampling"))

    def load(self, image: Image) -> Image:
        if image.valid is None:
            return Image(*compute([image.pixels], "downsampling", self.workers))
        both = da.concatenate([image.pixels, image.valid[..., None]], axis=-1)  # Read once
        (packed,) = compute([both], "downsampling", self.workers)
        return _window(packed[..., :-1], packed[..., -1] > 0, image.is_rgb)

    def transform(
        self, function: Callable[[Image], Image], image: Image, n_bands: int, block: Index = ()
    ) -> Image:
        block = block or (1,) * len(image.shape)
        grid, axes = self._grid(image, block), range(image.pixels.ndim)
        pixels, has_mask = grid.cut(image.pixels), image.valid is not None
        valid = (grid.cut(image.valid), axes[:-1]) if has_mask else (None, None)
        # The mask travels as a last band, so that it and the pixels are worked out together.
        packed = da.blockwise(
            partial(_transformed, function, image.is_rgb),
            *(axes, pixels, axes, *valid),
            adjust_chunks=dict(enumerate((*grid.downsampled(block).chunks, (n_bands + has_mask,)))),
            meta=np.empty((0,) * len(axes), np.uint8),
        )
        return Image(packed[..., :-1], packed[..., -1] > 0) if has_mask else Image(packed)

    def label(
        self,
        function: Callable[..., Labelled | None],
        join: Callable[[Any, Any], Seam],
        image: Image,
        stage: str,
        coarse: tuple[Array, Index] | None = None,
    ) -> Stitched:
        block = coarse[1] if coarse else (1,)
        grid = self._grid(image, block, _unit(image, block))
        others = [grid.downsampled(block).windows(coarse[0])] if coarse else []
        arguments = repeat(constant(function)), _windows(image, grid), grid.tiles(), *others
        tasks = list(map(later, repeat(_packed), *arguments))
        return stitching.stitch(grid, tasks, join, stage, self.workers)

    def raster_order(self, leaves: Int32, n_leaves: int) -> Array:
        if not is_lazy(leaves):
            return super().raster_order(leaves, n_leaves)
        return stitching.raster_order(leaves, n_leaves, self.workers)

    def _grid(self, image: Image, block: Index = (1,), halo: int = 0) -> Grid:
        return Grid.of(image.shape, self.side + -self.side % _unit(image, block), halo)


def _unit(image: Image, block: Index) -> int:
    """The depth of a labelled tile's halo, of which its side is a multiple."""
    return max(BLOCK_SIDES[len(image.shape)], _LEAST_HALO * max(block))


def _windows(image: Image, grid: Grid) -> list[Any]:
    """Tasks that give each tile with its halo, as an image."""
    masks = repeat(None) if image.valid is None else grid.windows(image.valid)
    return list(
        map(later, repeat(_window), grid.windows(image.pixels), masks, repeat(image.is_rgb))
    )


def _window(pixels: Array, valid: Bool | None, is_rgb: bool) -> Image:
    valid = None if valid is None or valid.all() else np.require(valid, None, ("C", "W"))
    return Image(pixels, valid, is_rgb)


def _transformed(
    function: Callable[[Image], Image], is_rgb: bool, pixels: Array, valid: Bool | None
) -> UInt8:
    new = function(_window(pixels, valid, is_rgb))
    if valid is None:
        return new.pixels
    mask = np.ones(new.shape, bool) if new.valid is None else new.valid
    return np.concatenate([new.pixels, mask[..., None]], axis=-1)


def _packed(
    function: Callable[..., Labelled | None], window: Image, tile: Tile, *others: Any
) -> Any:
    labelled = function(window, tile, *others)
    return labelled and (stitching.Pieces.of(labelled, tile), labelled.faces)


def _middle(side: int, image: Image, tile: Tile) -> Image:
    box = tuple(slice(max((size - side) // 2, 0), (size + side) // 2) for size in image.shape)
    valid = None if image.valid is None else image.valid[box].copy()
    return replace(image, pixels=image.pixels[box].copy(), valid=valid)


def _stacked(parts: Sequence[Image]) -> Image:
    """One part after another, with masked pixels between and beside."""
    starts = [0, *accumulate(len(part.pixels) + 1 for part in parts)]
    widths = np.max([part.pixels.shape[1:] for part in parts], axis=0)
    sheet = np.zeros((starts[-1] - 1, *widths), parts[0].pixels.dtype)
    used = np.zeros(sheet.shape[:-1], bool)
    for start, part in zip(starts, parts, strict=False):
        place = (slice(start, start + len(part.pixels)), *map(slice, part.shape[1:]))
        sheet[place], used[place] = part.pixels, True if part.valid is None else part.valid
    return Image(sheet, used, parts[0].is_rgb)
