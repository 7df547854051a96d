"""What a model predicts: probability maps, and an embedding."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np

from gcut.models.network import PATCH_SIZE, Network, Outputs
from gcut.types.arrays import Float32, UInt8
from gcut.types.cues import Cues
from gcut.types.strips import row_strips


class Prediction(NamedTuple):
    """Where boundaries and objects seem to be, and which places seem to belong together.

    Attributes
    ----------
    maps : (1 or 3, [depth,] height, width) array
        `boundary`, and then `foreground` and `distance` unless the model is for photos.
    embedding : ([depth,] rows, columns, n) array
        A vector for each square of `patch_size` pixels, from the top left corner. Places with
        near vectors belong together.
    features : (rows, columns, m) array or None
        A vision model's features of the same squares, of about unit length.
    log_width : float or None
        log2 of the usual width of the objects, in pixels, if the model found any.
    subject : (rows, columns, 1) array or None
        The logit that each square shows a photo's main subject.
    """

    maps: Float32
    embedding: Float32
    patch_size: int = PATCH_SIZE
    features: Float32 | None = None
    log_width: float | None = None
    subject: Float32 | None = None

    @classmethod
    def of(cls, outputs: Outputs) -> Self:
        """This takes the logits' memory."""
        maps = outputs.logits
        for rows in row_strips(maps.shape[1], maps[:, 0].size, most=1 << 16):
            odds = np.exp(np.minimum(maps[:, rows], 30))
            np.divide(odds, 1 + odds, out=maps[:, rows])
        if "embedding" in outputs.patches:
            return cls(maps, outputs.patches["embedding"], subject=outputs.patches.get("subject"))
        grid = (-(-side // 256) for side in maps.shape[1:])
        return cls(maps, np.empty((*grid, 0), np.float32), 256)

    @property
    def boundary(self) -> Float32:
        """The probability of a boundary beside each pixel."""
        return np.asarray(self.maps[0])

    @property
    def foreground(self) -> Float32:
        """The probability that each pixel is part of an object."""
        return np.asarray(self.maps[1])

    @property
    def distance(self) -> Float32:
        """Each pixel's distance from its object's rim, over the greatest in that object."""
        return np.asarray(self.maps[2])

    def cues(self) -> Cues | None:
        """What a result keeps for selecting, if this is a photo model's view of a picture."""
        if (subject := self.subject) is None:
            return None
        features = subject[..., :0] if self.features is None else self.features
        halves = [each.astype(np.float16) for each in (subject, self.embedding, features)]
        return Cues._make([*halves, np.divide(self.maps.shape[1:], self.patch_size)])

    def cropped(self, part: tuple[slice, ...]) -> Self:
        """The prediction for a part of the image that starts at the corner of a patch."""
        patches = part[:-2] + tuple(
            slice(span.start // self.patch_size, None) for span in part[-2:]
        )
        maps, embedding = map(np.ascontiguousarray, (self.maps[:, *part], self.embedding[patches]))
        return self._replace(maps=maps, embedding=embedding)


# From (height, width, 1 or 3) pixels and a number of threads
Predictor = Callable[[Any, int], Prediction]


def centred(normalised: UInt8) -> Float32:
    """The input of a photo model."""
    planes = np.moveaxis(normalised, -1, 0).astype(np.float32, order="C")
    planes /= 64
    planes -= 2
    return np.moveaxis(planes, 0, -1)


def predict_photo(network: Network, normalised: UInt8, workers: int) -> Prediction:
    return Prediction.of(network.run(centred(normalised), workers))


def predict_plain(normalised: UInt8, workers: int) -> Prediction:
    """Boundaries that need no fitted weights, and no embedding."""
    from gcut.preprocess.contours import contours

    cracks = np.nan_to_num(contours(normalised * np.float32(100 / 255)), posinf=0)
    edges = cracks.max(axis=0)
    np.maximum(edges[1:], cracks[0, :-1], out=edges[1:])
    np.maximum(edges[:, 1:], cracks[1, :, :-1], out=edges[:, 1:])
    return Prediction((edges * edges)[None], np.empty((1, 1, 0), np.float32), max(edges.shape))


def combined(views: list[Prediction]) -> Prediction:
    """What any of several views of one picture shows."""
    if len(views) == 1:
        return views[0]
    maps = np.maximum.reduce([view.maps for view in views])
    embedding = np.concatenate([view.embedding for view in views], axis=-1)
    return views[0]._replace(maps=maps, embedding=embedding)
