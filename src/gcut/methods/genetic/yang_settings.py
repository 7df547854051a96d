"""The settings of Yang's genetic cut."""

from dataclasses import dataclass
from typing import Literal

from gcut.types.method import Job, Method, Outcome, setting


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
    population: int = setting(100, "The strings in a generation.", low=2, high=10_000)
    generations: int = setting(100, "The most generations at one alpha.", low=1)
    crossover_rate: float = setting(0.8, "The share of pairs that are crossed.", low=0, high=1)
    mutation_rate: float = setting(0.05, "The share of bits that are flipped.", low=0, high=1)

    def run(self, job: Job) -> Outcome:
        from gcut.methods.genetic.yang import run

        return run(self, job)
