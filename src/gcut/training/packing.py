"""Between a network in PyTorch and a model that runs without it."""

import io
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from gcut.training.export import to_onnx
from gcut.training.merge_rule import first_rule
from gcut.training.streamlining import streamlined
from gcut.training.unet import UNet
from gcut.types.errors import InputError
from gcut.types.model import Kind, Model, Thresholds


def packed(
    network: UNet,
    examples: Sequence[dict[str, Tensor]],
    name: str,
    kind: Kind,
    fitted_on: str,
    thresholds: Thresholds,
    in_8_bits: bool = True,
) -> Model:
    """A model whose merge rule is yet to be fitted. The `examples` are inputs of the network."""
    weights = {key: value.half().numpy() for key, value in _fitted(network).items()}
    np.savez_compressed(checkpoint := io.BytesIO(), **weights)  # type: ignore[arg-type]
    graph, rule = to_onnx(network, examples, in_8_bits=in_8_bits), first_rule(kind)
    graph = streamlined(graph) if in_8_bits else graph
    return Model(
        name,
        kind,
        fitted_on,
        network.architecture,
        graph,
        rule,
        thresholds,
        None,
        None,
        checkpoint.getvalue(),
    )


def unpacked(model: Model) -> UNet:
    try:
        network = UNet(**model.architecture)
        with np.load(io.BytesIO(model.checkpoint)) as weights:
            for key, value in _fitted(network).items():
                value.copy_(torch.from_numpy(weights[key]))
    except Exception as error:  # PyTorch, NumPy and zipfile share no base class.
        raise InputError(f"the model {model.name!r} holds no weights to start from") from error
    return network.eval()


def _fitted(network: UNet) -> dict[str, Tensor]:
    return {key: value for key, value in network.state_dict().items() if value.is_floating_point()}
