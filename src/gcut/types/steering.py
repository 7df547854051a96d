"""What the user did to a result."""

from typing import Literal, NamedTuple

from gcut.types.arrays import Int32
from gcut.types.graph import RegionGraph
from gcut.types.hierarchy import Hierarchy
from gcut.types.markers import Marks


class Edit(NamedTuple):
    """One correction: the labels that it named, as they were then, and the count that it left."""

    kind: Literal["merge", "split", "markers"]
    labels: tuple[int, ...]
    n_regions: int


class Steering(NamedTuple):
    """The markers in force and the edits so far, with what new markers will start from.

    Attributes
    ----------
    marks : Marks or None
    edits : tuple of Edit
    unmarked : Regions or None
        The regions before markers steered them.
    given : tuple of Marks
        For each merge since then, a pixel of every leaf that changed class, and its new class.
    parted : tuple of (int, int)
        For each split since then, a pixel on either side.
    graph : RegionGraph or None
        That of the leaves of `unmarked`, kept so that the next scribble need not find it again.
    """

    marks: Marks | None = None
    edits: tuple[Edit, ...] = ()
    unmarked: "Regions | None" = None
    given: tuple[Marks, ...] = ()
    parted: tuple[tuple[int, int], ...] = ()
    graph: RegionGraph | None = None


class Regions(NamedTuple):
    """The fields of a result that steering changes."""

    hierarchy: Hierarchy
    n_regions: int
    method_classes: Int32 | None
    steering: Steering

    def noting(self, kind: Literal["merge", "split", "markers"], *regions: int) -> "Regions":
        """The same regions, with the edit that led to them on record."""
        edit = Edit(kind, tuple(region + 1 for region in regions), self.n_regions)
        return self._replace(steering=self.steering._replace(edits=(*self.steering.edits, edit)))
