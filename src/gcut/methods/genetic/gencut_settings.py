"""The settings of Amelio and Pizzuti's genetic normalized cuts."""

from dataclasses import dataclass
from typing import ClassVar

from gcut.methods.baselines.settings import ABOUT_LEAST_AREA
from gcut.types.method import Job, Method, Outcome, setting


@dataclass(frozen=True, kw_only=True)
class GenCut(Method):
    """Amelio and Pizzuti's genetic normalized cut, on brightness."""

    name = "gencut"
    sees_colour_and_texture: ClassVar[bool] = False

    most_genes: int = setting(
        1000, "Pixels are tied to their strongest neighbours until so few genes are free.", low=1
    )
    n_neighbours: int = setting(
        3, "A gene names one of so many strongest neighbours. More give fewer regions.", 1, 16
    )
    population: int = setting(50, "The strings in a generation.", low=2, high=10_000)
    generations: int = setting(50, "The number of generations.", low=0)
    crossover_rate: float = setting(0.9, "The share of children that are crossed.", low=0, high=1)
    mutation_rate: float = setting(0.2, "The share of children that mutate.", low=0, high=1)
    elite_share: float = setting(0.1, "The share of strings that survive.", low=0, high=0.5)
    least_area: int = setting(50, ABOUT_LEAST_AREA, low=0)

    def run(self, job: Job) -> Outcome:
        from gcut.methods.genetic.gencut import run

        return run(self, job)


@dataclass(frozen=True, kw_only=True)
class ColourGenCut(GenCut):
    """Amelio and Pizzuti's genetic normalized cut, on brightness, colour and texture."""

    name = "c-gencut"
    sees_colour_and_texture = True
