"""Rebuild the weights that gcut ships: python -m training BSDS500"""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import cyclopts
import numpy as np
import torch
from gcut.models.unet import Network

from gcut.models import foundation
from gcut.models.deep import predict_deep
from gcut.models.prediction import Prediction
from gcut.types.arrays import Float32, UInt8
from training.crops import prepare
from training.edge_network import EdgeNetwork
from training.fit_edges import fit_edges
from training.fit_rule import fit_rule, make_case
from training.pictures import grounds, long_strips, photo_copies, scenes_of_any_size, scenes_to_crop
from training.samples import Sample, read_photos

WEIGHTS = Path(__file__).parents[1] / "src" / "gcut" / "weights"


def main(folder: Path, *, out: Path = WEIGHTS, effort: float = 1.0) -> None:
    """Fit the default and the deep weights to BSDS500's train photos and to drawn scenes.

    Parameters
    ----------
    folder
        Holds `images` and `groundTruth`.
    out
        Where default.npz and deep.npz go.
    effort
        The share of the photos, scenes and steps to use. 0.01 makes a trial run.
    """
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    torch.set_num_threads(1)  # The second core runs the vision model meanwhile.
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    out.mkdir(parents=True, exist_ok=True)

    def some(count: int) -> int:
        return max(round(effort * count), 2)

    photos = read_photos(folder, "train")[: some(200)]
    copies = photo_copies(photos, 4, rng)
    all_copies = [copy for group in copies for copy in group]
    cropped, whole = scenes_to_crop(some(2000), rng), scenes_of_any_size(some(800), rng)
    extra = grounds(some(240), rng) + long_strips(some(60), rng)
    deep_cropped, deep_whole = cropped[: some(400)], whole[: some(500)] + extra
    whole += extra

    with ThreadPoolExecutor(1) as pool:
        describing = pool.submit(_describe_all, all_copies + deep_cropped + deep_whole)
        network = fit_edges(
            EdgeNetwork(),
            [[prepare(photo, is_photo=True)] for photo in photos],
            [prepare(scene, is_photo=False) for scene in cropped],
            some(24_000),
        )
        describe = describing.result()
    _save(out / "default.npz", network, Network(network.export()).predict, all_copies + whole)

    deep = EdgeNetwork(foundation.N_FEATURES + foundation.N_LAYERS)
    deep.load_state_dict(network.state_dict(), strict=False)
    deep = fit_edges(
        deep,
        [[prepare(copy, True, describe) for copy in group] for group in copies],
        [prepare(scene, False, describe) for scene in deep_cropped],
        some(5000),
    )
    cues = partial(predict_deep, Network(deep.export()), describe)
    _save(out / "deep.npz", deep, cues, all_copies + deep_whole)


def _describe_all(samples: list[Sample]) -> Callable[[UInt8], Float32]:
    """Run the vision model once on each sample, and return a look-up of its features."""
    model = foundation.load_model(foundation.MODEL_NAME, "cpu")
    with torch.autocast("cpu", torch.bfloat16):
        known = {id(s.normalised): foundation.patch_features(model, s.normalised) for s in samples}
    return lambda normalised: known[id(normalised)]


def _save(
    path: Path,
    network: EdgeNetwork,
    cues: Callable[[UInt8, int], Prediction],
    samples: list[Sample],
) -> None:
    """Fit a merge rule to the network's cues, and write both."""
    rule = fit_rule([make_case(sample, cues) for sample in samples])
    np.savez_compressed(path, **network.export(), **rule)
    logging.info("wrote %s", path)


cyclopts.run(main)
