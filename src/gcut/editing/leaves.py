"""Dividing atoms, where a correction needs a boundary that no scale has."""

from typing import NamedTuple

import numpy as np

from gcut.editing.reordering import INSIDE, with_joined_first
from gcut.graph.disjoint_sets import connected_groups
from gcut.graph.labels import bounding_box, put_in_raster_order
from gcut.graph.offsets import touching
from gcut.graph.rag import colour_graph
from gcut.hierarchy.dendrogram import cut_tree, join_steps
from gcut.hierarchy.subdivision import inner_merges
from gcut.superpixels.blocks import diced
from gcut.superpixels.region_growing import NOISE_TOLERANCE, grow
from gcut.types.arrays import Bools, Bytes, Ints, Longs
from gcut.types.hierarchy import Scales
from gcut.types.markers import Marks


class Divided(NamedTuple):
    """New atoms in raster order, and the old atom that each lies in."""

    atoms: Ints
    origins: Ints

    def steps(self, edges: Ints, old: Scales) -> Longs:
        """The step of the old tree at which each pair of new atoms comes together."""
        pairs = self.origins.take(edges)
        steps = with_joined_first(join_steps(old.tree.merges, old.n_atoms, pairs), old)
        steps[pairs[:, 0] == pairs[:, 1]] = INSIDE
        return steps


def divided_by_marks(scales: Scales, marks: Marks, levels: Bytes) -> Divided:
    """Share out each atom that holds different values among its scribbles."""
    homes, n_atoms = scales.atoms.take(marks.places), scales.n_atoms
    values = np.zeros(n_atoms, np.int32)
    values[homes] = marks.values
    is_contested = np.zeros(n_atoms, bool)
    is_contested[homes[values[homes] != marks.values]] = True
    if not is_contested.any():
        return Divided(scales.atoms, np.arange(n_atoms, dtype=np.int32))
    is_seed = is_contested[homes]
    places, homes = marks.places[is_seed], homes[is_seed]
    strokes = _strokes(places, homes * np.int64(2**31) + marks.values[is_seed], scales.atoms.shape)
    atoms = scales.atoms.copy()
    grow(atoms, n_atoms, places, strokes, levels, NOISE_TOLERANCE)
    return _renumbered(atoms, n_atoms, strokes, homes)


def divided_by_colour(scales: Scales, inside: Bools, n_parts: int, levels: Bytes) -> Divided:
    """Divide the atoms that cover `inside` by Ward's merges of pixels, until they are `n_parts`."""
    box = bounding_box(inside)
    inside = inside[box]
    units, homes = diced(scales.atoms[box], inside, n_parts)
    graph = colour_graph(units, len(homes), levels[box])
    parts = cut_tree(inner_merges(graph, np.equal(*homes[graph.edges].T)), len(homes), n_parts)
    atoms = scales.atoms.copy()
    atoms[box][inside] = scales.n_atoms + parts[units[inside]]
    return _renumbered(atoms, scales.n_atoms, parts, homes)


def _renumbered(atoms: Ints, n_old: int, parts: Ints, homes: Ints) -> Divided:
    """Put atoms in order. Those from `n_old` on are `parts`, which lie in the old atoms `homes`."""
    origins = np.arange(n_old + int(parts.max()) + 1, dtype=np.int32)
    origins[n_old + parts] = homes
    return Divided(atoms, origins[put_in_raster_order(atoms.reshape(-1), len(origins))])


def _strokes(places: Longs, kinds: Longs, shape: tuple[int, ...]) -> Ints:
    """Number the connected groups of pixels of one kind, given by their rising flat indices."""
    pairs = np.concatenate(touching(places, shape), dtype=np.int32)
    return connected_groups(len(places), pairs[np.equal(*kinds[pairs].T)])
