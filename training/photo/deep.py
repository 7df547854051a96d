"""The network of gcut-deep: a small U-Net that is given DINOv2's features."""

import logging

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from gcut.training.unet import UNet
from training.photo.crops import Source, draw_batch
from training.photo.network import predict, region_loss

_CROP_SHAPES = ((225, 225), (208, 256), (256, 200), (193, 289), (224, 224), (230, 213))


def unet(n_features: int = 0) -> UNet:
    return UNet((16, 32, 48, 64, 64), (1,) * 5, ["boundary"], {"embedding": 16}, n_features)


def fit_unet(
    network: UNet, photos: list[list[Source]], scenes: list[Source], n_steps: int, seed: int
) -> UNet:
    """Fit to five photos and one scene a step, and return a running mean of the weights."""
    rng = np.random.default_rng(seed)
    network = network.train().to(memory_format=torch.channels_last)
    average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(0.98), use_buffers=True)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, 5e-3, n_steps, pct_start=0.04, anneal_strategy="linear", cycle_momentum=False
    )
    for step in range(n_steps):
        batch = draw_batch(photos, scenes, 5, 1, _CROP_SHAPES[step % len(_CROP_SHAPES)], rng)
        loss = region_loss(predict(network, batch), batch)
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        schedule.step()
        if step % 5 == 0:
            average.update_parameters(network)
        if step % 500 == 0:
            logging.info("step %d of %d: loss %.3f", step, n_steps, loss.item())
    return average.module.eval()


class WithSubject(nn.Module):
    """The U-Net, and beside it a linear probe of the features for the subject."""

    def __init__(self, network: UNet, probe: nn.Conv2d) -> None:
        super().__init__()
        self.network, self.probe = network, probe
        patches = network.architecture["patches"] | {"subject": 1}
        self.architecture = network.architecture | {"patches": patches}

    def forward(self, pixels: Tensor, features: Tensor) -> tuple[Tensor, Tensor]:
        maps, patches = self.network(pixels, features)
        return maps, torch.cat([patches, self.probe(features)], dim=1)


def subject_probe(photos: list[Source], n_steps: int) -> nn.Conv2d:
    known = [each for each in photos if each.sample.subject is not None]
    probe = nn.Conv2d(len(photos[0].features), 1, 1)
    optimiser = torch.optim.AdamW(probe.parameters(), weight_decay=1)
    for rate in np.linspace(2e-3, 0, n_steps if known else 0):
        optimiser.param_groups[0]["lr"] = rate
        optimiser.zero_grad()
        for index in torch.randint(len(known), (4,)):
            logits = probe(known[index].features)
            shares = torch.tensor(known[index].subject.copy())[None]
            shares = functional.adaptive_avg_pool2d(shares, logits.shape[1:])
            functional.binary_cross_entropy_with_logits(logits, shares).backward()
        optimiser.step()
    return probe
