"""The genetic search (section 4), with one archive that serves every alpha."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gcut.cuts.genetic.criterion import Criterion
from gcut.types.arrays import Bool, Float64, Int32
from gcut.types.strips import row_strips


class Evolution(NamedTuple):
    """How long and how widely to search. The defaults are the paper's."""

    population: int = 100
    generations: int = 100
    crossover_rate: float = 0.8
    mutation_rate: float = 0.05
    patience: int = 100  # Stop after this many generations without a gain.


class Search:
    """Remembers, for each of `alphas`, the best partition met while searching at any alpha.

    Attributes
    ----------
    costs : (n_alphas,) array
    chromosomes, partitions : (n_alphas, n_components) arrays
    """

    def __init__(
        self,
        criterion: Criterion,
        decode: Callable[[Bool], Int32],
        alphas: Float64,
        rng: np.random.Generator,
    ) -> None:
        self.criterion, self.decode, self.alphas, self.rng = criterion, decode, alphas, rng
        shape = len(alphas), len(criterion.sizes)
        self.costs = np.full(len(alphas), np.inf)
        self.chromosomes, self.partitions = np.zeros(shape, bool), np.zeros(shape, np.int32)

    def index_of(self, alpha: float) -> int:
        return int(np.abs(self.alphas - alpha).argmin())

    def offer(self, chromosomes: Bool, partitions: Int32 | None = None) -> Float64:
        """Score chromosomes, or their partitions: a row each, and a column for each alpha."""
        # Each chromosome takes time in the square of its length, and Ctrl-C waits for each call.
        batches = row_strips(len(chromosomes), chromosomes.shape[1] ** 2, most=1 << 26)
        if partitions is None:
            partitions = np.concatenate([self.decode(chromosomes[batch]) for batch in batches])
        lines = np.concatenate([self.criterion.lines(partitions[batch]) for batch in batches])
        costs: Float64 = lines[:, :1] * self.alphas - lines[:, 1:]
        least = costs.min(axis=0)
        gains = least + 1e-7 * np.abs(least) < self.costs  # Rounding alone is no gain.
        if gains.any():
            winners = costs[:, gains].argmin(axis=0)
            self.costs[gains] = least[gains]
            self.chromosomes[gains], self.partitions[gains] = (
                chromosomes[winners],
                partitions[winners],
            )
        return costs

    def evolve(self, index: int, evolution: Evolution, starts: Bool) -> None:
        """Evolve at one alpha, from `starts` and random chromosomes.

        With the ratio criterion this is the search as printed. Otherwise the roulette's slots go
        by rank, since a difference has no natural zero. The best chromosome then always survives,
        and random newcomers keep the population from settling on it.
        """
        starts = starts[: evolution.population // 2]
        randoms = self._random_chromosomes(evolution.population - len(starts))
        chromosomes, stalled = np.concatenate([starts, randoms]), 0
        for _ in range(evolution.generations):
            best_before = self.costs[index]
            costs = self.offer(chromosomes)[:, index]
            stalled = stalled + 1 if self.costs[index] == best_before else 0
            if stalled >= evolution.patience:
                break
            if self.criterion.is_ratio:
                chromosomes = _offspring(
                    chromosomes, 1 / costs.clip(1e-30, 1e30), evolution, self.rng
                )  # Eq. 22
            else:
                ranks = costs.argsort(kind="stable").argsort()
                chromosomes = _offspring(chromosomes, 1 / (1.0 + ranks), evolution, self.rng)
                n_newcomers = len(chromosomes) // 4
                chromosomes[0] = self.chromosomes[index]
                chromosomes[1 : 1 + n_newcomers] = self._random_chromosomes(n_newcomers)

    def polish(self, index: int, most_steps: int) -> None:
        """Add or drop one seed at a time, while that improves the best chromosome at one alpha."""
        flips = np.eye(self.chromosomes.shape[1], dtype=bool)
        for _ in range(most_steps):
            best_before = self.costs[index]
            self.offer(self.chromosomes[index] ^ flips)
            if self.costs[index] == best_before:
                break

    def _random_chromosomes(self, count: int) -> Bool:
        """Chromosomes whose number of seeds is uniform from 1 to their length (section 4.1)."""
        length = self.chromosomes.shape[1]
        n_seeds = self.rng.integers(1, length + 1, (count, 1))
        return self.rng.permuted(np.arange(length) < n_seeds, axis=1)


def _offspring(
    chromosomes: Bool, fitness: Float64, evolution: Evolution, rng: np.random.Generator
) -> Bool:
    """The next generation: roulette, two-point crossover and mutation (sections 4.2 to 4.4)."""
    count, length = chromosomes.shape
    n_pairs = (count + 1) // 2
    wheel = fitness.cumsum()
    parents = chromosomes[wheel.searchsorted(rng.random((2, n_pairs)) * wheel[-1])]
    points = rng.random((2, n_pairs, 1)) * length
    is_between = np.not_equal(*(np.arange(length) < points))
    is_swapped = is_between & (rng.random((n_pairs, 1)) < evolution.crossover_rate)
    children = np.where(is_swapped, parents[::-1], parents).reshape(-1, length)[:count]
    mutated: Bool = children ^ (rng.random(children.shape, np.float32) < evolution.mutation_rate)
    return mutated
