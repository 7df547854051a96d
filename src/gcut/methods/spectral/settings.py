"""The settings of the normalized cuts and their relatives."""

from dataclasses import dataclass

from gcut.methods.baselines.settings import ABOUT_LEAST_AREA, MeanShift
from gcut.methods.spectral.graph_settings import ABOUT_REGION_SIGMA, OnComponents, OnPixels
from gcut.types.method import Job, Outcome, setting

_MAX_CUT = "The costliest cut to make, as a share of what halving a blank picture costs."
_MOST_CLASSES = "The most classes, unless n_regions is given."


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

        return ncut(self, job, self.max_cut, self.stability)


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

        return ncut_kway(self, job, self.max_eigenvalue, self.most_classes)


@dataclass(frozen=True, kw_only=True)
class Isoperimetric(OnPixels):
    """Grady and Schwartz's isoperimetric partitioning, on all the pixels."""

    name = "isoperimetric"

    max_cut: float = setting(0.18, _MAX_CUT, low=0)

    def run(self, job: Job) -> Outcome:
        from gcut.methods.spectral.pixel_cuts import isoperimetric

        return isoperimetric(self, job, self.max_cut)


@dataclass(frozen=True, kw_only=True)
class NcutRegions(OnComponents):
    """The recursive normalized cut on components, or on your own superpixels."""

    name = "ncut-regions"

    max_cut: float = setting(0.22, _MAX_CUT, low=0)

    def run(self, job: Job) -> Outcome:
        from gcut.methods.spectral.region_cuts import ncut_regions

        return ncut_regions(self, job, self.max_cut)


@dataclass(frozen=True, kw_only=True)
class Tao(MeanShift):
    """Tao, Jin and Zhang's k-way normalized cut of mean-shift regions."""

    name = "tao"

    least_area: int = setting(50, ABOUT_LEAST_AREA, low=0)
    sigma: float = setting(6.0, ABOUT_REGION_SIGMA, low=1e-6)
    max_eigenvalue: float = setting(0.05, "Each eigenvalue below this adds a class.", low=0)
    most_classes: int = setting(32, _MOST_CLASSES, low=1, high=64)

    def run(self, job: Job) -> Outcome:
        from gcut.methods.spectral.region_cuts import tao

        return tao(self, job, self.sigma, self.max_eigenvalue, self.most_classes)


@dataclass(frozen=True, kw_only=True)
class MinCut(OnComponents):
    """Wu and Leahy's repeated minimum cut on components, which favours specks."""

    name = "min-cut"

    max_cut: float = setting(0.5, "The costliest cut to make, in links between like pixels.", low=0)

    def run(self, job: Job) -> Outcome:
        from gcut.methods.spectral.region_cuts import min_cut

        return min_cut(self, job, self.max_cut)
