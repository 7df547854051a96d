"""The pictures that each network and rule is fitted to."""

import numpy as np

from training.drawing.diagrams import (
    draw_bare_background,
    draw_scene,
    draw_strip,
    draw_unevenly_lit,
)
from training.photo.samples import Sample, varied

_CROPPED_SCENE_SHAPE = (290, 290)
_FEWEST_LEVELS = 20  # A bare background of fewer looks like a diagram, whose steps are boundaries.


def photo_copies(photos: list[Sample], count: int, rng: np.random.Generator) -> list[list[Sample]]:
    """For each photo, itself and then changed copies: `count` in all."""
    return [[photo, *(varied(photo, rng) for _ in range(count - 1))] for photo in photos]


def scenes_to_crop(count: int, rng: np.random.Generator) -> list[Sample]:
    return [draw_scene(_CROPPED_SCENE_SHAPE, rng) for _ in range(count)]


def scenes_of_any_size(count: int, rng: np.random.Generator) -> list[Sample]:
    """From icons to photos in size, and a few only a row or two thick."""
    scenes = []
    for _ in range(count):
        side = np.exp(rng.uniform(np.log(16), np.log(420)))
        shape = (side * rng.uniform(0.75, 1.3, 2)).astype(int).tolist()
        if rng.random() < 0.08:
            shape[rng.integers(2)] = int(rng.choice([1, 2, 4, 8]))
        scenes.append(draw_scene((shape[0], shape[1]), rng))
    return scenes


def backgrounds(count: int, rng: np.random.Generator) -> list[Sample]:
    """For the merge rules: `count` unevenly lit scenes, and nearly as many with nothing in them."""
    shapes = rng.integers(((100,), (40,)), 450, (count, 2, 2)).tolist()
    lit = [draw_unevenly_lit(tuple(shape), rng) for shape, _ in shapes]
    bare = [draw_bare_background(tuple(shape), rng) for _, shape in shapes]
    return lit + [scene for scene in bare if len(np.unique(scene.normalised)) >= _FEWEST_LEVELS]


def long_strips(count: int, rng: np.random.Generator) -> list[Sample]:
    """For the merge rules, which elsewhere never see large regions with so short a border."""
    shapes = np.exp(rng.uniform(np.log((1, 400)), np.log((12, 30_000)), (count, 2))).astype(int)
    return [draw_strip(tuple(rng.permutation(shape).tolist()), rng) for shape in shapes]
