"""From hints to a mask, by whole regions or by the selector's network."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gcut.editing.marking import marked
from gcut.graph.disjoint_sets import connected_groups
from gcut.graph.labels import region_areas, relabel
from gcut.hierarchy.dendrogram import cut_tree
from gcut.measure.table import Measurer
from gcut.models.network import Network
from gcut.models.prediction import predict_photo
from gcut.preprocess.pyramid import WORKING_AREA, downsampled
from gcut.preprocess.pyramid_level import PyramidLevel, filled
from gcut.runtime.blas import single_threaded_blas
from gcut.selection.network import logits, node_features, pooling, shipped_weights
from gcut.selection.nodes import Nodes
from gcut.types.arrays import Bool, Float32, Int64, UInt8
from gcut.types.cues import Cues
from gcut.types.hierarchy import Hierarchy
from gcut.types.hints import Hints
from gcut.types.markers import Marks
from gcut.types.model import shipped
from gcut.types.steering import Regions, Steering

_LEAST_PIECE, _LEAST_HOLE = 0.25, 0.02  # Of the largest piece
_SURELY_NOT = -3.0  # A hole with a lower logit stays, however small.


@dataclass(frozen=True, eq=False)
class Selector:
    """Answers hints about one result, and keeps what the next hint will need again.

    Attributes
    ----------
    regions : Measurer
        Those of the scale in hand.
    has_objects : bool
        Whether things are the regions that are not background.
    are_whole : bool
        Whether a region that is clicked is a whole thing.
    """

    hierarchy: Hierarchy
    normalised: UInt8
    cues: Cues | None
    regions: Measurer
    has_objects: bool
    are_whole: bool

    def select(self, hints: Hints) -> Bool:
        leaves, n_leaves = self.hierarchy.leaves, self.hierarchy.n_leaves
        if self.has_objects or (self.are_whole and len(hints.inside)) or not n_leaves:
            units = cut_tree(self.hierarchy.tree, n_leaves, self.regions.n_regions)
            choose = self._choose_regions
        else:
            units, choose = self._graph[0].of_leaf, self._choose_nodes
        places, values = hints.marks
        on_leaves = Marks(places[is_on := leaves.take(places) >= 0], values[is_on])
        outside, inside = is_marked = np.zeros((2, units.max(initial=-1) + 1), bool)
        is_marked[on_leaves.values % 2, units[leaves.take(on_leaves.places)]] = True

        chosen = (choose(inside, outside, hints.box) | inside) & ~outside
        states = relabel(leaves, (chosen + 2 * (inside & outside))[units], masked=0)
        mask: Bool = states == 1
        if (inside & outside).any():  # Such a unit is shared out as markers would do it.
            regions = Regions(self.hierarchy, self.hierarchy.n_chosen, None, Steering())
            mask |= (states == 2) & (
                marked(regions, on_leaves, self.normalised).method_classes == 1
            )
        if hints.box is not None:
            box = tuple(map(slice, *hints.box))
            whole, mask = mask, np.zeros_like(mask)
            mask[box] = whole[box]
        mask.put(hints.inside, True)  # Even on the background that `objects` took out
        return mask

    def _choose_regions(self, inside: Bool, outside: Bool, box: Int64 | None) -> Bool:
        if not len(inside) or (box is None and inside.any()):
            return inside
        is_object = ~self.regions.is_background()
        if box is None:
            return is_object
        labels = self.regions.labels
        parts = labels, labels[*map(slice, *box)].copy()
        areas, boxed = (region_areas(part, len(inside) + 1)[1:] for part in parts)
        return is_object & (2 * boxed > areas)

    def _choose_nodes(self, inside: Bool, outside: Bool, box: Int64 | None) -> Bool:
        nodes, pools, weights = self._graph
        features = node_features(nodes, inside, outside, box)[:, None]
        with single_threaded_blas():
            scores = logits(weights, features, pools, nodes.areas)[0]
        return _decided(nodes, scores, inside, outside)

    @cached_property
    def _graph(self) -> tuple[Nodes, Float32, Mapping[str, Float32]]:
        cues = self.cues or _photo_cues(self.normalised, self.hierarchy.leaves >= 0)
        with single_threaded_blas():
            nodes = Nodes.of(self.hierarchy, self.normalised, cues)
        return nodes, pooling(nodes), shipped_weights("deep" if cues.features.size else "photo")


def _decided(nodes: Nodes, scores: Float32, inside: Bool, outside: Bool) -> Bool:
    """The likely nodes, or the likeliest if none is, without stray pieces or pinholes."""
    threshold = 0 if inside.any() else min(0, scores.max(where=~outside, initial=-np.inf) - 1)
    chosen = ((scores > threshold) & ~outside) | inside
    edges = nodes.edges
    pieces = connected_groups(len(chosen), edges[np.equal(*chosen[edges].T)])
    areas = np.bincount(pieces, nodes.areas)[pieces]
    least = np.where(chosen, _LEAST_PIECE, _LEAST_HOLE) * areas.max(where=chosen, initial=0)
    is_firm = np.isin(pieces, pieces[inside | outside | (~chosen & (scores < _SURELY_NOT))])
    return np.asarray(chosen == (is_firm | (areas >= least)))


def _photo_cues(normalised: UInt8, valid: Bool) -> Cues:
    """For a result that the photo model had no part in."""
    factor = max(math.sqrt(valid.size / WORKING_AREA), 1)
    bands = filled(normalised, None if valid.all() else valid)
    bands = bands[..., : 3 if bands.shape[-1] > 2 else 1]
    small = downsampled(PyramidLevel(bands, None), factor, 1).colours
    cues = predict_photo(Network(shipped("photo"), "cpu"), small, 1).cues()
    assert cues is not None
    return cues
