"""The formats of Zeiss, Nikon and Leica microscopes, through BioIO."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from bioio import BioImage

from gcut.io.decoders.part import Index
from gcut.io.decoders.raster import Raster
from gcut.io.decoders.request import Request
from gcut.types.arrays import Array
from gcut.types.units import in_one_unit


@dataclass(frozen=True)
class Scene:
    """One of a file's images.

    Of a LIF, only BioIO's Dask arrays read less than the whole. Of a CZI, they give wrong colours.
    """

    image: Any
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    chunks: tuple[int, ...]
    through_dask: bool

    def __getitem__(self, index: Index, /) -> Array:
        chosen: dict[str, Any] = dict(zip(self.image.dims.order, index, strict=True))
        kept = "".join(axis for axis, at in chosen.items() if isinstance(at, slice))
        sizes = self.image.dims
        spans = {axis: slice(*chosen.pop(axis).indices(sizes[axis][0])) for axis in kept}
        if self.through_dask:
            lazy = self.image.get_image_dask_data(kept, **chosen, **spans)
            return np.asarray(lazy.compute(scheduler="synchronous"))
        return np.asarray(self.image.get_image_data(kept, **chosen, **spans))


def decode_microscopy(path: Path, request: Request, plugin: str) -> Raster:
    """Each scene is a series, and the tiles of a mosaic are stitched."""
    image = BioImage(path, reader=import_module(f"bioio_{plugin}").Reader)
    image.set_scene(request.choose_series(len(image.scenes)))
    axes, shape = image.dims.order, tuple(image.shape)
    chunks = tuple(size if axis in "YXS" else 1 for axis, size in zip(axes, shape, strict=True))
    part = request.find(Scene(image, shape, np.dtype(image.dtype), chunks, plugin == "lif"), axes)
    samples = request.fetch(part)
    sizes = [abs(getattr(image.physical_pixel_sizes, axis) or 0) for axis in part.space]
    is_calibrated = plugin != "nd2" or sizes[-1] != 1  # Its reader gives 1 for an unknown size.
    spacing, unit = in_one_unit(sizes, ["µm"] * len(sizes)) if is_calibrated else (None, None)
    if "S" in axes and samples.shape[-1] == 3:  # CZI and ND2 store blue first.
        return Raster(samples[..., ::-1], "rgb", spacing=spacing, unit=unit)
    names = tuple(map(str, image.channel_names)) if "S" not in axes else ()
    return Raster(samples, "bands", names=names, spacing=spacing, unit=unit)
