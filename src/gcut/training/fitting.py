"""Fitting a network of regions to batches of crops: for the shipped models, and for users' own."""

from collections.abc import Collection, Iterator
from functools import partial
from itertools import islice

import torch
from torch import Tensor

from gcut.training.augmentation import Batch
from gcut.training.descent import descend, has_bfloat16
from gcut.training.losses import region_loss
from gcut.training.unet import UNet


def fit_network(
    network: UNet,
    batches: Iterator[Batch],
    n_steps: int,
    rate: float,
    device: str = "cpu",
    unfitted: Collection[str] = (),
) -> Iterator[float]:
    """Give each step's loss, without that of the `unfitted` outputs. It ends on the processor."""
    loss_of = partial(batch_loss, network.to(device), device=device, unfitted=unfitted)
    yield from descend(network, lambda: loss_of(next(batches)), n_steps, rate)
    network.cpu()


def batch_loss(
    network: UNet, batch: Batch, device: str = "cpu", unfitted: Collection[str] = ()
) -> Tensor:
    batch = Batch(*(part.to(device) for part in batch))
    with torch.autocast("cpu", torch.bfloat16, has_bfloat16(device)):
        outputs = network.outputs(batch.pixels)
    with torch.device(device):
        return region_loss({k: v for k, v in outputs.items() if k not in unfitted}, batch)


def calibration_inputs(batches: Iterator[Batch], n_batches: int) -> list[dict[str, Tensor]]:
    """Crops that show the ranges for which a network is quantised."""
    crops = (crop for batch in islice(batches, n_batches) for crop in batch.pixels[:8])
    return [{"pixels": crop[None]} for crop in crops]
