"""Gradient descent, for every network of gcut."""

from collections.abc import Callable, Iterator
from typing import TypeVar

import torch
from torch import Tensor, nn

Network = TypeVar("Network", bound=nn.Module)

_WARM_UP = 0.03  # Shares of the steps
_COOL_DOWN = 0.5


def descend(
    network: nn.Module,
    next_loss: Callable[[], Tensor],
    n_steps: int,
    rate: float,
    decay: float = 0.05,
    first_step: int = 0,
) -> Iterator[float]:
    """Take a step, and give its loss, each time that it is asked.

    The 3 x 3 convolutions learn by Muon, which needs far fewer steps, and the rest by AdamW.

    References
    ----------
    Jordan et al., "Muon: An optimizer for hidden layers in neural networks", 2024.
    """
    network.train().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    kernels = [p for p in network.parameters() if p.shape[2:] == (3, 3) and p.shape[1] > 3]
    others = [p for p in network.parameters() if not any(p is kernel for kernel in kernels)]
    matrices = [_as_matrix(kernel.detach()) for kernel in kernels]  # Views of the same memory
    optimisers = [
        torch.optim.Muon(matrices, rate, decay, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, rate, weight_decay=0, fused=True),
    ]
    for step in range(first_step, n_steps):
        loss = next_loss()
        network.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        for matrix, kernel in zip(matrices, kernels, strict=True):
            matrix.grad = None if kernel.grad is None else _as_matrix(kernel.grad)
        share = min((step + 1) / (_WARM_UP * n_steps), 1, (n_steps - step) / (_COOL_DOWN * n_steps))
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate * share
            optimiser.step()
        yield loss.item()
    network.eval()


def _as_matrix(kernel: Tensor) -> Tensor:
    return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)
