"""What the recipes of the objects and the overhead model share."""

import logging
from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np
import torch
from torch import Tensor

from gcut.training.augmentation import Batch
from gcut.training.descent import descend
from gcut.training.losses import region_loss
from gcut.training.unet import UNet

_STEPS_PER_SCENE = 8


def fit_network(
    network: UNet,
    batches: Iterator[Batch],
    n_steps: int,
    rate: float,
    draw_one: Callable[[], object],
) -> list[dict[str, Tensor]]:
    """Fit, with a new drawn scene every few steps. Return inputs on which to calibrate."""

    def next_loss() -> Tensor:
        batch = next(batches)
        with torch.autocast("cpu", torch.bfloat16):
            outputs = network.outputs(batch.pixels)
        return region_loss(outputs, batch)

    losses = []
    for step, loss in enumerate(descend(network, next_loss, n_steps, rate), 1):
        losses.append(loss)
        if step % _STEPS_PER_SCENE == 0:
            draw_one()
        if step % 500 == 0:
            logging.info("step %d of %d: loss %.3f", step, n_steps, np.mean(losses[-500:]))
    return [{"pixels": crop[None]} for batch in islice(batches, 6) for crop in batch.pixels[:8]]
