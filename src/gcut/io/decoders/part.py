"""The plane or volume that was chosen from a stored array, readable one window at a time."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Protocol

import numpy as np

from gcut.types.arrays import Array

Index = tuple[int | slice, ...]
Window = tuple[slice, ...]

# Axes go by tifffile's letters. These are channels, and the samples of a colour.
BAND_AXES = "CS"
_LETTERS = {
    name: letter
    for letter, names in {
        "T": "t time",
        "C": "c channel channels band bands wavelength",
        "Z": "z",
        "Y": "y lat latitude row",
        "X": "x lon longitude col column",
    }.items()
    for name in names.split()
}


def axis_letter(name: object, unknown: str = "Q") -> str:
    """The letter for a dimension's name in xarray, NetCDF or Zarr."""
    return _LETTERS.get(str(name).lower(), unknown)


class Stored(Protocol):
    """An array on disk. It holds no open file, so it can be sent to another process."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    @property
    def dtype(self) -> np.dtype[Any]: ...

    @property
    def chunks(self) -> tuple[int, ...]:
        """The shape of the least piece that can be decoded."""

    def __getitem__(self, index: Index, /) -> Array: ...


@dataclass(frozen=True)
class Uncompressed:
    """An array whose bytes lie in a file as they would in memory."""

    path: Path
    offset: int
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    order: Literal["C", "F"] = "C"

    def __post_init__(self) -> None:
        if self.offset + math.prod(self.shape) * self.dtype.itemsize > self.path.stat().st_size:
            raise EOFError("the file ends before its pixels do")

    @property
    def chunks(self) -> tuple[int, ...]:
        return (1,) * len(self.shape)

    def __getitem__(self, index: Index, /) -> Array:
        if np.broadcast_to(0, self.shape)[index].size == (size := math.prod(self.shape)):
            # Copying from a map would hold the whole file twice.
            flat = np.fromfile(self.path, self.dtype, size, offset=self.offset)
            return flat.reshape(self.shape, order=self.order)[index]
        # A map that stayed open would keep all that was read through it resident.
        mapped = np.memmap(self.path, self.dtype, "r", self.offset, self.shape, self.order)
        return np.array(mapped[index])


@dataclass(frozen=True, eq=False)
class Part:
    """Some of a stored array, as ([depth,] height, width, bands) in this machine's byte order.

    Attributes
    ----------
    axes : str
        A letter for each axis of `stored`.
    index : tuple
        For each axis, the place that was chosen or a whole slice.
    """

    stored: Stored
    axes: str
    index: Index

    @property
    def kept(self) -> str:
        pairs = zip(self.axes, self.index, strict=True)
        return "".join(axis for axis, place in pairs if isinstance(place, slice))

    @property
    def space(self) -> str:
        return "ZYX" if "Z" in self.kept else "YX"

    @property
    def shape(self) -> tuple[int, ...]:
        pairs = zip(self.axes, self.stored.shape, strict=True)
        n_bands = math.prod(size for axis, size in pairs if axis in BAND_AXES)
        return (*self.in_space(self.stored.shape), n_bands)

    @property
    def ndim(self) -> int:
        return len(self.space) + 1

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.stored.dtype.newbyteorder("=")

    def in_space(self, values: Any) -> tuple[Any, ...]:
        """Of a value for each stored axis, those of [depth,] height and width."""
        return tuple(values[self.axes.index(axis)] for axis in self.space)

    def __getitem__(self, window: Window, /) -> Array:
        """All the bands of a window. The empty window is the whole."""
        spans = dict(zip(self.space, window, strict=False))
        index = tuple(spans.get(axis, at) for axis, at in zip(self.axes, self.index, strict=True))
        order = [self.kept.index(axis) for axis in self.space]
        samples = np.moveaxis(self.stored[index], order, range(len(order)))
        native = np.asarray(samples, self.dtype, order="C")
        return native.reshape(*native.shape[: len(order)], self.shape[-1])
