"""A bound on the pixels that a batch holds at once."""

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Protocol, TypeVar

from gcut.model.image import Image

BUDGET = 32_000_000


class HasImage(Protocol):
    @property
    def image(self) -> Image: ...


Loaded = TypeVar("Loaded", bound=HasImage)


class PixelBudget:
    """Lets images in one at a time, while those already in hold less than the budget.

    An image's size is known only once it is read, so the bound is the budget and one image.
    A lazy image takes all of it, since its tiles keep every thread busy.
    """

    def __init__(self, budget: int = BUDGET) -> None:
        self._budget, self._held = budget, 0
        self._door, self._change = threading.Lock(), threading.Condition()

    @contextmanager
    def admit(self, load: Callable[[], Loaded]) -> Iterator[tuple[Loaded, float]]:
        """Wait for room and load. Also give the share of the budget that the image takes."""
        with self._door:
            with self._change:
                self._change.wait_for(lambda: self._held < self._budget)
            loaded = load()
            # Many bands, or deep ones, count as more pixels.
            size = max(math.prod(loaded.image.shape), loaded.image.pixels.nbytes // 8)
            size = max(size, self._budget) if loaded.image.is_lazy else size
            self._add(size)
        try:
            yield loaded, min(size / self._budget, 1)
        finally:
            self._add(-size)

    def _add(self, size: int) -> None:
        with self._change:
            self._held += size
            self._change.notify_all()
