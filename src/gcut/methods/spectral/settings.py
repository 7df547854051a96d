"""The settings of the normalized cuts and their relatives."""

from dataclasses import dataclass, field
from typing import Literal

from numpy.typing import ArrayLike

from gcut.methods.baselines.settings import ABOUT_LEAST_AREA, MeanShift
from gcut.types.method import Job, Method, Outcome, setting

_MAX_CUT = "The dearest cut to make, as a share of what halving a blank picture costs."
_MOST_CLASSES = "The most classes, unless n_regions is given."
_REGION_SIGMA = "The difference in mean colour at which a link falls to 1/e."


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
    sigma: float | None = setting(None, _REGION_SIGMA, low=1e-6)


@dataclass(frozen=True, kw_only=True)
class Ncut(OnPixels):
    """Shi and Malik's recursive normalized cut, on all the pixels."""

    name = "ncut"

    max_cut: float = setting(0.11, _MAX_CUT, low=0)
    stability: float = setting(
        0.06, "The most that the eigenvector's emptiest bin holds, over its fullest.", low=0, high=1
    )

    def run(self, job: Job) -> Outcome:
        from gcut.methods.spectral.pixel_cuts import ncut

        return ncut(self, job)


@dataclass(frozen=True, kw_only=True)
class NcutKway(OnPixels):
    """Yu and Shi's k-way normalized cut, on all the pixels."""

    name = "ncut-kway"

    max_eigenvalue: float = setting(
        0.22, "Eigenvalues below this share of a blank picture's each add a class.", low=0
    )
    most_classes: int = setting(16, _MOST_CLASSES, low=1, high=64)

    def run(self, job: Job) -> Outcome:
        from gcut.methods.spectral.pixel_cuts import ncut_kway

        return ncut_kway(self, job)


@dataclass(frozen=True, kw_only=True)
class Isoperimetric(OnPixels):
    """Grady and Schwartz's isoperimetric partitioning, on all the pixels."""

    name = "isoperimetric"

    max_cut: float = setting(0.18, _MAX_CUT, low=0)

    def run(self, job: Job) -> Outcome:
        from gcut.methods.spectral.pixel_cuts import isoperimetric

        return isoperimetric(self, job)


@dataclass(frozen=True, kw_only=True)
class NcutRegions(OnComponents):
    """The recursive normalized cut on components, or on your own superpixels."""

    name = "ncut-regions"

    max_cut: float = setting(0.22, _MAX_CUT, low=0)

    def run(self, job: Job) -> Outcome:
        from gcut.methods.spectral.region_cuts import ncut_regions

        return ncut_regions(self, job)


@dataclass(frozen=True, kw_only=True)
class Tao(MeanShift):
    """Tao, Jin and Zhang's k-way normalized cut of mean-shift regions."""

    name = "tao"

    least_area: int = setting(50, ABOUT_LEAST_AREA, low=0)
    sigma: float = setting(6.0, _REGION_SIGMA, low=1e-6)
    max_eigenvalue: float = setting(0.05, "Each eigenvalue below this adds a class.", low=0)
    most_classes: int = setting(32, _MOST_CLASSES, low=1, high=64)

    def run(self, job: Job) -> Outcome:
        from gcut.methods.spectral.region_cuts import tao

        return tao(self, job)


@dataclass(frozen=True, kw_only=True)
class MinCut(OnComponents):
    """Wu and Leahy's repeated minimum cut on components, which favours specks."""

    name = "min-cut"

    max_cut: float = setting(0.5, "The dearest cut to make, in links between like pixels.", low=0)

    def run(self, job: Job) -> Outcome:
        from gcut.methods.spectral.region_cuts import min_cut

        return min_cut(self, job)
