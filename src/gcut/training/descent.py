"""Gradient descent, for every network of gcut."""

from collections.abc import Callable, Iterator
from typing import TypeVar

import torch
from torch import Tensor, nn

Network = TypeVar("Network", bound=nn.Module)

_WARM_UP = 0.03  # Shares of the steps
_COOL_DOWN = 0.5
_MOMENTUM, _DECAY = 0.95, 0.05
_QUINTIC = 3.4445, -4.775, 2.0315


def descend(
    network: nn.Module, next_loss: Callable[[], Tensor], n_steps: int, rate: float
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
    momenta = [torch.zeros_like(_as_matrix(kernel)) for kernel in kernels]
    adam = torch.optim.AdamW(others, rate, weight_decay=0, fused=True)
    for step in range(n_steps):
        loss = next_loss()
        network.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        share = min((step + 1) / (_WARM_UP * n_steps), 1, (n_steps - step) / (_COOL_DOWN * n_steps))
        adam.param_groups[0]["lr"] = rate * share
        adam.step()
        for kernel, momentum in zip(kernels, momenta, strict=True):
            if kernel.grad is not None:
                _muon_step(kernel, _as_matrix(kernel.grad), momentum, rate * share)
        yield loss.item()
    network.eval()


def has_bfloat16(device: str) -> bool:
    """Emulated, it is many times slower than float32. A GPU is fast enough without it."""
    uses_avx512 = device == "cpu" and torch.backends.cpu.get_cpu_capability() == "AVX512"
    return uses_avx512 and bool(torch.cpu._is_avx512_bf16_supported())


@torch.no_grad()
def _muon_step(kernel: Tensor, grad: Tensor, momentum: Tensor, rate: float) -> None:
    """Nesterov's momentum, orthogonalised by Newton-Schulz iterations, at the size of Adam's steps.

    `torch.optim.Muon` does the same, but in bfloat16 on every processor.
    """
    update = grad.lerp(momentum.lerp_(grad, 1 - _MOMENTUM), _MOMENTUM)
    update = update.bfloat16() if has_bfloat16(update.device.type) else update
    update /= update.norm().clamp(1e-7)
    a, b, c = _QUINTIC
    for _ in range(5):
        gram = update @ update.T
        update = update.addmm(gram.addmm(gram, gram, beta=b, alpha=c), update, beta=a)
    size = 0.2 * rate * max(update.shape) ** 0.5
    _as_matrix(kernel).mul_(1 - rate * _DECAY).sub_(update, alpha=size)


def _as_matrix(kernel: Tensor) -> Tensor:
    return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)
