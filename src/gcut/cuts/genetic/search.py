"""The genetic search (section 4), with one archive that serves every alpha."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gcut.cuts.genetic.criterion import Criterion
from gcut.types.arrays import Bools, Doubles, Ints
from gcut.types.strips import row_strips


class Breeding(NamedTuple):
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
    strings, partitions : (n_alphas, n_components) arrays
    """

    def __init__(
        self,
        criterion: Criterion,
        decode: Callable[[Bools], Ints],
        alphas: Doubles,
        rng: np.random.Generator,
    ) -> None:
        self.criterion, self.decode, self.alphas, self.rng = criterion, decode, alphas, rng
        shape = len(alphas), len(criterion.sizes)
        self.costs = np.full(len(alphas), np.inf)
        self.strings, self.partitions = np.zeros(shape, bool), np.zeros(shape, np.int32)

    def index_of(self, alpha: float) -> int:
        return int(np.abs(self.alphas - alpha).argmin())

    def offer(self, strings: Bools, partitions: Ints | None = None) -> Doubles:
        """Score strings, or the partitions that they stand for: a row each, a column an alpha."""
        # Each string takes time in the square of its length, and Ctrl-C waits for each call.
        batches = row_strips(len(strings), strings.shape[1] ** 2, most=1 << 26)
        if partitions is None:
            partitions = np.concatenate([self.decode(strings[batch]) for batch in batches])
        lines = np.concatenate([self.criterion.lines(partitions[batch]) for batch in batches])
        costs: Doubles = lines[:, :1] * self.alphas - lines[:, 1:]
        least = costs.min(axis=0)
        gains = least + 1e-7 * np.abs(least) < self.costs  # Rounding alone is no gain.
        if gains.any():
            winners = costs[:, gains].argmin(axis=0)
            self.costs[gains] = least[gains]
            self.strings[gains], self.partitions[gains] = strings[winners], partitions[winners]
        return costs

    def evolve(self, index: int, breeding: Breeding, starts: Bools) -> None:
        """Breed at one alpha, from `starts` and random strings.

        With the ratio criterion this is the search as printed. Otherwise the roulette's slots go
        by rank, since a difference has no natural zero. The best string then always survives, and
        random newcomers keep the population from settling on it.
        """
        starts = starts[: breeding.population // 2]
        randoms = self._random_strings(breeding.population - len(starts))
        strings, stalled = np.concatenate([starts, randoms]), 0
        for _ in range(breeding.generations):
            best_before = self.costs[index]
            costs = self.offer(strings)[:, index]
            stalled = stalled + 1 if self.costs[index] == best_before else 0
            if stalled >= breeding.patience:
                break
            if self.criterion.is_ratio:
                strings = _breed(strings, 1 / costs.clip(1e-30, 1e30), breeding, self.rng)  # Eq. 22
            else:
                ranks = costs.argsort(kind="stable").argsort()
                strings = _breed(strings, 1 / (1.0 + ranks), breeding, self.rng)
                n_newcomers = len(strings) // 4
                strings[0] = self.strings[index]
                strings[1 : 1 + n_newcomers] = self._random_strings(n_newcomers)

    def polish(self, index: int, most_steps: int) -> None:
        """Add or drop one seed at a time, while that improves the best string at one alpha."""
        flips = np.eye(self.strings.shape[1], dtype=bool)
        for _ in range(most_steps):
            best_before = self.costs[index]
            self.offer(self.strings[index] ^ flips)
            if self.costs[index] == best_before:
                break

    def _random_strings(self, count: int) -> Bools:
        """Strings whose number of seeds is uniform from 1 to their length (section 4.1)."""
        length = self.strings.shape[1]
        n_seeds = self.rng.integers(1, length + 1, (count, 1))
        return self.rng.permuted(np.arange(length) < n_seeds, axis=1)


def _breed(strings: Bools, fitness: Doubles, breeding: Breeding, rng: np.random.Generator) -> Bools:
    """The next generation: roulette, two-point crossover and mutation (sections 4.2 to 4.4)."""
    count, length = strings.shape
    n_pairs = (count + 1) // 2
    wheel = fitness.cumsum()
    parents = strings[wheel.searchsorted(rng.random((2, n_pairs)) * wheel[-1])]
    points = rng.random((2, n_pairs, 1)) * length
    is_between = np.not_equal(*(np.arange(length) < points))
    is_swapped = is_between & (rng.random((n_pairs, 1)) < breeding.crossover_rate)
    children = np.where(is_swapped, parents[::-1], parents).reshape(-1, length)[:count]
    mutated: Bools = children ^ (rng.random(children.shape, np.float32) < breeding.mutation_rate)
    return mutated
