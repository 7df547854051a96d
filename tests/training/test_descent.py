import copy

import torch

from gcut.training.descent import descend


def test_kernels_move_as_under_pytorchs_muon():
    torch.manual_seed(0)
    ours, pixels = torch.nn.Conv2d(4, 6, 3), torch.randn(5, 4, 8, 8)
    start = ours.weight.detach().flatten(1).clone()
    theirs = copy.deepcopy(ours)
    theirs(pixels).square().mean().backward()
    matrix = start.clone()
    matrix.grad = theirs.weight.grad.flatten(1)
    torch.optim.Muon([matrix], 0.01, 0.05, adjust_lr_fn="match_rms_adamw").step()

    next(descend(ours, lambda: ours(pixels).square().mean(), n_steps=10, rate=0.01))
    error = ours.weight.flatten(1) - matrix
    assert error.norm() < 0.1 * (matrix - start).norm()
