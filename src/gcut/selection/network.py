"""A small graph network that tells which nodes belong to the thing that the hints point at.

Each round pools the nodes' states under every affinity, as attention with fixed weights would.

References
----------
N. Xu et al., "Deep interactive object selection", CVPR, 2016.
K. Sofiiuk, I. Petrov and A. Konushin, "Reviving iterative training with mask guidance for
interactive segmentation", ICIP, 2022.
"""

from collections.abc import Mapping
from functools import cache
from io import BytesIO
from typing import Any

import numpy as np

from gcut.selection.nodes import Nodes, geodesic
from gcut.types.arrays import Bool, Float32, Int64
from gcut.types.model import shipped_file

N_ROUNDS = 4


@cache
def shipped_weights(name: str) -> Mapping[str, Float32]:
    stored = np.load(BytesIO(shipped_file(f"select-{name}.npz")))
    return {key: array.astype(np.float32) for key, array in stored.items()}


def node_features(nodes: Nodes, inside: Bool, outside: Bool, box: Int64 | None) -> Float32:
    """(n_features, n), from which nodes are marked and the box."""
    subject, n = nodes.own[:, 0], len(inside)
    columns = [np.tanh(subject / 3), (subject / 6).clip(-2, 2), *nodes.own.T[1:]]
    sides = []
    for marked in (inside, outside):
        nearest = nodes.affinities[2:, marked].max(axis=1, initial=0)
        distance = geodesic(nodes.costs, marked)
        sides.append(np.vstack([nearest, 1 / (1 + distance), np.exp(-distance / 6)]))
        mean = columns[0][marked].mean() if marked.any() else 0
        columns += [2 * marked, *sides[-1], np.log(nearest[0] + 1e-9) / 20 + 1]
        columns += [np.full(n, value) for value in (marked.any(), min(marked.sum(), 4) / 4, mean)]
    columns += [*((sides[0] - sides[1]) / (sides[0] + sides[1] + 0.01))]
    if box is None:
        columns += [*np.zeros((4, n))]
    else:
        rows, across = nodes.pixels.T
        (top, left), (bottom, right) = box
        boxed = nodes.shares((rows >= top) & (rows < bottom) & (across >= left) & (across < right))
        offsets = np.abs(2 * nodes.centres - box.sum(axis=0)) / (box[1] - box[0])
        depth = np.log1p(geodesic(nodes.costs, boxed < 0.3))
        columns += [np.ones(n), 2 * boxed - 1, (1 - offsets.max(axis=1)).clip(-1), depth]
    return np.array(columns, np.float32)


def pooling(nodes: Nodes) -> Float32:
    """(n_kinds, n, n) weights. Those of the borders count lengths, and the others areas."""
    weights = nodes.affinities * nodes.areas
    weights[2:] /= weights[2:].sum(axis=-1, keepdims=True) + 1e-9
    weights[:2] = nodes.affinities[:2]
    return weights


def logits(weights: Mapping[str, Any], features: Any, pooling: Any, areas: Any) -> Any:
    """(batch, n) from (n_features, batch, n). It runs on NumPy's arrays and on PyTorch's."""
    _, batch, n = features.shape

    def layer(name: str, values: Any) -> Any:
        return weights[name] @ values.reshape(-1, batch * n)

    state = (layer("input", features) + weights["input.bias"]).clip(0)
    for step in range(N_ROUNDS):
        sent = layer(f"send{step}", state).reshape(len(pooling), -1, n)
        hidden = layer(f"own{step}", state) + layer(f"receive{step}", sent @ pooling.mT)
        overall = weights[f"overall{step}"] @ (state.reshape(-1, batch, n) @ areas)
        overall = overall + weights[f"overall{step}.bias"]
        hidden = (hidden.reshape(-1, batch, n) + overall[..., None]).clip(0)
        state = state + layer(f"update{step}", hidden)
    return (layer("output", state) + weights["output.bias"]).reshape(batch, n)
