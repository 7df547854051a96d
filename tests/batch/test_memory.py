import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from gcut.batch.memory import PixelBudget
from gcut.batch.recipes import Started
from gcut.types.image import Image


@pytest.mark.parametrize(
    ("shape", "most"), [((5, 5, 3), 4), ((6, 10, 3), 2), ((50, 50, 3), 1), ((5, 5, 200), 1)]
)
def test_only_small_images_are_held_together(shape, most):
    budget, held, counts = PixelBudget(100), [], []

    def load():
        held.append(None)
        counts.append(len(held))
        return Started(Image(np.zeros(shape, np.uint8)), print)

    def work(_):
        with budget.admit(load):
            time.sleep(0.05)
            held.pop()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))
    assert min(2, most) <= max(counts) <= most
