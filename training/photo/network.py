"""Fitting the photo model's network to the boundaries and regions that several people drew."""

import logging

import numpy as np
import torch
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from gcut.training.losses import embedding_loss
from gcut.training.unet import UNet
from training.photo.crops import Source, draw_batch

_CROP_SHAPES = ((225, 225), (208, 256), (256, 200), (193, 289), (224, 224), (230, 213))


def photo_network(n_features: int = 0) -> UNet:
    return UNet((16, 32, 48, 64, 64), (1,) * 5, ["boundary"], {"embedding": 16}, n_features)


def fit_network(
    network: UNet, photos: list[list[Source]], scenes: list[Source], n_steps: int
) -> UNet:
    """Fit to five photos and one scene a step. Each item of `photos` holds one photo's copies."""
    rng = np.random.default_rng(0)
    network = network.train().to(memory_format=torch.channels_last)
    average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(0.98), use_buffers=True)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, 5e-3, n_steps, pct_start=0.04, anneal_strategy="linear", cycle_momentum=False
    )
    losses = []
    for step in range(n_steps):
        pools = [*(photos[index] for index in rng.integers(len(photos), size=5)), scenes]
        sources = [pool[rng.integers(len(pool))] for pool in pools]
        batch = draw_batch(sources, _CROP_SHAPES[step % len(_CROP_SHAPES)], rng)
        with torch.autocast("cpu", torch.bfloat16):
            outputs = network.outputs(batch.normalised / 64 - 2, batch.features)
        # Boundaries count twice, since they are so few.
        loss = 4 * functional.binary_cross_entropy_with_logits(
            outputs["boundary"], batch.boundaries, pos_weight=torch.tensor(2.0)
        )
        loss += embedding_loss(outputs["embedding"], batch.points, batch.together, torch.ones(()))
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        schedule.step()
        if step % 5 == 0:
            average.update_parameters(network)
        losses.append(loss.item())
        if step % 500 == 0:
            logging.info("step %d of %d: loss %.3f", step, n_steps, np.mean(losses[-500:]))
    return average.module.eval()
