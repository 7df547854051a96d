"""The default method's RAG: additive statistics of each superpixel and each border."""

from collections.abc import Sequence

import numpy as np

from gcut.graph.rag import Borders, counts_and_sums, find_borders
from gcut.models.prediction import Prediction
from gcut.runtime.kernel import as_int, in_place_kernel
from gcut.runtime.threads import thread_map
from gcut.types.arrays import Float32, Float64, Int32, Int64, UInt8, as_planes
from gcut.types.graph import RegionGraph
from gcut.types.strips import row_strips

# The columns of the region sums. The bands follow, then the embedding, then any features.
AREA, PLANE, ROW, COLUMN, RADIUS_SQUARED = range(5)
EDGE, ACROSS, DOWN, SQUARES, EMBEDDING_SQUARES, FOREGROUND, DISTANCE, BANDS = range(5, 13)
# The columns of the border sums.
LENGTH, PROBABILITY, ROOT_PROBABILITY, SQUARED_PROBABILITY, STEP = range(5)
BORDER_FOREGROUND, BORDER_DISTANCE, N_BORDER_COLUMNS = range(5, 8)


def superpixel_graph(
    superpixels: Int32, n_superpixels: int, colours: UInt8, prediction: Prediction, workers: int
) -> RegionGraph:
    """The graph of superpixels, with the sums from which merge rules work out their features."""
    maps, embedding, patch_size, features = prediction[:4]
    vectors = embedding if features is None else np.concatenate([embedding, features], axis=-1)
    region_sums = np.zeros((n_superpixels, BANDS + colours.shape[-1] + vectors.shape[-1]))
    n_embedding, found = embedding.shape[-1], []

    def sum_borders() -> None:
        borders = find_borders(superpixels, n_superpixels)
        found.append(RegionGraph(borders.edges, region_sums, border_sums(borders, colours, maps)))

    def sum_maps() -> None:
        for column, values in enumerate(maps[1:, ..., None], FOREGROUND):
            region_sums[:, column] = counts_and_sums(superpixels, n_superpixels, values)[:, 1]

    def sum_regions() -> None:
        volumes = (
            as_planes(each, superpixels.ndim) for each in (superpixels, colours, maps[0], vectors)
        )
        for plane, (labels, normalised, edges, patches) in enumerate(zip(*volumes, strict=True)):
            for rows in row_strips(*superpixels.shape[-2:]):
                place = plane, rows.start, rows.stop
                _sum_regions(
                    labels, normalised, edges, patches, n_embedding, patch_size, region_sums, place
                )

    thread_map(lambda task: task(), [sum_regions, sum_borders, sum_maps], workers)
    return found[0]


def border_sums(borders: Borders, colours: UInt8, maps: Float32) -> Float64:
    sums = np.zeros((len(borders.edges), N_BORDER_COLUMNS))
    flat = colours.reshape(maps[0].size, -1), maps.reshape(len(maps), -1)
    _sum_borders(borders.cracks, borders.edge_of_crack, *flat, sums)
    return sums


def move(region_sums: Float64, shift: Sequence[int]) -> None:
    """Change the sums to those of the same regions, `shift` pixels further along each axis."""
    for axis, distance in enumerate(shift, RADIUS_SQUARED - len(shift)):
        moved = region_sums[:, axis] + distance * region_sums[:, AREA]
        region_sums[:, RADIUS_SQUARED] += distance * (region_sums[:, axis] + moved)
        region_sums[:, axis] = moved


def mean_colours(region_sums: Float64, n_bands: int) -> Float64:
    return region_sums[:, BANDS : BANDS + n_bands] / region_sums[:, AREA, None]


@in_place_kernel
def _sum_regions(
    superpixels: Int32,
    colours: UInt8,
    edges: Float32,
    vectors: Float32,
    n_embedding: int,
    patch_size: int,
    sums: Float64,
    place: tuple[int, int, int],
) -> None:
    """Sum by runs: stretches of a row that lie in one superpixel and one patch of the embedding."""
    width, n_bands = colours.shape[1:]
    plane, start, stop = place
    for row in range(start, stop):
        line, above = colours[row], colours[max(row - 1, 0)]
        line_labels, above_labels = superpixels[row], superpixels[max(row - 1, 0)]
        first = 0
        while first < width:
            superpixel, patch = line_labels[first], first // patch_size
            end, limit = first + 1, min((patch + 1) * patch_size, width)
            while end < limit and line_labels[end] == superpixel:
                end += 1
            if superpixel >= 0:
                total, length, middle = sums[superpixel], end - first, (first + end - 1) / 2
                total[AREA] += length
                total[PLANE] += length * plane
                total[ROW] += length * row
                total[COLUMN] += length * middle
                squared_radius = plane**2 + row**2 + middle**2 + (length**2 - 1) / 12
                total[RADIUS_SQUARED] += length * squared_radius
                probability = np.float32(0)
                for column in range(np.uint64(first), np.uint64(end)):
                    probability += edges[row, column]
                total[EDGE] += probability
                across = down = squares = 0
                for band in range(n_bands):
                    values, before = 0, as_int(line[first, band])
                    for column in range(np.uint64(first), np.uint64(end)):
                        value = as_int(line[column, band])
                        values += value
                        squares += value * value
                        across += abs(value - before)
                        down += abs(value - above[column, band]) * (
                            above_labels[column] == superpixel
                        )
                        before = value
                    total[BANDS + band] += values
                total[SQUARES] += squares
                total[ACROSS] += across
                total[DOWN] += down
                vector, vector_sums = vectors[row // patch_size, patch], total[BANDS + n_bands :]
                squared_length = np.float32(0)
                for axis in range(len(vector)):
                    vector_sums[axis] += length * vector[axis]
                for axis in range(n_embedding):
                    squared_length += vector[axis] * vector[axis]
                total[EMBEDDING_SQUARES] += length * squared_length
            first = end


@in_place_kernel
def _sum_borders(
    cracks: Int64, edge_of_crack: Int32, colours: UInt8, maps: Float32, sums: Float64
) -> None:
    for crack in range(len(cracks)):
        first, second, edge = cracks[crack, 0], cracks[crack, 1], edge_of_crack[crack]
        probability, step = max(maps[0, first], maps[0, second]), 0
        for band in range(colours.shape[1]):
            step += abs(as_int(colours[first, band]) - as_int(colours[second, band]))
        sums[edge, LENGTH] += 1
        sums[edge, PROBABILITY] += probability
        sums[edge, ROOT_PROBABILITY] += np.sqrt(probability)
        sums[edge, SQUARED_PROBABILITY] += probability * probability
        sums[edge, STEP] += step
        for index in range(1, len(maps)):
            sums[edge, STEP + index] += min(maps[index, first], maps[index, second])
