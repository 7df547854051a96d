"""What a network is fitted to minimise."""

import torch
from torch import Tensor
from torch.nn import functional

from gcut.training.augmentation import Batch

_PATCH = 8
_CLEAR_LOG_WIDTHS = (2.0, 5.7)  # Objects of 4 to 52 pixels. Others are left to other levels.
_N_POINTS = 192


def region_loss(outputs: dict[str, Tensor], batch: Batch) -> Tensor:
    """The sum of the losses of whichever outputs the network has."""
    is_object, is_known = batch.labels > 0, batch.labels >= 0
    log_width = batch.log_width.nan_to_num(4)
    too_small, too_large = _CLEAR_LOG_WIDTHS[0] - log_width, log_width - _CLEAR_LOG_WIDTHS[1]
    clarity = (1 - torch.maximum(too_small, too_large)).clamp(0.15, 1)
    clarity = torch.where(is_object | batch.boundary, clarity, clarity.clamp(0.7))
    clarity = clarity if "width" in outputs else torch.ones_like(clarity)
    weights = clarity * (is_known | batch.boundary) * (1 + 0.5 * is_object + batch.boundary)

    def entropy(name: str, target: Tensor, weights: Tensor) -> Tensor:
        return functional.binary_cross_entropy_with_logits(outputs[name], target.float(), weights)

    loss = 2 * entropy("boundary", batch.boundary, weights)
    loss += entropy("foreground", is_object, weights * is_known)
    loss += 3 * entropy("distance", batch.distance, weights)
    if "width" in outputs:
        loss += 0.15 * _width_loss(outputs["width"], batch)
    if "embedding" in outputs:
        points = torch.randint(batch.labels.shape[-1], (len(batch.labels), _N_POINTS, 2))
        labels = batch.labels[torch.arange(len(points))[:, None], points[..., 0], points[..., 1]]
        together, either = labels[:, :, None] == labels[:, None], labels[:, :, None] > 0
        loss += embedding_loss(outputs["embedding"], points, together.float(), either | either.mT)
    return loss


def embedding_loss(embedding: Tensor, points: Tensor, together: Tensor, known: Tensor) -> Tensor:
    """Cross entropy of exp(-distance²) as the probability that two points lie in one region."""
    rows, columns = (points // _PATCH).unbind(-1)
    vectors = embedding[torch.arange(len(embedding))[:, None], :, rows, columns]
    lengths = vectors.square().sum(-1)
    squared = (lengths[:, :, None] + lengths[:, None] - 2 * vectors @ vectors.mT).clamp(0) + 0.02
    entropy = together * squared - (1 - together) * torch.log(-torch.expm1(-squared))
    # Far points tell less: a crop does not show what joins or parts them.
    weights = known * torch.exp(-torch.cdist(points.float(), points.float()) / 100)
    return 0.6 * (weights * entropy).sum() / (weights.sum() + 1)


def _width_loss(logits: Tensor, batch: Batch) -> Tensor:
    """Cross entropy over octaves of width: 1, 2, 4 ... pixels, shared between the nearest two."""
    middles = slice(_PATCH // 2, None, _PATCH)
    log_width, labels = (each[:, middles, middles] for each in (batch.log_width, batch.labels))
    octaves = torch.arange(logits.shape[1])[:, None, None]
    gaps = log_width.nan_to_num(0).clamp(0, logits.shape[1] - 1)[:, None] - octaves
    entropy = functional.cross_entropy(logits, (1 - gaps.abs()).clamp(0), reduction="none")
    weights = ~log_width.isnan() * (0.4 * (labels >= 0) + 0.6 * (labels > 0))
    return (entropy * weights).mean() * 2
