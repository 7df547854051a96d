"""Which tiler an image gets."""

from gcut.tiling.tile import BLOCK_SIDES
from gcut.tiling.tiler import Tiler
from gcut.types.image import Image

_SIDES = {2: (2048, 1024, 512), 3: (192, 128, 64)}  # By axes, for up to 4, 16 and more bands


def tile_side(image: Image, asked: int | None) -> int:
    n_bands = image.pixels.shape[-1]
    side = asked or _SIDES[len(image.shape)][(n_bands > 4) + (n_bands > 16)]
    return side + -side % BLOCK_SIDES[len(image.shape)]


def tiler_for(image: Image, side: int | None, workers: int | None) -> Tiler:
    if not image.is_lazy:
        return Tiler(workers)
    from gcut.tiling.dask_tiler import DaskTiler

    return DaskTiler(workers, tile_side(image, side))
