"""The settings that say which graph is cut. Several methods share each."""

from dataclasses import dataclass, field
from typing import Literal

from numpy.typing import ArrayLike

from gcut.types.method import Method, setting

ABOUT_REGION_SIGMA = "The difference in mean colour at which a link falls to 1/e."


@dataclass(frozen=True, kw_only=True)
class OnFeatures(Method):
    """A cut that can take a ([planes,] rows, columns, n) map of `features` for the colours."""

    takes_volumes = True

    features: ArrayLike | None = field(default=None, repr=False, compare=False)


@dataclass(frozen=True, kw_only=True)
class OnPixels(OnFeatures):
    """A cut of the graph that links each pixel to those around it."""

    affinity: Literal["contour", "colour", "brightness"] = setting(
        "contour", "What weakens the link between two pixels."
    )
    radius: float = setting(3.0, "Pixels nearer than this are linked.", low=1, high=32)
    sigma: float | None = setting(
        None, "The contour strength or difference at which a link falls to 1/e.", low=1e-6
    )


@dataclass(frozen=True, kw_only=True)
class OnComponents(OnFeatures):
    """A cut of the graph of small regions. `superpixels` is a label image to use as those."""

    superpixels: ArrayLike | None = field(default=None, repr=False, compare=False)
    n_components: int = setting(300, "The components to make, unless given superpixels.", low=2)
    sigma: float | None = setting(None, ABOUT_REGION_SIGMA, low=1e-6)
