"""Units of length, under the names that file formats give them."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple, Self

from gcut.types.errors import OptionError
from gcut.types.image import Image

PixelSize = tuple[tuple[float, ...] | None, str | None]


class Unit(NamedTuple):
    metres: float
    ngff_name: str
    other_names: tuple[str, ...] = ()


UNITS = {
    "pm": Unit(1e-12, "picometer"),
    "Å": Unit(1e-10, "angstrom", ("\N{ANGSTROM SIGN}", "\\u00C5", "\\u212B")),
    "nm": Unit(1e-9, "nanometer"),
    "µm": Unit(
        1e-6, "micrometer", ("um", "micron", "microns", "\\u00B5m", "\N{GREEK SMALL LETTER MU}m")
    ),
    "mm": Unit(1e-3, "millimeter"),
    "cm": Unit(1e-2, "centimeter"),
    "m": Unit(1, "meter"),
    "km": Unit(1e3, "kilometer"),
    "inch": Unit(0.0254, "inch", ("in", "inches")),
    "US survey ft": Unit(1200 / 3937, "foot"),
    "ft": Unit(0.3048, "foot"),
}

_SYMBOLS = {
    name: symbol for symbol, unit in UNITS.items() for name in (unit.ngff_name, *unit.other_names)
}


def conversion(source: str | None, target: str | None) -> float:
    """What a length in one unit is multiplied by to give it in another. 1 if either is unknown."""
    first, second = (UNITS.get(_SYMBOLS.get(name or "", name or "")) for name in (source, target))
    return first.metres / second.metres if first and second else 1


def in_one_unit(sizes: Sequence[float], names: Sequence[str | None]) -> PixelSize:
    """A pixel's sides in the unit of the last, if they are all lengths. None is no unit."""
    units = [None if name in ("", "pixel", "pixels", "reference frame") else name for name in names]
    units = [unit and _SYMBOLS.get(unit, unit) for unit in units]
    if not all(0 < size < math.inf for size in sizes):
        return None, None
    if len(set(units)) == 1:
        # Without a unit, only a volume's proportions are worth knowing.
        is_telling = units[0] or (len(sizes) == 3 and len(set(sizes)) > 1)
        return (tuple(map(float, sizes)), units[0]) if is_telling else (None, None)
    metres = [UNITS[unit].metres for unit in units if unit in UNITS]
    if len(metres) < len(units):  # In a kymograph, rows are times.
        return None, None
    converted = (size * (each / metres[-1]) for size, each in zip(sizes, metres, strict=True))
    return tuple(float(f"{size:.12g}") for size in converted), units[-1]


class Length(NamedTuple):
    """A setting's length: in a unit, or else in pixels."""

    name: str
    size: float
    unit: str | None

    @classmethod
    def of(cls, name: str, given: float | str) -> Self:
        """From a number, or from text such as "30", "120m" or "8 um"."""
        parts = re.fullmatch(r"\s*(\d*\.?\d+(?:e[-+]?\d+)?)\s*(?:px|pixels|(.*?))\s*", str(given))
        unit = parts and _SYMBOLS.get(parts[2], parts[2])
        if not parts or not 0 < float(parts[1]) < math.inf or (unit and unit not in UNITS):
            raise OptionError(
                f"{name} must be a positive number of pixels, or a length such as 8um or 120m, "
                f"not {given!r}"
            )
        return cls(name, float(parts[1]), unit or None)

    def in_pixels(self, image: Image) -> float:
        """In a volume, along the axis of the finest voxels."""
        if not self.unit:
            return self.size
        if not image.spacing or image.unit not in UNITS:
            raise OptionError(
                f"{self.name} is in {self.unit}, but the image does not say how large its pixels "
                "are: give it in pixels"
            )
        side = min(image.spacing) if image.is_volume else math.sqrt(math.prod(image.spacing))
        return self.size * UNITS[self.unit].metres / (side * UNITS[image.unit].metres)
