"""The settings of the cuts that start from markers."""

from dataclasses import dataclass

from gcut.methods.spectral.settings import OnFeatures, OnPixels
from gcut.types.method import Job, Outcome, setting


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

        return random_walker(self, job)


@dataclass(frozen=True, kw_only=True)
class BiasedNcut(OnPixels):
    """Maji, Vishnoi and Malik's normalized cut, biased towards markers."""

    name = "biased-ncut"
    markers = "needed"

    n_vectors: int = setting(25, "The eigenvectors to mix.", low=1, high=256)

    def run(self, job: Job) -> Outcome:
        from gcut.methods.seeded.cuts import biased_ncut

        return biased_ncut(self, job)
