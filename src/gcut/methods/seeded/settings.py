"""The settings of the methods that start from markers."""

from dataclasses import dataclass

from gcut.methods.spectral.graph_settings import OnFeatures, OnPixels
from gcut.types.method import Job, Method, Outcome, setting


@dataclass(frozen=True, kw_only=True)
class RandomWalker(OnFeatures):
    """Grady's random walker: each pixel takes the marker that a walk most likely meets first."""

    name = "random-walker"
    markers = "needed"

    sigma: float | None = setting(
        None, "The difference in colour at which a link falls to 1/e.", low=1e-6
    )

    def run(self, job: Job) -> Outcome:
        from gcut.methods.seeded.cuts import random_walker

        return random_walker(self, job, self.sigma)


@dataclass(frozen=True, kw_only=True)
class BiasedNcut(OnPixels):
    """Maji, Vishnoi and Malik's normalized cut, biased towards markers."""

    name = "biased-ncut"
    markers = "needed"

    n_vectors: int = setting(25, "The eigenvectors to mix.", low=1, high=256)

    def run(self, job: Job) -> Outcome:
        from gcut.methods.seeded.cuts import biased_ncut

        return biased_ncut(self, job, self.n_vectors)


_ABOUT_SIGMA = "The width of the smoothing, in pixels."


@dataclass(frozen=True, kw_only=True)
class RegionGrowing(Method):
    """Adams and Bischof's seeded region growing. Needs markers."""

    name = "region-growing"
    takes_volumes = True
    markers = "needed"

    sigma: float = setting(0.0, _ABOUT_SIGMA, low=0, high=100)

    def run(self, job: Job) -> Outcome:
        from gcut.methods.seeded.growing import region_growing

        return region_growing(job, self.sigma)


@dataclass(frozen=True, kw_only=True)
class Snake(Method):
    """Chan and Vese's active contours, from scikit-image. Needs markers."""

    name = "snake"
    takes_volumes = True
    markers = "needed"

    sigma: float = setting(1.0, _ABOUT_SIGMA, low=0, high=100)

    def run(self, job: Job) -> Outcome:
        from gcut.methods.seeded.growing import snake

        return snake(job, self.sigma)
