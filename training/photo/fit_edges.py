"""Fit the edge network."""

import logging

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from training.edge_network import EdgeNetwork
from training.photo.crops import Batch, Source, draw_batch

_CROP_SHAPES = ((225, 225), (208, 256), (256, 200), (193, 289), (224, 224), (230, 213))


def fit_edges(
    network: EdgeNetwork, photos: list[list[Source]], scenes: list[Source], n_steps: int
) -> EdgeNetwork:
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
            edges, embedding = network(batch.normalised, batch.features)
        loss = torch.stack([edge_loss(edges, batch), embedding_loss(embedding, batch)])
        optimiser.zero_grad()
        loss.sum().backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        schedule.step()
        if step % 5 == 0:
            average.update_parameters(network)
        losses.append(loss.detach().numpy())
        if step % 500 == 0:
            logging.info("step %d of %d: losses %s", step, n_steps, np.mean(losses[-500:], axis=0))
    return average.module


def edge_loss(logits: Tensor, batch: Batch) -> Tensor:
    """Cross entropy, with boundaries counted twice since they are so few."""
    return 4 * functional.binary_cross_entropy_with_logits(
        logits, batch.boundaries, pos_weight=torch.tensor(2.0)
    )


def embedding_loss(embedding: Tensor, batch: Batch) -> Tensor:
    """Cross entropy of exp(-distance²) as the chance that two points lie in one region."""
    crops = torch.arange(len(embedding))[:, None]
    patch_size = round(batch.normalised.shape[-1] / embedding.shape[-1])
    vectors = embedding[crops, :, *(batch.points // patch_size).unbind(-1)]
    lengths = vectors.square().sum(-1)
    squared = (lengths[:, :, None] + lengths[:, None] - 2 * vectors @ vectors.mT).clamp(0) + 0.02
    entropy = batch.together * squared - (1 - batch.together) * torch.log(-torch.expm1(-squared))
    # Far points tell less: a crop does not show what joins or parts them.
    weights = torch.exp(-torch.cdist(batch.points.float(), batch.points.float()) / 100)
    return 0.6 * (weights * entropy).sum() / weights.sum()
