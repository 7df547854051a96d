"""Steering regions with markers."""

import numpy as np

from gcut.editing.claiming import claimed, leaf_graph
from gcut.editing.leaves import divided_by_marks
from gcut.editing.reordering import heights_at, postponed, reordered
from gcut.graph.disjoint_sets import connected_groups
from gcut.graph.labels import relabel
from gcut.hierarchy.dendrogram import cut_tree, join_steps, unopposed_merges
from gcut.types.arrays import Int32, UInt8
from gcut.types.hierarchy import Hierarchy
from gcut.types.markers import Marks
from gcut.types.steering import Regions


def marked(old: Regions, marks: Marks, normalised: UInt8) -> Regions:
    """Give each leaf a marker's value, and keep the merges that stay within a value."""
    unmarked = old.steering.unmarked or old
    base = _without_opposed_joins(unmarked, marks)
    divided = divided_by_marks(base, marks, normalised)
    leaves, n_leaves = divided.leaves, len(divided.origins)
    are_whole = n_leaves == base.n_leaves
    graph = (are_whole and old.steering.graph) or leaf_graph(leaves, n_leaves, normalised)
    edges, steps = graph.edges, divided.steps(graph.edges, base)

    values = np.zeros(n_leaves, np.int32)
    values[leaves.take(marks.places)] = marks.values
    if marks.has_one_value:
        regions = cut_tree(base.tree, base.n_leaves, unmarked.n_regions)[divided.origins]
        classes = np.where(np.isin(regions, regions[values > 0]), marks.values[0], 0)
        classes, given = _with_given(classes, values, leaves, old.steering.given, marks)
    else:
        seeds, given = _with_given(values, values, leaves, old.steering.given, marks)
        classes = claimed(seeds, graph, heights_at(steps, base))
    classes[classes == 0] = marks.unclaimed

    is_within = classes[edges[:, 0]] == classes[edges[:, 1]]
    hierarchy = reordered(base, edges[is_within], steps[is_within], (leaves, n_leaves))
    kept = graph if are_whole else old.steering.graph
    steering = old.steering._replace(marks=marks, unmarked=unmarked, given=given, graph=kept)
    new = Regions(hierarchy, hierarchy.counts[0], relabel(leaves, classes, masked=0), steering)
    return _split_again(new).noting("markers")


def _without_opposed_joins(regions: Regions, marks: Marks) -> Hierarchy:
    """Bring back the boundaries that the user merged away, where the marks on both sides differ."""
    hierarchy, n_joined = regions.hierarchy, regions.hierarchy.n_joined
    if not n_joined:
        return hierarchy
    count = min(edit.n_regions for edit in regions.steering.edits if edit.kind == "merge")
    merges = hierarchy.tree.merges
    parts = connected_groups(hierarchy.n_leaves, merges[n_joined : hierarchy.n_leaves - count])
    homes = parts[hierarchy.leaves.take(marks.places)]
    values = np.zeros(hierarchy.n_leaves, np.int32)
    values[homes] = ranks = np.unique(marks.values, return_inverse=True)[1] + 1
    mixed = homes[values[homes] != ranks]
    values[mixed] = ranks.max() + 1 + mixed  # A part with several is unlike any other.
    return postponed(hierarchy, np.flatnonzero(~unopposed_merges(parts[merges[:n_joined]], values)))


def _with_given(
    classes: Int32, values: Int32, leaves: Int32, given: tuple[Marks, ...], marks: Marks
) -> tuple[Int32, tuple[Marks, ...]]:
    """Repeat the merges that gave leaves to a class, unless the new marks say otherwise."""
    classes, kept = classes.copy(), []
    for gift in given:
        members, value = leaves.take(gift.places), gift.values[0]
        is_in_use = value in marks.values or (marks.has_one_value and value == marks.unclaimed)
        if is_in_use and np.isin(values[members], (0, value)).all():
            classes[members] = value
            kept.append(gift)
    return classes, tuple(kept)


def _split_again(regions: Regions) -> Regions:
    """Part the two sides of each earlier split, if they are in one region."""
    hierarchy, n_regions = regions.hierarchy, regions.n_regions
    for places in regions.steering.parted:
        pair = hierarchy.leaves.take([places])
        step = join_steps(hierarchy.tree.merges, hierarchy.n_leaves, pair)
        if pair[0, 0] != pair[0, 1] and step[0] < hierarchy.n_leaves - n_regions:
            hierarchy, n_regions = postponed(hierarchy, step), n_regions + 1
    return regions._replace(hierarchy=hierarchy, n_regions=n_regions)
