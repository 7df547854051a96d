"""A result whose labels are lazy."""

import math
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import repeat
from typing import Any, Self

import numpy as np

from gcut.io.limits import MAX_PIXELS
from gcut.measure.intensity import Intensities, combine_intensities, tile_intensities
from gcut.measure.polygons import Polygons
from gcut.measure.table import Measurer
from gcut.measure.tally import Tally, combine, tally_tile
from gcut.segmentation import OverlayStyle, Segmentation
from gcut.tiling.grid import Grid, compute, later
from gcut.types.arrays import Array, Bool, Float32, Int32, UInt8
from gcut.types.errors import OptionError
from gcut.types.image import Image

_OVERLAY_PIXELS = 4096**2


@dataclass(frozen=True, eq=False, repr=False)
class TiledSegmentation(Segmentation):
    """A `Segmentation` whose `labels` are a Dask array, painted from compressed tiles.

    `at`, `merge`, `objects`, `table` and a reduced `overlay` go tile by tile. What needs the
    whole image goes through `loaded`.
    """

    @classmethod
    def of(cls, result: Segmentation, image: Image, side: int) -> Self:
        """A result in memory, with the lazy labels that a lazy image is promised."""
        return cls(**_arguments(result, image, Grid.of(image.shape, side).cut))

    def loaded(self) -> Segmentation:
        if (size := math.prod(self.image.shape)) > MAX_PIXELS:
            raise OptionError(
                f"this needs the whole image in memory, and {size:,} pixels are over the limit of "
                f"{MAX_PIXELS:,}: ask for labels, polygons in a file, the overlay, or the table "
                "with no extra measure"
            )
        return Segmentation(**_arguments(self, self.image.loaded(), np.asarray))

    def overlay(self, style: OverlayStyle = "outlines") -> UInt8:
        """The picture of every nth pixel along each axis, so that 4096 x 4096 are left at most."""
        image, step = self.image, 1
        while math.prod(-(-size // step) for size in image.shape) > _OVERLAY_PIXELS:
            step += 1
        few = (slice(None, None, step),) * len(image.shape)
        valid = self.labels >= 0 if image.valid is None else image.valid
        parts = [image.pixels[few], valid[few], self.scales.leaves[few]]
        pixels, valid, leaves = compute(parts, "drawing", None)
        small = replace(image, pixels=pixels, valid=None).masked(valid)
        scales = replace(self.scales, leaves=leaves)
        return Segmentation(small, scales, self.n_regions, self.settings, {}).overlay(style)

    def boundary_strength(self) -> Float32:
        return self.loaded().boundary_strength()

    def cutouts(self) -> Iterator[UInt8]:
        return self.loaded().cutouts()

    def _measurer(self) -> Measurer:
        return self._kept_measurer

    @cached_property
    def _kept_measurer(self) -> Measurer:
        """Kept, since each of its passes goes over all tiles."""
        valid = self.image.valid
        if valid is not None and not self.holds_objects:
            valid = self.labels > 0  # Which spares reading the image again
        return _TiledMeasurer(self.labels, self.n_regions, self.image, valid, self.foreground)

    def _trace(self, simplify: float) -> Iterator[Polygons]:
        from gcut.tiling.polygons import stream_polygons

        return stream_polygons(self.labels, self._measurer().tally, simplify)

    def _leaf_edges(self) -> Int32:
        return (_tally(self.scales.leaves + 1).pairs - 1).astype(np.int32)


class _TiledMeasurer(Measurer):
    @cached_property
    def tally(self) -> Tally:
        return _tally(self.labels)

    def table(self, measured: Image | None, extra: Collection[str]) -> dict[str, Array]:
        """The caller may change the columns, and the tally is kept."""
        return {name: column.copy() for name, column in super().table(measured, extra).items()}

    def intensities(self, pixels: Array, valid: Bool | None = None) -> Intensities:
        grid = _grid(self.labels)
        tiles = (
            repeat(None) if a is None else grid.windows(a) for a in (self.labels, pixels, valid)
        )
        tasks = list(map(later, repeat(tile_intensities), *tiles))
        return combine_intensities(compute(tasks, "measuring", None))


def _grid(labels: Any, halo: int = 0) -> Grid:
    return Grid(labels.chunks, (halo,) * labels.ndim)


def _tally(labels: Any) -> Tally:
    grid = _grid(labels, halo=1)
    tiles = zip(grid.windows(labels, beyond=0), grid.tiles(), strict=True)
    tasks = [later(tally_tile, rimmed, tile.origin) for rimmed, tile in tiles]
    return combine(compute(tasks, "measuring", None))


def _arguments(result: Segmentation, image: Image, convert: Callable[[Any], Any]) -> dict[str, Any]:
    """Those that make the same result, but of this image and with its arrays converted."""
    same = {field.name: getattr(result, field.name) for field in fields(result) if field.init}
    scales = replace(result.scales, leaves=convert(result.scales.leaves))
    foreground = None if result.foreground is None else convert(result.foreground)
    return same | {"image": image, "scales": scales, "foreground": foreground}
