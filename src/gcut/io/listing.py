"""What the outputs that list regions one by one are made from."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from gcut.report.command import Command
from gcut.types.arrays import Array
from gcut.types.image import Image

if TYPE_CHECKING:
    from gcut.measure.polygons import Polygons
    from gcut.segmentation import Segmentation


@dataclass(frozen=True, eq=False)
class Listing:
    """A result, and how its regions are measured and outlined. Its outputs share one table.

    Attributes
    ----------
    path : str or None
        What tells the image from the others of its batch.
    command : Command
        What a report offers for saving another count.
    """

    result: "Segmentation"
    measured: Image | None = None
    extra: Collection[str] = ()
    simplify: float = 0
    path: str | None = None
    command: Command = field(default_factory=Command)

    @property
    def file(self) -> str:
        return self.path or self.result.image.name or ""

    @property
    def noun(self) -> str:
        return "object" if self.result.holds_objects else "region"

    @property
    def unit(self) -> str:
        image = self.result.image
        return image.unit or ("" if image.spacing else "pixel")

    @cached_property
    def loaded(self) -> "Segmentation":
        return self.result.loaded()

    @cached_property
    def table(self) -> dict[str, Array]:
        return self.result.table(self.measured, extra=self.extra)

    def polygons(self) -> Iterator[tuple["Polygons", dict[str, Array]]]:
        """Some polygons at a time, with their rows of the table's figures."""
        figures = {name: column for name, column in self.table.items() if name != "neighbours"}
        for polygons in self.result._outlines(self.simplify):
            yield polygons, {name: column[polygons.labels - 1] for name, column in figures.items()}
