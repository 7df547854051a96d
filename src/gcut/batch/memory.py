"""A bound on the pixels that a batch holds at once."""

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from gcut.batch.recipes import Started

BUDGET = 32_000_000  # About 3 GB while they are segmented at full size


class PixelBudget:
    """Lets images in one at a time, while those already in hold less than the budget.

    An image's size is known only once it is read. One that takes the whole budget may need most
    of the memory, so it then waits to be alone. So does a lazy one, whose tiles use every thread.
    """

    def __init__(self, budget: int = BUDGET) -> None:
        self._budget, self._held = budget, 0
        self._door, self._change = threading.Lock(), threading.Condition()

    @contextmanager
    def admit(self, start: Callable[[], Started]) -> Iterator[tuple[Started, float]]:
        """Wait for room and start. Also give the share of the budget that the image takes."""
        with self._door:
            with self._change:
                self._change.wait_for(lambda: self._held < self._budget)
            image = (started := start()).image
            # Many bands, or deep ones, count as more pixels.
            n_bytes = sum(each.pixels.nbytes for each in (image, started.measured) if each)
            size = max(math.prod(image.shape), n_bytes // 8)
            size = max(size, self._budget) if image.is_lazy else size
            with self._change:
                self._change.wait_for(lambda: size < self._budget or not self._held)
            self._add(size)
        try:
            yield started, min(size / self._budget, 1)
        finally:
            self._add(-size)

    def _add(self, size: int) -> None:
        with self._change:
            self._held += size
            self._change.notify_all()
