"""Leaving some labels out, scoring on partial labels, and choosing where merging stops."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy import ndimage

from gcut.graph.labels import relabel
from gcut.hierarchy.agglomeration import agglomerate
from gcut.hierarchy.dendrogram import cut_tree
from gcut.hierarchy.learned_rule import LearnedRule
from gcut.hierarchy.statistics import AREA, FOREGROUND
from gcut.methods.default.oversegmentation import Superpixels
from gcut.methods.default.settings import Gcut
from gcut.metrics.contingency import contingency
from gcut.pipeline import segment
from gcut.training.examples import UNLABELLED
from gcut.training.labelled import LabelledImage, labelled_planes
from gcut.types.arrays import Array, Int32
from gcut.types.model import Model, RuleWeights, Thresholds

_LEFT_OUT = 0.2  # The share of the objects
_MOST_LEFT_OUT = 8  # Images
_STOPS = np.arange(-3, 3.1, 0.5)  # Logits
# Fitted labels flatter a late stop, and on other images one wrong merge then leads to the next.
_CAUTION = np.interp(_STOPS, (-3, -0.5, 0, 3), (0.02, 0, 0.002, 0.1))
_DOUBT = 0.25  # On each side of the stop, what the genetic cut decides


def leave_out(
    images: Sequence[LabelledImage],
) -> tuple[list[LabelledImage], list[LabelledImage]]:
    """Labels to fit, and labels to score: whole images first, and then one end of the next."""
    fitted, left_out = list[LabelledImage](), list[LabelledImage]()
    wanted = max(round(_LEFT_OUT * sum(each.n_objects for each in images)), 1)
    for each in images:
        count = min(each.n_objects, wanted) if len(left_out) < _MOST_LEFT_OUT else 0
        wanted -= count
        if not count:
            fitted.append(each)
        elif count == each.n_objects:
            left_out.append(each)
        else:
            is_out = _one_end(each.labels, count)
            fitted.append(each._replace(labels=np.where(is_out, UNLABELLED, each.labels)))
            left_out.append(each._replace(labels=np.where(is_out, each.labels, UNLABELLED)))
    return fitted, left_out


def _one_end(labels: Int32, count: int) -> Array:
    """The `count` objects nearest one end of the longest axis, and the background about them."""
    axis = int(np.argmax(labels.shape))
    boxes = ndimage.find_objects(labels.clip(0))  # None for an object that is masked
    middles = np.array([(box[axis].start + box[axis].stop) / 2 if box else np.inf for box in boxes])
    order = middles.argsort(kind="stable")
    is_near = (
        np.indices(labels.shape, sparse=True)[axis] < middles[order[[count - 1, count]]].mean()
    )
    return np.where(labels > 0, np.isin(labels, order[:count] + 1), is_near)


def score(model: Model, images: Iterable[LabelledImage]) -> float:
    """The F1 score of the objects that `gcut.segment` finds, over all images together."""
    found = ((segment(each.image, Gcut(model=model)).objects().labels, each) for each in images)
    return _f1(np.sum([count_matches(*pair) for pair in found], axis=0))


def count_matches(found: Int32, labelled: LabelledImage) -> Array:
    """How many objects match at an IoU over 0.5, and how many there are, found and true together.

    One that lies mostly where nothing is labelled does not count. Where only some planes of a
    volume are labelled, each counts as a picture.
    """
    pairs, counts = [(found, labelled.labels)], np.zeros(2)
    if (axis := labelled.sparse_axis) is not None:
        planes = labelled_planes(labelled.labels, axis)
        pairs = [(found.take(at, axis), labelled.labels.take(at, axis)) for at in planes]
    for ours, theirs in pairs:
        table = contingency(ours.ravel(), theirs.ravel())
        truths = table.true_labels[table.columns]
        known_areas = np.bincount(table.rows, table.shared * (truths != UNLABELLED))
        is_found = (table.found_labels > 0) & (2 * known_areas > table.found_areas)
        n_matches = np.count_nonzero((table.ious > 0.5) & is_found[table.rows] & (truths > 0))
        counts += n_matches, is_found.sum() + np.count_nonzero(table.true_labels > 0)
    return counts


def _f1(counts: Array) -> float:
    return float(2 * counts[0] / counts[1])


def choose_stop(
    rule: RuleWeights, seen: Sequence[Superpixels], images: Sequence[LabelledImage]
) -> Thresholds:
    """The threshold that scores best with its neighbours. Near even odds, unless another gains."""
    counts = np.zeros((len(_STOPS), 2))
    for (labels, graph, statistics, *_), each in zip(seen, images, strict=True):
        tree = agglomerate(graph, LearnedRule.of(rule, statistics), exact_degree=8)
        for row, n_merges in zip(counts, tree.heights.searchsorted(_STOPS), strict=True):
            regions = cut_tree(tree, graph.n_regions, graph.n_regions - n_merges)
            areas, inside = (
                np.bincount(regions, graph.region_sums[:, c]) for c in (AREA, FOREGROUND)
            )
            objects = (regions + 1) * (2 * inside >= areas)[regions]
            row += count_matches(relabel(labels, objects, 0), each)
    scores = ndimage.gaussian_filter1d([_f1(row) for row in counts], 1, mode="nearest")
    stop = float(_STOPS[np.argmax(scores - _CAUTION)])
    return Thresholds(stop - _DOUBT, stop, stop + _DOUBT)
