import time
from concurrent.futures import ThreadPoolExecutor, wait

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


def test_an_image_that_takes_the_whole_budget_waits_to_be_alone():
    budget, (small, large) = PixelBudget(100), (Image(np.zeros((n, n, 1))) for n in (2, 10))
    with ThreadPoolExecutor(1) as pool:
        with budget.admit(lambda: Started(small, print)):
            admitted = pool.submit(budget.admit(lambda: Started(large, print)).__enter__)
            assert wait([admitted], timeout=0.05).not_done
        assert admitted.result()[1] == 1
