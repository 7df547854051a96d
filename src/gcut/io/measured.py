"""Another image, to be measured within a result's regions."""

from gcut.io.grids import aligned
from gcut.io.reading import ImageSource, as_image
from gcut.types.errors import InputError
from gcut.types.image import ChannelAxis, Image


def as_measured(source: ImageSource, like: Image) -> Image:
    """An image on the grid of `like`, whose shape tells which axis of an array holds the bands.

    If both have a place on the map or in a scanner, it is resampled by that.
    """
    shape = tuple(getattr(source, "shape", ()))
    axes: dict[tuple[int, ...], ChannelAxis] = {shape[1:]: 0, shape[:-1]: -1, shape: None}
    axis = axes.get(like.shape, None if like.is_volume else "auto")
    image = aligned(like, as_image(source, None, axis, lazy=like.is_lazy))
    if image.shape != like.shape:
        raise InputError(f"the measured image's shape is {image.shape}, not {like.shape}")
    return image if like.is_lazy else image.loaded()
