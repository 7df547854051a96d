"""What a model predicts: a boundary map and an embedding."""

from typing import NamedTuple, Self

import numpy as np

from gcut.types.arrays import Float32, UInt8


class Prediction(NamedTuple):
    """Where boundaries seem to be, and which places seem to belong together.

    Attributes
    ----------
    edges : ([depth,] height, width) array
        The probability of a boundary beside each pixel.
    embedding : ([depth,] rows, columns, n) array
        A vector for each square of `patch_size` pixels, from the top left corner. Places with
        near vectors belong together.
    features : (rows, columns, m) array or None
        A vision model's features of the same squares, of about unit length.
    """

    edges: Float32
    embedding: Float32
    patch_size: int
    features: Float32 | None = None

    def cropped(self, part: tuple[slice, ...]) -> Self:
        """The prediction for a part of the image that starts at the corner of a patch."""
        patches = part[:-2] + tuple(
            slice(span.start // self.patch_size, None) for span in part[-2:]
        )
        edges, embedding = map(np.ascontiguousarray, (self.edges[part], self.embedding[patches]))
        return self._replace(edges=edges, embedding=embedding)


def predict_plain(normalised: UInt8, workers: int) -> Prediction:
    """Edges that need no fitted weights, and no embedding."""
    from gcut.preprocess.contours import contours

    cracks = np.nan_to_num(contours(normalised * np.float32(100 / 255)), posinf=0)
    edges = cracks.max(axis=0)
    np.maximum(edges[1:], cracks[0, :-1], out=edges[1:])
    np.maximum(edges[:, 1:], cracks[1, :, :-1], out=edges[:, 1:])
    return Prediction(edges * edges, np.empty((1, 1, 0), np.float32), max(edges.shape))


def combined(views: list[Prediction]) -> Prediction:
    """What any of several views of one picture shows."""
    if len(views) == 1:
        return views[0]
    edges = np.maximum.reduce([view.edges for view in views])
    embedding = np.concatenate([view.embedding for view in views], axis=-1)
    return views[0]._replace(edges=edges, embedding=embedding)
