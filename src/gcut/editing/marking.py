"""Steering regions with markers."""

import numpy as np

from gcut.editing.claiming import atom_graph, claimed
from gcut.editing.leaves import divided_by_marks
from gcut.editing.reordering import heights_at, postponed, reordered
from gcut.graph.disjoint_sets import connected_groups
from gcut.graph.labels import relabel
from gcut.hierarchy.dendrogram import cut_tree, join_steps, unopposed_merges
from gcut.types.arrays import Bytes, Ints
from gcut.types.hierarchy import Scales
from gcut.types.markers import Marks
from gcut.types.steering import Regions


def marked(old: Regions, marks: Marks, levels: Bytes) -> Regions:
    """Give each atom a marker's value, and keep the merges that stay within a value."""
    unmarked = old.steering.unmarked or old
    base = _without_opposed_joins(unmarked, marks)
    divided = divided_by_marks(base, marks, levels)
    atoms, n_atoms = divided.atoms, len(divided.origins)
    are_whole = n_atoms == base.n_atoms
    graph = (are_whole and old.steering.graph) or atom_graph(atoms, n_atoms, levels)
    edges, steps = graph.edges, divided.steps(graph.edges, base)

    values = np.zeros(n_atoms, np.int32)
    values[atoms.take(marks.places)] = marks.values
    if marks.has_one_value:
        regions = cut_tree(base.tree, base.n_atoms, unmarked.n_regions)[divided.origins]
        classes = np.where(np.isin(regions, regions[values > 0]), marks.values[0], 0)
        classes, given = _with_given(classes, values, atoms, old.steering.given, marks)
    else:
        seeds, given = _with_given(values, values, atoms, old.steering.given, marks)
        classes = claimed(seeds, graph, heights_at(steps, base))
    classes[classes == 0] = marks.unclaimed

    is_within = classes[edges[:, 0]] == classes[edges[:, 1]]
    scales = reordered(base, edges[is_within], steps[is_within], (atoms, n_atoms))
    kept = graph if are_whole else old.steering.graph
    steering = old.steering._replace(marks=marks, unmarked=unmarked, given=given, graph=kept)
    new = Regions(scales, scales.counts[0], relabel(atoms, classes, masked=0), steering)
    return _split_again(new).noting("markers")


def _without_opposed_joins(regions: Regions, marks: Marks) -> Scales:
    """Bring back the boundaries that the user merged away, where the marks on both sides differ."""
    scales, n_joined = regions.scales, regions.scales.n_joined
    if not n_joined:
        return scales
    count = min(edit.n_regions for edit in regions.steering.edits if edit.kind == "merge")
    merges = scales.tree.merges
    parts = connected_groups(scales.n_atoms, merges[n_joined : scales.n_atoms - count])
    homes, values = parts[scales.atoms.take(marks.places)], np.zeros(scales.n_atoms, np.int32)
    values[homes] = ranks = np.unique(marks.values, return_inverse=True)[1] + 1
    mixed = homes[values[homes] != ranks]
    values[mixed] = ranks.max() + 1 + mixed  # A part with several is unlike any other.
    return postponed(scales, np.flatnonzero(~unopposed_merges(parts[merges[:n_joined]], values)))


def _with_given(
    classes: Ints, values: Ints, atoms: Ints, given: tuple[Marks, ...], marks: Marks
) -> tuple[Ints, tuple[Marks, ...]]:
    """Repeat the merges that gave atoms to a class, unless the new marks say otherwise."""
    classes, kept = classes.copy(), []
    for gift in given:
        members, value = atoms.take(gift.places), gift.values[0]
        is_in_use = value in marks.values or (marks.has_one_value and value == marks.unclaimed)
        if is_in_use and np.isin(values[members], (0, value)).all():
            classes[members] = value
            kept.append(gift)
    return classes, tuple(kept)


def _split_again(regions: Regions) -> Regions:
    """Part the two sides of each earlier split, if they are in one region."""
    scales, n_regions = regions.scales, regions.n_regions
    for places in regions.steering.parted:
        pair = scales.atoms.take([places])
        step = join_steps(scales.tree.merges, scales.n_atoms, pair)
        if pair[0, 0] != pair[0, 1] and step[0] < scales.n_atoms - n_regions:
            scales, n_regions = postponed(scales, step), n_regions + 1
    return regions._replace(scales=scales, n_regions=n_regions)
