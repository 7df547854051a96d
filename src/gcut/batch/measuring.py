"""The options for which regions are saved and what is told of them, light enough for `--help`."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from gcut.types.errors import OptionError
from gcut.types.measures import checked_extra

if TYPE_CHECKING:
    from gcut.io.listing import Listing
    from gcut.segmentation import Segmentation
    from gcut.types.image import Image


@dataclass(frozen=True, kw_only=True)
class Measuring:
    """What becomes of each result.

    Parameters
    ----------
    objects
        Give the background the label 0 in every output, and count only the objects.
    clear_border
        As --objects, and leave out those that the image's edge or its mask cuts.
    measure
        What the table measures, if not the segmented bands: all, a list of bands, or another image.
    extra
        Slower measures for the table, separated by commas: median, solidity.
    simplify
        Simplify polygons by about so many pixels. Neighbours still meet without gaps.
    """

    objects: bool = False
    clear_border: bool = False
    measure: str | None = None
    extra: str | None = None
    simplify: float = 0

    def __post_init__(self) -> None:
        checked_extra(self._extra)
        if not 0 <= self.simplify < math.inf:
            raise OptionError(f"--simplify must be a number of at least 0, not {self.simplify}")

    @property
    def keeps_objects(self) -> bool:
        return self.objects or self.clear_border

    @property
    def noun(self) -> str:
        return "object" if self.keeps_objects else "region"

    @property
    def other_image(self) -> Path | None:
        """The file that `measure` names. A band's name has no extension."""
        path = Path(self.measure or "")
        return path if len(path.parts) > 1 or (path.suffix and path.exists()) else None

    def listing(self, result: "Segmentation", measured: "Image | None", path: str) -> "Listing":
        from gcut.io.listing import Listing

        if self.keeps_objects:
            result = result.objects(clear_border=self.clear_border)
        return Listing(result, measured, self._extra, self.simplify, path)

    @property
    def _extra(self) -> list[str]:
        return [name.strip() for name in self.extra.split(",")] if self.extra else []
