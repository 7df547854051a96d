"""From a network in PyTorch to the ONNX graph that gcut runs."""

import logging
import warnings
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import onnx
import torch
from torch import Tensor, nn

from gcut.models import sessions  # noqa: F401  It turns ONNX Runtime's telemetry off.

# isort: split
from onnxruntime import quantization

_OUTER = "/halve.0/", "/maps/", "/patches/", "/context/"  # The first and last layers of a U-Net


def to_onnx(
    network: nn.Module,
    examples: Sequence[dict[str, Tensor]],
    *,
    in_8_bits: bool = True,
    in_floats: Sequence[str] = _OUTER,
) -> bytes:
    """A graph for inputs like the `examples`, of any height and width.

    The inner convolutions work in 8 bits, over the ranges that the examples give them. The first
    and the last stay in floats, so neither the image nor the prediction is cut to 256 levels.
    """
    names = list(examples[0])
    axes = {name: {2: f"{name}_height", 3: f"{name}_width"} for name in names}
    with TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The tracing exporter is deprecated, but far quicker.
        path = Path(folder, "network.onnx")
        inputs = tuple(examples[0].values())
        torch.onnx.export(
            network.eval(), inputs, path, input_names=names, dynamic_axes=axes, dynamo=False
        )
        if in_8_bits:
            _quantise(path, examples, tuple(in_floats))
        return path.read_bytes()


def _quantise(path: Path, examples: Iterable[dict[str, Tensor]], outer: tuple[str, ...]) -> None:
    nodes = onnx.load(path).graph.node
    feeds = ({name: tensor.contiguous().numpy() for name, tensor in e.items()} for e in examples)
    level = logging.root.manager.disable
    logging.disable(logging.WARNING)  # It advises a step that these graphs do not need.
    try:
        quantization.quantize_static(
            path,
            path,
            SimpleNamespace(get_next=partial(next, feeds, None)),
            per_channel=True,
            reduce_range=True,  # Weights of 7 bits, whose sums do not saturate with AVX2
            activation_type=quantization.QuantType.QUInt8,
            nodes_to_exclude=[node.name for node in nodes if node.name.startswith(outer)],
            extra_options={"CalibMovingAverage": True, "CalibMovingAverageConstant": 0.1},
        )
    finally:
        logging.disable(level)
