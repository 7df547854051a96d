"""The ways in which a method goes over an image, here for the one tile of an image in memory."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from gcut.graph.labels import put_in_raster_order
from gcut.runtime.threads import available_cores
from gcut.tiling.tile import Index, Labelled, Seam, Stitched, Tile
from gcut.types.arrays import Array, Int32
from gcut.types.image import Image

Result = TypeVar("Result")


@dataclass(frozen=True)
class Tiler:
    """Calls each stage once, on the whole image. `DaskTiler` calls it on each tile."""

    workers: int | None = None

    @property
    def threads(self) -> int:
        """How many threads one tile's stage may use."""
        return self.workers or available_cores()

    def map(
        self, function: Callable[[Image, Tile], Result], image: Image, stage: str, halo: int = 0
    ) -> list[Result]:
        """What `function` makes of each tile with its halo."""
        return [function(image, Tile.covering(image.shape))]

    def sample(self, image: Image) -> Image:
        """An image in memory, with the same statistics."""
        return image

    def load(self, image: Image) -> Image:
        """The same image in memory."""
        return image

    def transform(
        self, function: Callable[[Image], Image], image: Image, n_bands: int, block: Index = ()
    ) -> Image:
        """An image of `n_bands` bytes for each pixel, or for each `block` of pixels."""
        return function(image)

    def label(
        self,
        function: Callable[..., Labelled | None],
        join: Callable[[Any, Any], Seam],
        image: Image,
        stage: str,
        coarse: tuple[Array, Index] | None = None,
    ) -> Stitched:
        """Call `function(window, tile)` on each tile with its halo, and `join` at each seam.

        `coarse` is an array with one value for each block of pixels, and that block. Its window
        is then a third argument. `function` gives None for a tile that is all masked.
        """
        labelled = function(image, Tile.covering(image.shape), *(coarse or ())[:1])
        assert labelled
        pieces = np.arange(labelled.graph.n_regions, dtype=np.int32)
        return Stitched(labelled.labels, labelled.graph, pieces, [labelled.about])

    def raster_order(self, leaves: Int32, n_leaves: int) -> Array:
        """The numbers of leaves, in the order of their first pixels."""
        return put_in_raster_order(leaves.flatten(), n_leaves)
