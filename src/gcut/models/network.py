"""Running a model's network on a picture of any size."""

from itertools import product
from typing import NamedTuple

import numpy as np

from gcut.models.sessions import session
from gcut.runtime import progress
from gcut.runtime.threads import thread_map
from gcut.types.arrays import Bool, Float32
from gcut.types.errors import GcutError, InputError
from gcut.types.model import Model

PATCH_SIZE = 8
ABSENT = -12.0  # The logit of every map where the network is not run
# Multiples of the networks' coarsest stride. A tile of the default size is one window. The halo
# holds the receptive fields of all but the photo network, so for those windows change nothing.
_WINDOW, _HALO = 2176, 192
_SHARED_FROM = 10_000  # Fewer pixels are done before a second thread wakes.


class Outputs(NamedTuple):
    """(maps, height, width) logits, and by name (rows, columns, n) vectors for the patches."""

    logits: Float32
    patches: dict[str, Float32]


class Network(NamedTuple):
    """A model's network on a device."""

    model: Model
    device: str

    def run(
        self,
        pixels: Float32,
        workers: int,
        features: Float32 | None = None,
        needed: Bool | None = None,
    ) -> Outputs:
        """Run on (height, width, 1 or 3) pixels: if they are many, in windows, to save memory.

        `features` has a vision model's vector for each patch, if the network takes one. A window
        with no `needed` patch is left out.
        """
        shape, lengths = pixels.shape[:2], self.model.architecture["patches"]
        logits = np.empty((len(self.model.architecture["maps"]), *shape), np.float32)
        grid = tuple(-(-side // PATCH_SIZE) for side in shape)
        vectors = np.zeros((*grid, sum(lengths.values())), np.float32)
        side = _WINDOW if shape[0] * shape[1] > (_WINDOW + 2 * _HALO) ** 2 else max(*shape, _WINDOW)
        side += -side % PATCH_SIZE
        corners = list(product(range(0, shape[0], side), range(0, shape[1], side)))
        threads = workers if len(corners) < 4 * workers else 1

        def run_window(corner: tuple[int, int]) -> None:
            progress.report("predicting", corner[0] / shape[0])
            seen, kept, inner = _slices(corner, side, unit=1)
            seen_patches, kept_patches, inner_patches = _slices(corner, side, PATCH_SIZE)
            if needed is not None and not needed[kept_patches].any():
                logits[:, *kept] = ABSENT
                return
            context = None if features is None else features[seen_patches]
            squares, patches = self._call(pixels[seen], context, threads)
            _unfold(squares, [span.start // 2 for span in inner], logits[:, *kept])
            vectors[kept_patches] = np.moveaxis(patches, 0, -1)[inner_patches]

        thread_map(run_window, corners, workers // threads)
        parts = np.split(vectors, np.cumsum(list(lengths.values()))[:-1], axis=-1)
        return Outputs(logits, dict(zip(lengths, map(np.ascontiguousarray, parts), strict=True)))

    def _call(self, pixels: Float32, features: Float32 | None, threads: int) -> list[Float32]:
        shape, architecture = pixels.shape[:2], self.model.architecture
        given = {"pixels": np.broadcast_to(pixels, (*shape, 3)), "features": features}
        inputs = {
            name: np.ascontiguousarray(np.moveaxis(array, -1, 0)[None])
            for name, array in given.items()
            if array is not None
        }
        threads = threads if shape[0] * shape[1] >= _SHARED_FROM else 1
        try:
            squares, patches = session(self.model.network, self.device, threads).run(None, inputs)
            depths = 4 * len(architecture["maps"]), sum(architecture["patches"].values())
            return [
                output.reshape(depth, *(-(-side // unit) for side in shape))
                for output, depth, unit in zip((squares, patches), depths, (2, 8), strict=True)
            ]
        except (GcutError, MemoryError):
            raise
        except Exception as error:  # ONNX Runtime's errors share no other base class.
            cause = str(error).splitlines()[0]
            raise InputError(f"the model {self.model.name!r} cannot be run: {cause}") from error


def _slices(corner: tuple[int, int], side: int, unit: int) -> list[tuple[slice, ...]]:
    """In squares of `unit` pixels: a window with its halo, the window, and that within the halo."""
    side, halo, starts = side // unit, _HALO // unit, [start // unit for start in corner]
    return [
        tuple(slice(max(start - halo, 0), start + side + halo) for start in starts),
        tuple(slice(start, start + side) for start in starts),
        tuple(slice(min(start, halo), min(start, halo) + side) for start in starts),
    ]


def _unfold(squares: Float32, start: list[int], logits: Float32) -> None:
    """A pixel shuffle: each map comes as four channels, for the pixels of a 2 x 2 square."""
    for place, (y, x) in enumerate(np.ndindex(2, 2)):
        part = logits[:, y::2, x::2]
        part[...] = squares[place::4, start[0] :, start[1] :][:, : part.shape[1], : part.shape[2]]
