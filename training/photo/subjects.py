"""Model-labelled masks of the main subject, for photos that only have people's segments.

Segments that draw the attention of DINOv2's class token and keep off the frame are a first guess.
A linear probe on its patch features learns from that, and each person's segments then vote, so
that the outlines are theirs.

References
----------
M. Caron et al., "Emerging properties in self-supervised vision transformers", ICCV, 2021.
O. Siméoni et al., "Unsupervised object localization: observing the background to discover
objects", CVPR, 2023.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from gcut.types.arrays import Array, Float32, UInt8
from training.photo.samples import Sample

_PATCH = 14
_ROUNDS = 2
_BIAS = 0.6  # Without it, each round wears the subjects away.
_LEAST_AGREEMENT = 0.25  # The soft IoU of the probe's map and the voted mask
# Model-labelled from contact sheets: the train photos, counted by name, whose masks are wrong
_WRONG = {32, 33, 55, 59, 71, 72, 82, 91, 92, 110, 114, 118, 121, 134, 137, 145, 151, 176, 181, 189}


def subject_masks(photos: list[Sample]) -> list[Float32 | None]:
    """For BSDS500's train photos, (height, width) shares from 0 to 1, or None if there is none."""
    from gcut.models import foundation

    model = foundation.load_model(foundation.MODEL_NAME, "cpu")
    features, attention = zip(*(_describe(model, p.normalised) for p in photos), strict=True)
    return _self_trained(photos, features, attention)


def _self_trained(photos: list[Sample], features: Any, attention: Any) -> list[Float32 | None]:
    maps = [_first_guess(*each) for each in zip(photos, attention, strict=True)]
    for _ in range(_ROUNDS):
        targets = [
            _resized(_voted(shares, photo.truths), shares.shape)
            for shares, photo in zip(maps, photos, strict=True)
        ]
        probe = _fit_probe(features, targets)
        maps = [_diffused(each, (probe(each)[..., 0] + _BIAS).sigmoid()) for each in features]
    masks = [_voted(shares, photo.truths) for shares, photo in zip(maps, photos, strict=True)]
    return [
        mask.numpy() if _is_clear(mask, shares) and index not in _WRONG else None
        for index, (mask, shares) in enumerate(zip(masks, maps, strict=True))
    ]


@torch.no_grad()
def _describe(model: Any, normalised: UInt8) -> tuple[Tensor, Tensor]:
    """Each patch's features, and the attention that each head of the class token pays it."""
    grid = [round(side / _PATCH) for side in normalised.shape[:2]]
    rgb = torch.tensor(normalised).permute(2, 0, 1).expand(1, 3, -1, -1) / 255
    rgb = functional.interpolate(rgb, [_PATCH * n for n in grid], mode="bicubic", antialias=True)
    with torch.autocast("cpu", torch.bfloat16):
        output = model((rgb - 0.45) / 0.226, output_hidden_states=True)
        layer = model.encoder.layer[-1]
        tokens = layer.norm1(output.hidden_states[-2][0])
        query, keys = layer.attention.q_proj(tokens[0]), layer.attention.k_proj(tokens[1:])
    attention = ((keys * query).float().unflatten(1, (-1, 64)).sum(-1) / 8).softmax(0)
    return output.last_hidden_state[0, 1:].float().unflatten(0, grid), attention.unflatten(0, grid)


def _diffused(features: Tensor, values: Tensor) -> Tensor:
    """Each patch's mean of `values` over the patches that look like it."""
    unit = functional.normalize(features.flatten(0, 1), dim=-1)
    return ((unit @ unit.T / 0.1).softmax(1) @ values.flatten()).view_as(values)


def _first_guess(photo: Sample, attention: Tensor) -> Tensor:
    """High in segments that draw attention, and that barely touch the top and the sides."""
    roots = attention.sqrt().mean(-1)  # The root tames the few patches that take most attention.
    noticed = _resized(roots / roots.mean(), photo.truths.shape[1:]).numpy()
    guesses = []
    for truth in photo.truths:
        areas = np.bincount(truth.ravel()).clip(1)
        contact = np.bincount(np.r_[truth[2], truth[:, 2], truth[:, -3]], minlength=len(areas))
        logits = 6 * (np.bincount(truth.ravel(), noticed.ravel()) / areas - 0.72)
        guesses.append((logits - 7 * contact / areas**0.5)[truth])
    return _resized(torch.tensor(np.array(guesses)).float().sigmoid().mean(0), roots.shape)


def _fit_probe(features: list[Tensor], targets: list[Tensor]) -> torch.nn.Module:
    inputs = torch.cat([each.flatten(0, 1) for each in features])
    wanted = torch.cat([each.flatten() for each in targets])
    generator = torch.Generator().manual_seed(0)
    probe = torch.nn.Linear(inputs.shape[1], 1)
    for parameter in probe.parameters():
        torch.nn.init.zeros_(parameter)
    optimiser = torch.optim.Adam(probe.parameters())
    for rate in np.linspace(5e-3, 0, 600):
        optimiser.param_groups[0]["lr"] = rate
        batch = torch.randint(len(inputs), (1024,), generator=generator)
        optimiser.zero_grad()
        loss = functional.binary_cross_entropy_with_logits(
            probe(inputs[batch])[:, 0], wanted[batch]
        )
        loss.backward()  # type: ignore[no-untyped-call]
        optimiser.step()
    return probe.requires_grad_(False)


def _voted(shares: Tensor, truths: Array) -> Tensor:
    """The share of people in whose segment at each pixel most of `shares` is subject.

    A person who left the subject in one segment with its surroundings has little say.
    """
    pixels = _resized(shares, truths.shape[1:]).numpy()
    means = [
        np.bincount(t.ravel(), pixels.ravel()) / np.bincount(t.ravel()).clip(1) for t in truths
    ]
    votes = np.stack([(mean > 0.45)[truth] for mean, truth in zip(means, truths, strict=True)])
    errors = np.abs(votes - pixels).mean(axis=(1, 2))
    weights = (errors.min() / errors) ** 6
    return torch.tensor(np.average(votes, 0, weights), dtype=torch.float32)


def _is_clear(mask: Tensor, shares: Tensor) -> bool:
    small = _resized(mask, shares.shape)
    agreement = torch.minimum(small, shares).sum() / torch.maximum(small, shares).sum()
    return bool(agreement > _LEAST_AGREEMENT)


def _resized(values: Tensor, shape: tuple[int, ...]) -> Tensor:
    return functional.interpolate(values[None, None], shape, mode="bilinear", antialias=True)[0, 0]
