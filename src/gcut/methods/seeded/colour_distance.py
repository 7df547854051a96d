"""Each pixel's distance from a scribble's colours."""

from itertools import islice

import numpy as np

from gcut.preprocess.otsu import otsu_tables
from gcut.runtime.kernel import kernel
from gcut.runtime.threads import over_rows
from gcut.types.arrays import Bool, Float32, Int64, UInt8

_MOST_COLOURS = 6
_ONE_COLOUR = 16  # The deviation, of 0-255, up to which marked pixels count as alike


def gaps_to_marked(normalised: UInt8, places: Int64) -> UInt8:
    """Each pixel's distance, of 0-255, from the nearest of a few colours that were marked."""
    pixels = normalised.reshape(-1, normalised.shape[-1])
    colours = _main_colours(pixels[places])
    gaps = np.empty(len(pixels), np.uint8)
    over_rows(lambda a, b: _least_gaps(pixels[a:b], colours, gaps[a:b]), len(pixels), 1, 1 << 22)
    return gaps.reshape(normalised.shape[:-1])


def unlike(gaps: UInt8, valid: Bool | None) -> Bool:
    """The pixels beyond Otsu's threshold on the gaps, if they differ at all."""
    *_, (table, _) = islice(otsu_tables(gaps if valid is None else gaps[valid]), 2)
    return (table > 0)[gaps]


def _main_colours(pixels: UInt8) -> Float32:
    """The means of groups, made by halving the widest group across its widest band."""
    groups = [pixels]
    while len(groups) < _MOST_COLOURS:
        deviations = np.array([group.std(axis=0) for group in groups])
        if deviations.max() <= _ONE_COLOUR:
            break
        widest, band = divmod(int(deviations.argmax()), pixels.shape[1])
        group = groups.pop(widest)
        is_low = group[:, band] < group[:, band].mean()
        groups += [group[is_low], group[~is_low]]
    return np.array([group.mean(axis=0) for group in groups], np.float32)


@kernel
def _least_gaps(pixels: UInt8, colours: Float32, gaps: UInt8) -> None:
    for pixel in range(len(pixels)):
        least = np.float32(np.inf)
        for colour in range(len(colours)):
            total = np.float32(0)
            for band in range(pixels.shape[1]):
                total += (pixels[pixel, band] - colours[colour, band]) ** 2
            least = min(least, total)
        gaps[pixel] = np.sqrt(least / pixels.shape[1]) + 0.5
