"""Merging and splitting regions. Without classes, only `with_more_leaves` looks at pixels."""

import numpy as np

from gcut.editing.leaves import divided_by_colour
from gcut.editing.reordering import JOINED, own_steps, postponed, reordered
from gcut.graph.labels import first_pixels, region_areas, relabel
from gcut.graph.rag import distinct_pairs, find_borders
from gcut.hierarchy.dendrogram import cut_tree, spanning_edges
from gcut.hierarchy.partitions import paint
from gcut.types.arrays import Bool, Int32, UInt8
from gcut.types.errors import OptionError
from gcut.types.markers import Marks
from gcut.types.steering import Regions

_FINER = 4


def merged(old: Regions, chosen: list[int], edges: Int32) -> Regions:
    """Join the chosen regions before any other merge, so that finer scales keep them joined."""
    hierarchy, regions = old.hierarchy, _regions_of_leaves(old)
    is_chosen = np.isin(regions, chosen)
    joins = _joins(old, regions, edges[is_chosen[edges[:, 0]] & is_chosen[edges[:, 1]]])
    if len(joins) < len(set(chosen)) - 1:
        listed = ", ".join(str(region + 1) for region in sorted(set(chosen)))
        raise OptionError(f"cannot merge regions {listed}: they do not touch")

    merges, steps, new = hierarchy.tree.merges, own_steps(hierarchy), old
    if old.method_classes is not None:
        heir = _heir(old, regions, is_chosen)
        new = _with_class_of(heir, is_chosen, old, old.method_classes)
        # A region that leaves one marker for another must not link the two at a coarser scale.
        trees = cut_tree(hierarchy.tree, hierarchy.n_leaves, 0)
        has_left = is_chosen & (trees != trees[heir])
        stays = (steps < hierarchy.n_leaves - old.n_regions) | ~has_left[merges].any(axis=1)
        merges, steps = merges[stays], steps[stays]
    steps = np.concatenate([np.full(len(joins), JOINED), steps])
    hierarchy = reordered(hierarchy, np.concatenate([joins, merges]), steps)
    new = new._replace(hierarchy=hierarchy, n_regions=old.n_regions - len(joins))
    return new.noting("merge", *chosen)


def split(old: Regions, region: int, n_parts: int) -> Regions:
    """Undo merges in a region of at least `n_parts` leaves: the user's first, then the highest."""
    hierarchy, steering = old.hierarchy, old.steering
    made = hierarchy.tree.merges[: hierarchy.n_leaves - old.n_regions]
    inner = np.flatnonzero(_regions_of_leaves(old)[made[:, 0]] == region)
    by_user = inner < hierarchy.n_joined
    undone = np.concatenate([inner[by_user], inner[~by_user][::-1]])[: n_parts - 1]
    if steering.unmarked:
        sides = first_pixels(hierarchy.leaves.reshape(-1), hierarchy.n_leaves)[made[undone]]
        steering = steering._replace(parted=(*steering.parted, *map(tuple, sides.tolist())))
    new = Regions(
        postponed(hierarchy, undone), old.n_regions + n_parts - 1, old.method_classes, steering
    )
    return new.noting("split", region)


def count_leaves(old: Regions, region: int) -> int:
    return int(np.count_nonzero(_regions_of_leaves(old) == region))


def with_more_leaves(old: Regions, region: int, count: int, normalised: UInt8) -> Regions:
    """The same regions, with one of them made of `count` leaves."""
    inside = paint(old.hierarchy, old.n_regions) == region + 1
    if (area := np.count_nonzero(inside)) < count:
        size = "is a single pixel" if area == 1 else f"has only {area} pixels"
        raise OptionError(f"cannot split region {region + 1} in {count}: it {size}")
    divided = divided_by_colour(old.hierarchy, inside, count, normalised)
    edges = find_borders(divided.leaves, len(divided.origins)).edges
    steps = divided.steps(edges, old.hierarchy)
    joins = steps < len(old.hierarchy.tree.merges)
    leaves = divided.leaves, len(divided.origins)
    return old._replace(hierarchy=reordered(old.hierarchy, edges[joins], steps[joins], leaves))


def _regions_of_leaves(regions: Regions) -> Int32:
    return cut_tree(regions.hierarchy.tree, regions.hierarchy.n_leaves, regions.n_regions)


def _joins(old: Regions, regions: Int32, edges: Int32) -> Int32:
    """Edges that link the regions, each where their parts at a finer scale share most border."""
    edges = edges[regions[edges[:, 0]] != regions[edges[:, 1]]]
    parts = cut_tree(old.hierarchy.tree, old.hierarchy.n_leaves, _FINER * old.n_regions)
    borders = distinct_pairs(parts[edges], old.hierarchy.n_leaves)[1]
    edges = edges[(-np.bincount(borders)[borders]).argsort(kind="stable")]
    joins: Int32 = edges[spanning_edges(old.n_regions, regions[edges])]
    return joins


def _heir(old: Regions, regions: Int32, is_chosen: Bool) -> int:
    """A leaf of the region whose class lasts: the largest, among those with a mark if any."""
    hierarchy, marks = old.hierarchy, old.steering.marks
    areas = np.bincount(regions, region_areas(hierarchy.leaves, hierarchy.n_leaves) * is_chosen)
    if marks:
        marked = regions[hierarchy.leaves.take(marks.places)]
        areas[marked] *= hierarchy.leaves.size + 1
    return int(np.argmax(regions == areas.argmax()))


def _with_class_of(heir: int, is_chosen: Bool, old: Regions, classes: Int32) -> Regions:
    """Give the chosen leaves the class of one of them, and note that for markers to come."""
    hierarchy, steering = old.hierarchy, old.steering
    firsts = first_pixels(hierarchy.leaves.reshape(-1), hierarchy.n_leaves)
    before = classes.take(firsts)
    after = np.where(is_chosen, before[heir], before)
    if steering.unmarked:
        parted = tuple(p for p in steering.parted if not is_chosen[hierarchy.leaves.take(p)].all())
        changed = after != before
        given = (Marks(firsts[changed], after[changed]),) if changed.any() else ()
        steering = steering._replace(given=steering.given + given, parted=parted)
    inside = relabel(hierarchy.leaves, is_chosen.astype(np.int32), masked=0) > 0
    return old._replace(method_classes=np.where(inside, before[heir], classes), steering=steering)
