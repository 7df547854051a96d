"""What a decoder is asked for: which part of a file, how large it may be, and whether lazily."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from gcut.io.decoders.lazy import lazy_samples
from gcut.io.decoders.part import BAND_AXES, Index, Part, Stored
from gcut.io.limits import BANDS_PER_PIXEL, MAX_LAZY_PIXELS, MAX_PIXELS, needs_tiles
from gcut.types.arrays import Array
from gcut.types.errors import InputError, OptionError
from gcut.types.extras import require_extra
from gcut.types.image import ChannelAxis
from gcut.types.method import check

Lazy = bool | Literal["auto"]

_OR_TRACK = "; or follow its objects through time with gcut track"
_UNKNOWN_AXES = "QI"


@dataclass(frozen=True)
class Request:
    """The options of `read`, with the `name` under which a lazy read reports its errors.

    With `stack_is_volume`, a stack is a volume even if neither the file nor `channel_axis` says so.
    """

    name: str
    channel_axis: ChannelAxis = "auto"
    plane: int | None = None
    time: int | None = None
    series: int | None = None
    max_pixels: int | None = None
    lazy: Lazy = False
    stack_is_volume: bool = False

    def __post_init__(self) -> None:
        for name in ("plane", "time", "series"):
            check(name, getattr(self, name), int | None, low=0)
        check("max_pixels", self.max_pixels, int | None, low=1)
        check("lazy", self.lazy, Literal[True, False, "auto"])
        if self.channel_axis != "auto":
            check("channel_axis", self.channel_axis, int | None, low=-8, high=8)

    def check_size(self, *shape: int, is_lazy: bool = False) -> None:
        """Refuse ([depth,] height, width, bands) by a header, before memory is spent on it."""
        if not all(shape):
            raise InputError("the image has no pixels")
        limit = self.max_pixels or (MAX_LAZY_PIXELS if is_lazy else MAX_PIXELS)
        if (needed := _count_pixels(shape)) > limit:
            size = " x ".join(map(str, shape[-2::-1]))
            deep = f" of {shape[-1]} bands" if shape[-1] > BANDS_PER_PIXEL else ""
            raise InputError(
                f"{size} pixels{deep} is over the limit of {limit:,} pixels: to raise it, "
                f"pass --max-pixels {needed} to gcut segment, or max_pixels to gcut.read"
            )

    def choose_series(self, count: int) -> int:
        """The number of the image to read, in a file that holds `count` separate ones."""
        return _choose("series", self.series, count, f"{count} separate images")

    def choose_frame(self, count: int) -> int:
        """The number of the frame to read, in a file that holds `count`."""
        if self.time is not None and self.plane is None:
            return _choose("time", self.time, count)
        return _choose("plane", self.plane, count, f"{count} frames", _OR_TRACK)

    def locate(self, axes: str, shape: tuple[int, ...]) -> tuple[str, Index]:
        """An array's axes as the options name them, and where the plane or volume lies."""
        if not all(shape):
            raise InputError("the image has no pixels")
        axes = self._with_channels(axes)
        chosen = {at: 0 for at, axis in enumerate(axes) if axis not in "YX" + BAND_AXES}
        stacked = [at for at in chosen if shape[at] > 1]
        if self.time is not None:
            at = axes.find("T")
            chosen[at] = _choose("time", self.time, shape[at] if at >= 0 else 1)
            stacked = [other for other in stacked if other != at]

        if self.plane is None and len(stacked) == 1 and self._is_depth(axes, stacked[0]):
            del chosen[stacked[0]]
            axes = "".join(
                "Z" if at in stacked else axis.replace("Z", "Q") for at, axis in enumerate(axes)
            )
        else:
            sizes = [shape[at] for at in stacked]
            plane = _choose("plane", self.plane, math.prod(sizes), *_ask(axes, shape, stacked))
            chosen |= zip(stacked, map(int, np.unravel_index(plane, sizes or 1)), strict=False)
        return axes, tuple(chosen.get(at, slice(None)) for at in range(len(axes)))

    def fetch(self, part: Part) -> Array:
        """The part's samples: in memory, or as a Dask array."""
        if part.dtype.kind == "c":
            raise InputError("its values are complex numbers: save their magnitude instead")
        is_lazy = self._is_too_large(part) if self.lazy == "auto" else bool(self.lazy)
        self.check_size(*part.shape, is_lazy=is_lazy)
        if not is_lazy:
            return part[()]
        require_extra("dask", f"reading {math.prod(part.shape[:-1]):,} pixels tile by tile")
        # A piece is decoded whole, so only that bounds the memory.
        if math.prod(part.in_space(part.stored.chunks)) > (self.max_pixels or MAX_PIXELS):
            raise InputError("it is compressed in pieces too large to decode: save it in tiles")
        return lazy_samples(part, self.name)

    def find(self, stored: Stored, axes: str) -> Part:
        return Part(stored, *self.locate(axes, stored.shape))

    def _is_too_large(self, part: Part) -> bool:
        if _count_pixels(part.shape) > (self.max_pixels or MAX_PIXELS):
            return True
        return needs_tiles(part.shape, part.dtype.itemsize)

    def _with_channels(self, axes: str) -> str:
        """A file's own bands outrank `channel_axis`."""
        if self.channel_axis in ("auto", None) or len(axes) == 2 or _has_bands(axes):
            return axes
        if self.channel_axis not in range(-len(axes), len(axes)):
            raise OptionError(f"channel_axis={self.channel_axis} does not fit {len(axes)} axes")
        place = int(self.channel_axis) % len(axes)
        others = (axes[:place] + axes[place + 1 :])[:-2] + "YX"
        return others[:place] + "C" + others[place:]

    def _is_depth(self, axes: str, at: int) -> bool:
        if axes[at] not in _UNKNOWN_AXES:
            return axes[at] == "Z"
        if self.channel_axis == "auto" or self.channel_axis is None:
            return self.stack_is_volume or self.channel_axis is None
        return axes[self.channel_axis % len(axes)] in BAND_AXES


def _count_pixels(shape: tuple[int, ...]) -> int:
    return math.prod(shape[:-1]) * max(shape[-1], BANDS_PER_PIXEL) // BANDS_PER_PIXEL


def _has_bands(axes: str) -> bool:
    return any(axis in BAND_AXES for axis in axes)


def _ask(axes: str, shape: tuple[int, ...], stacked: list[int]) -> tuple[str, str]:
    """What a stack holds, and what else can be done with it than to take a plane."""
    letters = "".join(axes[at] for at in stacked)
    is_named = not any(axis in _UNKNOWN_AXES for axis in letters)
    content = f"a stack of {math.prod(shape[at] for at in stacked)} planes (shape {shape}"
    content += f", axes {axes})" if is_named else ")"
    advice = ""
    if sorted(letters) == ["T", "Z"]:
        advice += "; or take the volume at one time with --time N (time=N)"
    if letters == "T":
        advice += "; or take one time with --time N (time=N)"
    if not is_named and len(letters) == 1:
        advice += "; or say that it is a volume with --volume (channel_axis=None)"
        advice += " or --spacing Z,Y,X"
    if not is_named and not _has_bands(axes):
        advice += "; or name an axis of bands with --channel-axis"
    return content, advice + _OR_TRACK * ("T" in letters or not is_named)


def _choose(
    option: str, chosen: int | None, count: int, content: str = "", advice: str = ""
) -> int:
    if chosen is None and count > 1:
        raise InputError(
            f"the file holds {content}: pass --{option} N ({option}=N in Python), "
            f"from 0 to {count - 1}{advice}"
        )
    if chosen is not None and chosen >= count:
        raise InputError(f"there is no {option} {chosen}: the last is {count - 1}")
    return chosen or 0
