"""The objects model: nuclei, cells and particles, from the open sets and drawn micrographs."""

from dataclasses import replace
from itertools import count, cycle
from pathlib import Path

import numpy as np
from torch import Tensor

from gcut.training.augmentation import Augmentation
from gcut.training.merge_rule import Case, fit_rule
from gcut.training.packing import packed
from gcut.training.unet import UNet
from gcut.types.model import Model, Thresholds
from training.drawing.extremes import draw_extreme
from training.drawing.micrographs import draw_micrograph
from training.open_sets import drawn, read_set, resized, some
from training.regions import fit_network

SHARES = {
    "dsb_fluo": 14,
    "dsb_histology": 8,
    "emps_particles": 13,
    "axon_sem": 6,
    "pebbles": 5,
    "yeast_brightfield": 3,
    "dsb_brightfield": 3,
    "plant_nuclei": 2,
}
_DRAWN_SHARE = 52
# Steps, rate and the share of extreme scenes. The network is a weighted mean of the stages' ends.
_STAGES = (42_000, 3e-3, 0), (2000, 6e-4, 36), (900, 4e-4, 26)
_STAGE_WEIGHTS = 0.3, 0.4, 0.3  # Chosen on val
_SHAPES = (8, 160), (12, 128), (8, 160), (6, 192), (20, 96), (8, 160), (36, 64)
AUGMENTATION = Augmentation(any_size=0.2, inversion=0.25)
THRESHOLDS = Thresholds(0.0, 0.3, 0.6)  # Chosen on val
FITTED_ON = (
    "BBBC038 nuclei (Caicedo et al. 2019, CC0); EMPS particles (Yildirim and Cole 2021, MIT); "
    "AxonDeepSeg SEM (Zaimi, Cohen-Adad et al., MIT); ImageGrains (Mair et al., BSD-3-Clause); "
    "BABY yeast (Pietsch et al. 2023, MIT); PlantSeg nuclei (EMBL, MIT); drawn scenes"
)


def build_network(folder: Path, effort: float) -> Model:
    maps = "boundary", "foreground", "distance"
    network = UNet((16, 32, 64, 96, 96), (1, 1, 2, 2, 1), maps, {"width": 8})
    mean = dict.fromkeys(network.state_dict(), 0.0)
    for stage, weight in zip(_STAGES, _STAGE_WEIGHTS, strict=True):
        examples = fit_stage(network, folder, effort, *stage)
        mean = {key: mean[key] + weight * value for key, value in network.state_dict().items()}
    network.load_state_dict(mean)
    return packed(network, examples, "objects", "objects", FITTED_ON, THRESHOLDS)


def fit_stage(
    network: UNet, folder: Path, effort: float, n_steps: int, rate: float, extreme_share: int
) -> list[dict[str, Tensor]]:
    pools = [
        [example for each in read_set(folder, name, effort) for example in each.examples("objects")]
        for name in SHARES
    ]
    numbers, scenes = count(n_steps), []  # Each stage has scenes of its own.
    n_extremes = some(16 * extreme_share, effort)
    extremes = [drawn(draw_extreme, n).examples("objects")[0] for n in range(n_extremes)]

    def draw_one() -> None:
        scenes.extend(drawn(draw_micrograph, next(numbers)).examples("objects"))

    for _ in range(some(450, effort)):
        draw_one()
    shares = [*SHARES.values(), _DRAWN_SHARE, extreme_share]
    rng = np.random.default_rng(n_steps)
    batches = AUGMENTATION.batches([*pools, scenes, extremes], shares, _SHAPES, rng)
    return fit_network(network, batches, some(n_steps, effort), rate, draw_one)


def with_rule(model: Model, folder: Path, effort: float) -> Model:
    steps = [some(steps, effort) for steps in (500, 1000, 6000)]
    cases = rule_cases(model, folder, effort)
    rule = fit_rule(cases, "objects", np.random.default_rng(0), None, steps, pairs_per_count=150)
    return replace(model, rule=rule, thresholds=THRESHOLDS)


def rule_cases(model: Model, folder: Path, effort: float) -> list[Case]:
    """The network knows its own images too well, so some are also seen at a wrong size."""
    images = [each for name in SHARES for each in read_set(folder, name, effort)[:50]]
    scenes = [drawn(draw_micrograph, 10**6 + number) for number in range(some(450, effort))]
    scenes += [drawn(draw_extreme, 10**6 + number) for number in range(some(120, effort))]
    large = [resized(scene, 2 + number % 2) for number, scene in enumerate(scenes[::6])]
    sizes = cycle([16, 32, 16, 64])
    return [
        *(each.case(model) for each in (*images, *scenes, *large)),
        *(each.case(model, next(sizes)) for each in (*images[::3], *large[::2])),
    ]
