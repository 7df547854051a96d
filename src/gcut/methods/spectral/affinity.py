"""Shi and Malik's pixel graph: the affinity of near pixels, by colour or intervening contour."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from gcut.graph.offsets import Offset, ends, face_offsets, length, offsets_within
from gcut.preprocess.contours import intervening_contour
from gcut.preprocess.neighbours import usual_step
from gcut.runtime import progress
from gcut.runtime.threads import thread_map
from gcut.solvers.pixel_graph import PixelGraph
from gcut.types.arrays import Array, Bool, Float32, Float64
from gcut.types.errors import InputError
from gcut.types.image import Aspect, Image

MOST_BYTES = 12 << 30

_REACH = 0.8  # The width of the spatial factor over the radius: 4 pixels at radius 5.
_CONTOUR_WIDTH = 0.15
_STEPS_PER_WIDTH = 2.0
_LEAST_WIDTH = 2.0  # In L*.


def pixel_graph(
    colours: Float32,
    valid: Bool | None,
    contours: Float32 | None,
    radius: float,
    sigma: float | None,
    workers: int,
    aspect: Aspect,
    floor: float | None = None,
) -> tuple[PixelGraph, float]:
    """Link pixels by the strongest of `contours` between them, or else by their difference.

    Return the graph, and the `sigma` that was given or derived.
    """
    progress.report("linking pixels")
    used = np.ones(colours.shape[:-1], bool) if valid is None else valid
    squared_gaps: Callable[[Offset], Float32]
    if contours is not None:
        squared_gaps = partial(_contour_gaps, np.square(contours))
        width = sigma or _CONTOUR_WIDTH
    else:
        squared_gaps = partial(_colour_gaps, np.ascontiguousarray(np.moveaxis(colours, -1, 0)))
        width = sigma or least_sigma(colours, valid, _STEPS_PER_WIDTH)
    offsets, nearness = offsets_within(radius, used.shape, aspect), _nearness(radius, aspect)
    weights = np.zeros((len(offsets), *used.shape), np.float32)

    def fill(band: int) -> None:
        near, far = ends(offsets[band], used.shape)
        gaps, links = squared_gaps(offsets[band]), weights[band][near]
        alike = gaussian_affinity(gaps, width, floor or usual_floor(used.shape))
        np.multiply(alike, nearness[offsets[band]], out=links)
        if valid is not None:
            links *= valid[near] & valid[far] & np.isfinite(gaps)

    thread_map(fill, range(len(offsets)), workers)
    return PixelGraph(weights, offsets, used, workers), width


def least_sigma(colours: Float32, valid: Bool | None, n_steps: float) -> float:
    """A width that noise does not exceed: so many usual steps between touching pixels."""
    return max(n_steps * usual_step(colours, valid), _LEAST_WIDTH)


def usual_floor(shape: tuple[int, ...]) -> float:
    """Without one, specks are the cheapest cuts. Cuts grow cheaper with size, and so does it."""
    return 0.5 / max(*shape, 500)


def gaussian_affinity(squared_gaps: Array, sigma: float, floor: float) -> Array:
    """exp(-gap² / sigma²), but no less than `floor`."""
    exponents: Array = squared_gaps * (-1 / sigma**2)
    np.maximum(exponents, math.log(floor), out=exponents)
    np.exp(exponents, out=exponents)
    return exponents


def blank_sums(radius: float, aspect: Aspect, power: int) -> Float64:
    """For each axis, Σ w |step along it|^`power` over a pixel's forward links in a blank image."""
    nearness = _nearness(radius, aspect)
    return np.asarray(list(nearness.values()) @ np.abs(list(nearness)) ** power)


def bytes_needed(image: Image, radius: float, n_vectors: int) -> int:
    """About the most memory that the graph and a search for `n_vectors` take."""
    n_offsets = len(offsets_within(radius, image.shape, image.aspect))
    return math.prod(image.shape) * (8 * n_offsets + 64 * n_vectors + 150)


def refuse_if_too_large(image: Image, radius: float, n_vectors: int) -> None:
    """Raise an `InputError` if the graph and a search for `n_vectors` need too much memory."""
    n_pixels, n_bytes = math.prod(image.shape), bytes_needed(image, radius, n_vectors)
    if n_bytes > MOST_BYTES:
        raise InputError(
            f"a cut on {n_pixels / 1e6:.3g} million pixels with these settings needs about "
            f"{n_bytes / 2**30:.0f} GiB, and the limit is {MOST_BYTES >> 30}: use "
            "a smaller image, radius or count, or the method ncut-regions"
        )


def _nearness(radius: float, aspect: Aspect) -> dict[Offset, float]:
    """The weight of each forward link in a blank image.

    Few links fit along a coarse axis. The one across the face is made so much stronger that a
    cut of a given area costs the same across every axis.
    """
    offsets = offsets_within(radius, (math.ceil(radius) + 1,) * len(aspect), aspect)
    weights = {
        step: math.exp(-((length(step, aspect) / (_REACH * radius)) ** 2)) for step in offsets
    }
    costs = list(weights.values()) @ np.abs(offsets) * aspect
    for face, cost, side in zip(face_offsets(len(aspect)), costs, aspect, strict=True):
        weights[face] += float(costs.max() - cost) / side
    return weights


def _contour_gaps(squared_strengths: Float32, offset: Offset) -> Float32:
    near, _ = ends(offset, squared_strengths.shape[1:])
    return intervening_contour(squared_strengths, offset)[near]


def _colour_gaps(planes: Float32, offset: Offset) -> Float32:
    near, far = ends(offset, planes.shape[1:])
    gaps = np.zeros(planes[0][near].shape, np.float32)
    for plane in planes:
        step = plane[near] - plane[far]
        gaps += np.square(step, out=step)
    return gaps
