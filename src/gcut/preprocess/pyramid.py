"""An image at falling sizes, down to the size at which its regions are best seen."""

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import PIL.Image

from gcut.preprocess.pyramid_level import Storey
from gcut.preprocess.small_objects import width_of_small_things
from gcut.runtime.threads import thread_map
from gcut.types.arrays import Array, Bytes

WORKING_AREA = 160_000  # Pixels in the photos that the cues were fitted on
_LARGEST_UNSHRUNK = 400_000
_LARGEST_VOLUME = 4_000_000
_CLEAR_WIDTH = {2: 12, 3: 8}  # Things so many pixels across, edges included, are seen well.
_PLANES_LOOKED_AT = 24


def build_pyramid(full: Storey, spacing: Sequence[float] | None, workers: int) -> list[Storey]:
    """From full size to working size, in steps of at most a half.

    People see much the same regions in a photo of any size, so a large one is worked on small.
    A field of small things is shrunk only as far as they allow.
    """
    n_valid = None if full.valid is None else int(np.count_nonzero(full.valid))
    factor = usual_shrinking(full.shape, n_valid, spacing)
    if factor == 1:
        return [full]
    storeys = [full]
    if len(full.shape) == 2:
        n_steps = math.ceil(math.log2(factor))
        factors = (factor ** (np.arange(n_steps + 1) / n_steps)).tolist()
        for shrinking in factors[1:]:
            height, width = (max(round(side / shrinking), 1) for side in full.shape)
            storeys.append(_shrink(storeys[-1], (width, height), workers))
    else:
        factors = [1]
        for sides in halvings(full.shape, spacing):
            if factors[-1] >= factor:
                break
            storeys.append(storeys[-1].block_means(sides))
            factors.append(2 * factors[-1])
    allowed = allowed_shrinking(list(zip(storeys, factors, strict=True))[factor > 2 :], factor)
    return storeys[: max(sum(shrinking <= allowed for shrinking in factors), 1)]


def usual_shrinking(
    shape: tuple[int, ...], n_valid: int | None, spacing: Sequence[float] | None
) -> float:
    """How many times smaller than its full size an image without small things is worked on."""
    size = math.prod(shape)
    size = size if n_valid is None else max(n_valid, size // 8)
    if len(shape) == 2:
        return 1 if size <= _LARGEST_UNSHRUNK else math.sqrt(size / WORKING_AREA)
    factor, steps = 1, halvings(shape, spacing)
    area = math.prod(sorted(shape)[1:]) * size / math.prod(shape)
    while size > _LARGEST_VOLUME or area > _LARGEST_UNSHRUNK:
        factor, size, area = 2 * factor, size // math.prod(next(steps)), area / 4
    return factor


def halvings(shape: tuple[int, ...], spacing: Sequence[float] | None) -> Iterator[tuple[int, ...]]:
    """For each further step, 2 for the axes to halve: in a volume, those with the finest pixels."""
    counts = np.array(shape)
    sizes = np.array(spacing if spacing and len(shape) == 3 else np.ones(len(shape)), float)
    while True:
        is_long = counts >= min(32, counts.max()) if len(shape) == 3 else counts > 0
        sides = 1 + (is_long & (sizes < 1.5 * sizes[is_long].min()))
        yield tuple(sides.tolist())
        counts, sizes = -(-counts // sides), sizes * sides


def allowed_shrinking(views: Iterable[tuple[Storey, float]], wanted: float) -> float:
    """`wanted`, or less if it would lose small things. Each view comes with its own shrinking.

    Small things stand out best where they are a few pixels wide, so several sizes are tried.
    """
    for storey, shrinking in views:
        clear = _CLEAR_WIDTH[len(storey.shape)]
        picture = storey.flat(-(-storey.shape[0] // _PLANES_LOOKED_AT))
        if width := width_of_small_things(*picture, narrower_than=clear * wanted / shrinking):
            return width * shrinking / clear
    return wanted


def resized(plane: Array, size: tuple[int, int], method: PIL.Image.Resampling) -> Array:
    """One band at a new (width, height)."""
    return np.asarray(PIL.Image.fromarray(plane).resize(size, method))


def _shrink(storey: Storey, size: tuple[int, int], workers: int) -> Storey:
    method = PIL.Image.Resampling.HAMMING  # Sharp, but with no negative lobes to make halos
    bands = list(np.moveaxis(storey.colours, -1, 0))
    if storey.valid is None:
        return Storey(
            np.dstack(thread_map(lambda b: resized(b, size, method), bands, workers)), None
        )
    cover = resized(storey.valid.astype(np.float32), size, method)

    def shrink_band(band: Bytes) -> Bytes:
        means = resized(band.astype(np.float32), size, method) / np.maximum(cover, 1e-12)
        return np.asarray(np.rint(means), np.uint8)

    return Storey(np.dstack(thread_map(shrink_band, bands, workers)), cover > 0)
