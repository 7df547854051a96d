"""The settings of the published genetic cuts."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from gcut.methods.baselines.settings import ABOUT_LEAST_AREA
from gcut.types.errors import InputError
from gcut.types.method import Job, Method, Outcome, setting

_MOST_PIXELS = 2**25  # For GeNCut


@dataclass(frozen=True, kw_only=True)
class GcutPaper(Method):
    """Yang's genetic cut on grey levels, with the repairs that make it work."""

    name = "gcut-paper"
    takes_volumes = True

    units: Literal["blocks", "pixels"] = setting("blocks", "Merge blocks 4 pixels wide, or pixels.")
    n_components: int = setting(100, "m, the components that merging leaves.", low=2, high=4096)
    merging: Literal["ward", "nearest-mean"] = setting(
        "ward", "Merge by least added error, or by nearest means as printed."
    )
    criterion: Literal["difference", "printed"] = setting(
        "difference", "The repaired criterion and search, or both as printed."
    )
    alpha: float | None = setting(
        None, "Larger gives fewer regions. By default the stable range sets it.", low=1e-3, high=1e3
    )
    population: int = setting(100, "The chromosomes in a generation.", low=2, high=10_000)
    generations: int = setting(100, "The most generations at one alpha.", low=1)
    crossover_rate: float = setting(0.8, "The share of pairs that are crossed.", low=0, high=1)
    mutation_rate: float = setting(0.05, "The share of bits that are flipped.", low=0, high=1)

    def run(self, job: Job) -> Outcome:
        from gcut.cuts.genetic.search import Evolution
        from gcut.methods.genetic.yang import genetic_cut

        evolution = Evolution(
            self.population, self.generations, self.crossover_rate, self.mutation_rate
        )
        by_ward, is_printed = self.merging == "ward", self.criterion == "printed"
        return genetic_cut(
            job, self.units, self.n_components, by_ward, is_printed, evolution, self.alpha
        )


@dataclass(frozen=True, kw_only=True)
class GenCut(Method):
    """Amelio and Pizzuti's genetic normalized cut, on brightness."""

    name = "gencut"
    is_colour: ClassVar[bool] = False

    most_genes: int = setting(
        1000, "Pixels are tied to their strongest neighbours until so few genes are free.", low=1
    )
    n_neighbours: int = setting(
        3, "A gene names one of so many strongest neighbours. More give fewer regions.", 1, 16
    )
    population: int = setting(50, "The chromosomes in a generation.", low=2, high=10_000)
    generations: int = setting(50, "The number of generations.", low=0)
    crossover_rate: float = setting(0.9, "The share of children that are crossed.", low=0, high=1)
    mutation_rate: float = setting(0.2, "The share of children that mutate.", low=0, high=1)
    elite_share: float = setting(0.1, "The share of chromosomes that survive.", low=0, high=0.5)
    least_area: int = setting(50, ABOUT_LEAST_AREA, low=0)

    def run(self, job: Job) -> Outcome:
        from gcut.cuts.locus import Evolution
        from gcut.methods.genetic.gencut import gencut

        if job.normalised[..., 0].size > _MOST_PIXELS:
            raise InputError(f"{self.name} takes at most {_MOST_PIXELS:,} pixels: use gcut")
        evolution = Evolution(*(getattr(self, name) for name in Evolution._fields))
        return gencut(
            job, self.is_colour, self.most_genes, self.n_neighbours, evolution, self.least_area
        )


@dataclass(frozen=True, kw_only=True)
class ColourGenCut(GenCut):
    """Amelio and Pizzuti's genetic normalized cut, on brightness, colour and texture."""

    name = "c-gencut"
    is_colour = True
