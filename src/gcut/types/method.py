"""What a method is: a frozen dataclass of settings, with one function from a job to an outcome."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from os import PathLike, fspath
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, ClassVar, Literal, TypeVar, get_args, get_origin

import numpy as np

from gcut.types.arrays import Bool, Int32, UInt8
from gcut.types.cues import Cues
from gcut.types.errors import OptionError
from gcut.types.hierarchy import Hierarchy
from gcut.types.image import Image
from gcut.types.model import Model

Value = TypeVar("Value")


@dataclass(frozen=True, eq=False)
class Job:
    """What a method is given. At least one pixel is valid.

    Attributes
    ----------
    image : Image
        For its shape, mask and spacing. Most methods read `normalised`, not its pixels.
    normalised : ([depth,] height, width, bands) array
        The pixels normalised to 0-255, the same for any type and range, and 0 where masked.
        Grey that was stored as RGB has one band.
    contrast : float
        The range that was stretched, over the least range that holds it and zero: 0 to 1.
    n_regions : int or None
        The count that will be asked of the hierarchy. A method need only put it on offer.
    markers : ([depth,] height, width) array or None
        The user's scribbles: 0 where there is none or the image is masked, and not 0 everywhere.
    ranges : sequence of (low, high)
        The values that were stretched: one range for all bands, or one for each.
    tile_size : int or None
        The side of the tiles of a lazy image, whose `normalised` is lazy too.
    n_valid : int
        The number of valid pixels, which a lazy image would have to be read again to tell.
    """

    image: Image
    normalised: UInt8
    contrast: float
    n_regions: int | None
    seed: int
    workers: int
    markers: Int32 | None = None
    ranges: Sequence[tuple[float, float]] = ()
    tile_size: int | None = None
    n_valid: int = 0

    @property
    def is_rgb(self) -> bool:
        return self.image.is_rgb and self.normalised.shape[-1] == 3


@dataclass(frozen=True, eq=False)
class Outcome:
    """What a method returns.

    Attributes
    ----------
    classes : ([depth,] height, width) array or None
        The method's own labelling, from 1 and 0 where masked, if its classes can fall apart.
    derived : mapping
        Values that were worked out from the data, for the record.
    answer : function or None
        Gives the outcome for other markers, if the method can do so with no new run.
    foreground : ([depth,] height, width) bool array or None
        Which pixels belong to objects, if the method can tell.
    """

    hierarchy: Hierarchy
    classes: Int32 | None = None
    derived: Mapping[str, float | str] = field(default_factory=dict)
    answer: "Callable[[Int32], Outcome] | None" = None
    foreground: Bool | None = None
    cues: Cues | None = None


def setting(default: Value, about: str, low: float = -math.inf, high: float = math.inf) -> Value:
    """Declare a method's setting, with one line about it and, for a number, its limits."""
    return field(default=default, metadata={"about": about, "low": low, "high": high})


@dataclass(frozen=True, kw_only=True)
class Method(ABC):
    """A way to segment. The first line of a subclass's docstring is its summary.

    Subclasses import their steps inside `run`, which keeps Numba out of `gcut --help`.

    Markers that are "needed" come in the job. "optional" ones steer the outcome afterwards.
    """

    name: ClassVar[str]
    needs_extra: ClassVar[bool] = False
    takes_volumes: ClassVar[bool] = False
    markers: ClassVar[Literal["refused", "optional", "needed"]] = "refused"

    def __post_init__(self) -> None:
        for declared in fields(self):
            if declared.metadata:
                low, high = declared.metadata["low"], declared.metadata["high"]
                value = getattr(self, declared.name)
                check(declared.name, value, declared.type, low, high)
                if isinstance(value, np.generic | PathLike):  # Settings go into JSON as they are.
                    plain = value.item() if isinstance(value, np.generic) else fspath(value)
                    object.__setattr__(self, declared.name, plain)

    def recorded_settings(self) -> dict[str, Any]:
        """The declared settings. A file is named without its path, which may be private."""

        def named(value: Any, default: Any) -> Any:
            if isinstance(value, Model):
                return value.name
            return Path(value).name if isinstance(value, str) and value != default else value

        return {f.name: named(getattr(self, f.name), f.default) for f in fields(self) if f.metadata}

    @abstractmethod
    def run(self, job: Job) -> Outcome:
        """Segment the job's image."""


def check(name: str, value: Any, kind: Any, low: float = -math.inf, high: float = math.inf) -> None:
    """Raise an `OptionError` unless `value` is of the type `kind` and within the limits."""
    if isinstance(kind, UnionType):
        if value is None and NoneType in get_args(kind):
            return
        kinds = [each for each in get_args(kind) if each is not NoneType]
        kind = next((each for each in kinds[1:] if isinstance(value, each)), kinds[0])
    if get_origin(kind) is Literal or kind is bool:
        choices = get_args(kind) or (True, False)
        if value not in choices:
            listed = ", ".join(map(str, choices))
            raise OptionError(f"{name} must be one of {listed}, not {value!r}")
        return
    if kind is Model:
        return
    if kind is str:
        if not isinstance(value, str | PathLike):
            raise OptionError(f"{name} must be text, not {value!r}")
        return
    number, noun = (Integral, "a whole number") if kind is int else (Real, "a number")
    is_number = isinstance(value, number) and not isinstance(value, bool) and math.isfinite(value)
    if not is_number or not low <= value <= high:
        limits = f"of at least {low}" if high == math.inf else f"from {low} to {high}"
        raise OptionError(f"{name} must be {noun} {limits}, not {value!r}")
