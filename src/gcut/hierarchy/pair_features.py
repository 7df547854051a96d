"""What a merge rule knows about two touching regions, from the sums in `statistics`.

In a volume, sizes are those of a section through the regions, so one rule serves both.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from gcut.hierarchy import statistics as column
from gcut.runtime.kernel import kernel, kernel_part
from gcut.types.arrays import Float32, Float64, Int32
from gcut.types.graph import RegionGraph

_N_SHARED = 36  # Then come those of the foreground and the distance, if the model has them.
_N_OWN = 8  # The features of each region by itself
# The places of the features that are read by name
SMALL_AREA, LARGE_AREA, PROBABILITY, STEP, HUE_GAP, COLOUR_GAP = 0, _N_OWN, 17, 21, 23, 24
IMAGE_AREA, MEAN_EDGE, SUPERPIXEL_VARIANCE, ROUGHNESS = 29, 30, 31, 32
IMPROBABILITY = PROBABILITY + 1
OF_THE_IMAGE = IMAGE_AREA, MEAN_EDGE, SUPERPIXEL_VARIANCE, ROUGHNESS
_OF_THE_LARGER = (*range(_N_OWN, 2 * _N_OWN), 22, HUE_GAP, COLOUR_GAP, 27, 38, 39, 41)
# Areas are capped at that of a training photo, so that a huge image looks like a part of itself.
_LARGEST_AREA = 160_000.0


class ImageStatistics(NamedTuple):
    """Statistics of the whole image, against which a rule judges a pair."""

    n_axes: int
    n_bands: int
    n_embedding: int
    n_columns: int  # Of the region sums. Any beyond are for other rules.
    area: float
    mean_edge: float
    superpixel_variance: float
    roughness: float

    @classmethod
    def of(cls, superpixels: RegionGraph, n_axes: int, n_bands: int, n_embedding: int) -> Self:
        sums = superpixels.region_sums
        areas, bands = sums[:, column.AREA], sums[:, column.BANDS : column.BANDS + n_bands]
        area, edge, across, down, squares = (
            float(sums[:, index].sum())
            for index in (column.AREA, column.EDGE, column.ACROSS, column.DOWN, column.SQUARES)
        )
        variance = max(squares - float((bands**2 / areas[:, None]).sum()), 0) / (area * n_bands)
        roughness = (across + down) / (area * n_bands)
        return cls(
            n_axes,
            n_bands,
            n_embedding,
            sums.shape[1],
            min(area ** (2 / n_axes), _LARGEST_AREA),
            edge / area,
            variance,
            roughness,
        )

    @classmethod
    def pooled(cls, parts: Sequence[Self], sizes: Sequence[float]) -> Self:
        """The statistics of tiles that have so many pixels each."""
        first, means = parts[0], np.average([part[-3:] for part in parts], axis=0, weights=sizes)
        area = min(sum(sizes) ** (2 / first.n_axes), _LARGEST_AREA)
        return cls(*first[:4], area, *means.tolist())

    def sections(self, sizes: Float64) -> Float64:
        """Areas as they are, and volumes as the area of a section."""
        return sizes ** (2 / self.n_axes)


@kernel_part
def describe_pair(
    graph: RegionGraph, edge: int, statistics: ImageStatistics, features: Float32
) -> None:
    """Fill `features` with logarithms, so that the first layer of a network can form ratios."""
    sums, borders, n_bands = graph.region_sums, graph.border_sums, statistics.n_bands
    small, large = graph.edges[edge, 0], graph.edges[edge, 1]
    if sums[small, column.AREA] > sums[large, column.AREA]:
        small, large = large, small
    for side in range(2):
        _describe_region(sums, large if side else small, statistics, features, side * _N_OWN)

    per_small, per_large = 1 / sums[small, column.AREA], 1 / sums[large, column.AREA]
    brightness_gap = colour_gap = embedding_gap = 0.0
    for index in range(column.BANDS, column.BANDS + n_bands):
        gap = sums[small, index] * per_small - sums[large, index] * per_large
        brightness_gap += gap / n_bands
        colour_gap += gap * gap / n_bands
    embedding_end = column.BANDS + n_bands + statistics.n_embedding
    for index in range(column.BANDS + n_bands, embedding_end):
        embedding_gap += (sums[small, index] * per_small - sums[large, index] * per_large) ** 2
    small_length = large_length = product = 0.0  # Of the mean features. Mixed ones are short.
    for index in range(embedding_end, statistics.n_columns):
        first, second = sums[small, index] * per_small, sums[large, index] * per_large
        small_length += first * first
        large_length += second * second
        product += first * second
    squared_distance = 0.0
    for index in range(column.PLANE, column.COLUMN + 1):
        squared_distance += (sums[small, index] * per_small - sums[large, index] * per_large) ** 2
    length = borders[edge, column.LENGTH]
    probability = borders[edge, column.PROBABILITY] / length
    for index, value in enumerate(
        (
            min(length if statistics.n_axes == 2 else 1.5 * np.sqrt(length), 1000.0),
            probability + 0.01,
            1.02 - probability,
            borders[edge, column.ROOT_PROBABILITY] / length + 0.05,
            borders[edge, column.SQUARED_PROBABILITY] / length + 0.001,
            borders[edge, column.STEP] / (length * n_bands) + 1,
            brightness_gap**2 + 2,
            colour_gap - brightness_gap**2 + 1,
            colour_gap + 2,
            embedding_gap + 0.01,
            embedding_gap + 0.5,
            min(squared_distance, _LARGEST_AREA / 4) + 4,
            1.0 if n_bands == 1 else 2.0,
            statistics.area,
            statistics.mean_edge + 0.002,
            statistics.superpixel_variance + 2,
            statistics.roughness + 0.5,
            small_length + large_length - 2 * product + 0.01,
            small_length + 0.05,
            large_length + 0.05,
        )
    ):
        features[2 * _N_OWN + index] = value
    if len(features) > _N_SHARED:
        for index, value in enumerate(
            (
                sums[small, column.FOREGROUND] * per_small + 0.02,
                1.02 - sums[small, column.FOREGROUND] * per_small,
                sums[large, column.FOREGROUND] * per_large + 0.02,
                1.02 - sums[large, column.FOREGROUND] * per_large,
                sums[small, column.DISTANCE] * per_small + 0.1,
                sums[large, column.DISTANCE] * per_large + 0.1,
                borders[edge, column.BORDER_DISTANCE] / length + 0.1,
                1.02 - borders[edge, column.BORDER_FOREGROUND] / length,
            )
        ):
            features[_N_SHARED + index] = value
        if sums[large, column.FOREGROUND] * per_large < 0.5:
            # The background reaches far, and what lies there says nothing of this object.
            for index in _OF_THE_LARGER:
                features[index] = 1
    for index in range(len(features)):
        features[index] = rough_log2(features[index])


@kernel_part
def rough_log2(value: float) -> np.float32:
    """Within 0.09 of log2, from the float's own bits: far quicker, and alike on any machine."""
    return np.float32(np.float32(value).view(np.int32) - (127 << 23)) * np.float32(2**-23)


@kernel
def describe_pairs(
    graph: RegionGraph, edges: Int32, statistics: ImageStatistics, n_features: int
) -> Float32:
    """The features of each of the given edges."""
    features = np.empty((len(edges), n_features), np.float32)
    for row in range(len(edges)):
        describe_pair(graph, edges[row], statistics, features[row])
    return features


@kernel_part
def _describe_region(
    sums: Float64, region: int, statistics: ImageStatistics, features: Float32, start: int
) -> None:
    area, n_bands = sums[region, column.AREA], statistics.n_bands
    share = 1 / area
    brightness = squared_colour = squared_embedding = squared_place = 0.0
    for index in range(column.BANDS, column.BANDS + n_bands):
        brightness += sums[region, index]
        squared_colour += sums[region, index] ** 2
    for axis in range(statistics.n_embedding):
        squared_embedding += sums[region, column.BANDS + n_bands + axis] ** 2
    for index in range(column.PLANE, column.COLUMN + 1):
        squared_place += sums[region, index] ** 2
    inertia, section = (sums[region, column.RADIUS_SQUARED] - squared_place * share) * share, area
    if statistics.n_axes == 3:
        inertia, section = inertia * 2 / 3, area ** (2 / 3)
    per_value = share / n_bands
    for index, value in enumerate(
        (
            min(section, _LARGEST_AREA),
            min(inertia / section, 9) + 0.05,
            sums[region, column.EDGE] * share + 0.005,
            sums[region, column.ACROSS] * per_value + 0.5,
            sums[region, column.DOWN] * per_value + 0.5,
            (sums[region, column.SQUARES] - squared_colour * share) * per_value + 2,
            (sums[region, column.EMBEDDING_SQUARES] - squared_embedding * share) * share + 0.01,
            brightness * per_value + 30,
        )
    ):
        features[start + index] = value
