"""What the recipes of the objects and the overhead model share."""

import logging
from collections.abc import Callable, Iterator

import numpy as np
from torch import Tensor

from gcut.training import fitting
from gcut.training.augmentation import Batch
from gcut.training.unet import UNet

_STEPS_PER_SCENE = 8


def fit_network(
    network: UNet,
    batches: Iterator[Batch],
    n_steps: int,
    rate: float,
    draw_one: Callable[[], object] = lambda: None,
) -> list[dict[str, Tensor]]:
    """Fit, with a new drawn scene every few steps. Return inputs on which to calibrate."""
    losses = []
    for step, loss in enumerate(fitting.fit_network(network, batches, n_steps, rate), 1):
        losses.append(loss)
        if step % _STEPS_PER_SCENE == 0:
            draw_one()
        if step % 500 == 0:
            logging.info("step %d of %d: loss %.3f", step, n_steps, np.mean(losses[-500:]))
    return fitting.calibration_inputs(batches, 6)
