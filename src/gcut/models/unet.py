"""A small U-Net that predicts boundaries and an embedding, fitted by training/fit_edges.py.

References
----------
O. Ronneberger, P. Fischer and T. Brox, "U-Net: Convolutional networks for biomedical image
segmentation", MICCAI, 2015.
"""

from collections.abc import Mapping
from itertools import product

import numpy as np

from gcut.models.convolution import Layer, Maps, add_doubled
from gcut.models.prediction import Prediction
from gcut.runtime import progress
from gcut.runtime.kernel import kernel
from gcut.runtime.threads import over_rows, thread_map
from gcut.types.arrays import Array, Float32, UInt8

_N_LEVELS = 5
_EMBEDDING_LEVEL = 2
PATCH_SIZE = 2 << _EMBEDDING_LEVEL
_TILE, _HALO = 768, 64  # Multiples of the coarsest level's stride
_SHARED_FROM = 1000  # Maps of fewer pixels are done before a second thread wakes.


class Network:
    """Five levels, each half the size of the last, down and then up again."""

    def __init__(self, weights: Mapping[str, Array]) -> None:
        def layer(name: str, stride: int = 1, clamp: float = 0.0) -> Layer:
            return Layer.of(weights[f"{name}.weights"], weights[f"{name}.biases"], stride, clamp)

        self.halve = [layer(f"halve{level}", stride=2) for level in range(_N_LEVELS)]
        self.encode = [layer(f"encode{level}") for level in range(_N_LEVELS)]
        self.decode = [layer(f"decode{level}") for level in range(_N_LEVELS)]
        self.edges = layer("edges", clamp=-30.0)
        self.embedding = layer("embedding", clamp=-np.inf)
        self.context = layer("context", clamp=-np.inf) if "context.weights" in weights else None

    def predict(
        self, normalised: UInt8, workers: int, features: Float32 | None = None
    ) -> Prediction:
        """Run on a grey or RGB image. A large one goes tile by tile, which bounds the memory.

        `features` holds a vector for each patch, if the weights were fitted to take one.
        """
        height, width = normalised.shape[:2]
        if height * width <= (_TILE + 2 * _HALO) ** 2:
            return self._run(normalised, features, workers)
        patches = -(-height // PATCH_SIZE), -(-width // PATCH_SIZE)
        embedding = np.empty((*patches, len(self.embedding.biases)), np.float32)
        edges = np.empty((height, width), np.float32)

        def run_tile(corner: tuple[int, int]) -> None:
            progress.report("finding edges", corner[0] / height)
            seen, kept, inner = _windows(corner, unit=1)
            seen_patches, kept_patches, inner_patches = _windows(corner, PATCH_SIZE)
            tile = self._run(
                normalised[seen], None if features is None else features[seen_patches], 1
            )
            edges[kept], embedding[kept_patches] = tile.edges[inner], tile.embedding[inner_patches]

        corners = product(range(0, height, _TILE), range(0, width, _TILE))
        thread_map(run_tile, list(corners), workers)
        return Prediction(edges, embedding, PATCH_SIZE)

    def _run(self, normalised: UInt8, features: Float32 | None, workers: int) -> Prediction:
        maps, encoded = Maps.blank(normalised.shape[0], normalised.shape[1], 3), []
        _centre(np.ascontiguousarray(normalised), maps.framed)
        for level in range(_N_LEVELS):
            maps = _apply(self.halve[level], maps, workers)
            if level == _EMBEDDING_LEVEL and self.context and features is not None:
                context = Maps.blank(*features.shape)
                context.pixels[...] = features
                maps.pixels[...] += _apply(self.context, context, workers).pixels
            maps = _apply(self.encode[level], maps, workers)
            encoded.append(maps)
        for level in range(_N_LEVELS - 1, 0, -1):
            maps = _apply(self.decode[level], encoded.pop(), workers, add_to=encoded[-1])
            if level == _EMBEDDING_LEVEL:
                embedding = _apply(self.embedding, maps, workers=1).pixels.copy()
        return Prediction(
            self._edges(encoded.pop(), normalised.shape[:2], workers), embedding, PATCH_SIZE
        )

    def _edges(self, source: Maps, shape: tuple[int, ...], workers: int) -> Float32:
        """The last layer, whose four outputs are the logits of a 2 x 2 square of pixels."""
        decoded, edges = self.decode[0].blank_output(source), np.empty(shape, np.float32)

        def finish(start: int, stop: int) -> None:
            self.decode[0].apply(source, decoded, start, stop)
            self.edges.apply(decoded, decoded, start, stop)
            rows = edges[2 * start : 2 * stop]
            _unfold(decoded.framed[start:], rows)
            np.exp(rows, out=rows)
            rows /= 1 + rows

        over_rows(finish, source.height, workers)
        return edges


def _windows(corner: tuple[int, int], unit: int) -> list[tuple[slice, ...]]:
    """In squares of `unit` pixels: a tile with its halo, the tile, and the tile within the halo."""
    tile, halo, starts = _TILE // unit, _HALO // unit, [start // unit for start in corner]
    return [
        tuple(slice(max(start - halo, 0), start + tile + halo) for start in starts),
        tuple(slice(start, start + tile) for start in starts),
        tuple(slice(min(start, halo), min(start, halo) + tile) for start in starts),
    ]


def _apply(layer: Layer, source: Maps, workers: int, add_to: Maps | None = None) -> Maps:
    target = layer.blank_output(source)

    def apply_rows(start: int, stop: int) -> None:
        layer.apply(source, target, start, stop)
        if add_to:
            add_doubled(target.framed, *add_to, start, stop)

    is_large = target.height * target.width >= _SHARED_FROM
    over_rows(apply_rows, target.height, workers if is_large else 1)
    return target


@kernel
def _centre(normalised: UInt8, framed: Float32) -> None:
    for row in range(len(normalised)):
        source, target = normalised[row].reshape(-1), framed[1 + row, 1:].reshape(-1)
        if normalised.shape[2] == 3:
            for place in range(len(source)):
                target[place] = np.float32(source[place]) / np.float32(64) - np.float32(2)
        else:
            for place in range(3 * len(source)):
                target[place] = np.float32(source[place // 3]) / np.float32(64) - np.float32(2)


@kernel
def _unfold(framed: Float32, logits: Float32) -> None:
    for row in range(len(logits)):
        squares, line = framed[1 + row // 2, 1:], logits[row]
        for column in range(len(line)):
            line[column] = min(squares[column >> 1, 2 * (row & 1) + (column & 1)], np.float32(30))
