"""The scout: a small classifier of which model an image needs."""

import logging
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from gcut.models.scout import views
from gcut.preprocess.standardise import Sample, Standardiser
from gcut.training.descent import descend
from gcut.training.export import to_onnx
from gcut.training.unet import convolution
from gcut.types.arrays import Array
from gcut.types.image import Image
from gcut.types.model import SHIPPED
from training import objects, overhead
from training.drawing.diagrams import draw_dense_diagram, draw_diagram, draw_field, draw_strip
from training.drawing.fields import Random, log_uniform
from training.drawing.micrographs import draw_micrograph
from training.drawing.parcels import draw_parcels
from training.open_sets import read_set, some, zoomed
from training.photo.samples import read_photos, recoloured

_N_IMAGES, _N_STEPS, _BATCH = 9000, 5000, 32
_LAYERS = (3, 16, 2), (16, 32, 2), (32, 32, 1), (32, 64, 2), (64, 64, 1), (64, 96, 2)


class Scout(nn.Module):
    """The same convolutions on each of an image's three views, pooled, and then two layers."""

    def __init__(self) -> None:
        super().__init__()
        self.features = nn.Sequential(*(convolution(*layer) for layer in _LAYERS))
        self.head = nn.Sequential(
            nn.Dropout(0.2),
            nn.Linear(6 * _LAYERS[-1][1], 64),
            nn.ReLU(),
            nn.Linear(64, len(SHIPPED)),
        )

    def forward(self, pixels: Tensor) -> Tensor:
        hidden = self.features(pixels)
        pooled = torch.cat([hidden.mean(dim=(2, 3)), hidden.amax(dim=(2, 3)) / 3], dim=1)
        return self.head(pooled.reshape(-1, 3 * pooled.shape[1]))


def build(bsds: Path, labelled: Path, effort: float) -> bytes:
    return fit(*gather(bsds, labelled, effort), effort)


def gather(bsds: Path, labelled: Path, effort: float) -> tuple[Tensor, Tensor]:
    """The views of many changed copies of real and drawn images, and the kind of each."""
    rng, n_images = np.random.default_rng(0), some(_N_IMAGES, effort)
    sources = _sources(bsds, labelled, effort, rng)
    shares = np.array([share for _, share, _ in sources])
    seen, kinds = [], []
    for source in rng.choice(len(sources), n_images, p=shares / shares.sum()):
        kind, _, make = sources[source]
        pixels = make()
        image, ranges = Image.from_array(pixels, -1), [(float(pixels.min()), float(pixels.max()))]
        standardiser = Standardiser.of(sample := Sample.of(image), image.is_rgb, ranges)
        seen.append(torch.tensor(views(image, sample, standardiser), dtype=torch.float16))
        kinds.append(SHIPPED.index(kind))
    return torch.stack(seen), torch.tensor(kinds)


def fit(seen: Tensor, kinds: Tensor, effort: float) -> bytes:
    scout, rng = Scout(), np.random.default_rng(0)

    def next_loss() -> Tensor:
        rows = torch.randint(len(kinds), (_BATCH,))
        pixels = torch.cat([_jittered(each.float(), rng) for each in seen[rows]])
        with torch.autocast("cpu", torch.bfloat16):
            logits = scout(pixels.contiguous(memory_format=torch.channels_last))
        return functional.cross_entropy(logits.float(), kinds[rows], label_smoothing=0.02)

    losses = list(descend(scout, next_loss, some(_N_STEPS, effort), 3e-3, decay=0.2))
    logging.info("the scout's loss is %.3f", np.mean(losses[-200:]))
    return to_onnx(scout, [{"pixels": seen[0].float()}], in_8_bits=False)


def _sources(
    bsds: Path, labelled: Path, effort: float, rng: Random
) -> list[tuple[str, float, Callable[[], Array]]]:
    """For each source of images, their kind, its share, and a function that makes one."""

    def pick(images: list[Array]) -> Array:
        return images[rng.integers(len(images))]

    def shape(least: int, most: int) -> tuple[int, int]:
        return tuple(
            (log_uniform(least, most, rng) * rng.uniform(0.7, 1.4, 2)).astype(int).tolist()
        )

    def photo() -> Array:
        pixels = recoloured(np.broadcast_to(own := pick(photos), (*own.shape[:2], 3)), rng)
        zoom = rng.choice([1, 1, log_uniform(0.15, 1.5, rng), log_uniform(1, 3.5, rng)])
        return _framed(pixels, zoom, rng, repeats=False)

    def diagram() -> Array:
        while (drawing := draw_diagram(shape(20, 300), rng))[1].max() > 40:
            pass
        zoom = rng.choice([1, 1, 1, 2, 4])
        return drawing[0] if zoom == 1 else _noisy(drawing[0].repeat(zoom, 0).repeat(zoom, 1), rng)

    def real(name: str, low: float, high: float) -> Callable[[], Array]:
        images = [each.image.pixels for each in read_set(labelled, name, effort)]
        images = [plane for each in images for plane in (each[::9] if each.ndim == 4 else [each])]
        return lambda: _framed(pick(images), rng.choice([1, log_uniform(low, high, rng)]), rng)

    photos = [each[0] for each in read_photos(bsds, "train", some(200, effort))]
    scenes = [draw_micrograph(rng)[0].astype("f") for _ in range(some(1100, effort))]
    parcels = [draw_parcels(rng)[0].astype("f") for _ in range(some(350, effort))]
    return [
        ("photo", 27, photo),
        ("photo", 9, diagram),
        ("photo", 1, lambda: draw_strip((int(rng.integers(1, 9)), shape(40, 9000)[0]), rng)[0]),
        *(("objects", n / 3, real(name, 0.5, 2)) for name, n in objects.SHARES.items()),
        ("objects", 19, lambda: _framed(pick(scenes), log_uniform(0.8, 3, rng), rng, is_bare=True)),
        ("objects", 7, lambda: _framed(draw_field(shape(18, 300), rng), 1, rng)),
        *(("overhead", n / 4, real(name, 0.25, 1.5)) for name, n in overhead.SHARES.items()),
        ("overhead", 7, lambda: _framed(pick(parcels), log_uniform(1, 2.5, rng), rng)),
        ("overhead", 2.5, lambda: _dense(rng)),
    ]


def _dense(rng: Random) -> Array:
    pixels = draw_dense_diagram(rng, (400, 400))[0].astype(np.uint8)
    return np.pad(pixels, [*((0, int(log_uniform(60, 2600, rng))),) * 2, (0, 0)], "symmetric")


def _noisy(pixels: Array, rng: Random) -> Array:
    return pixels + rng.standard_normal(pixels.shape, "f") * rng.choice([0, rng.uniform(1, 8)])


def _framed(
    pixels: Array, zoom: float, rng: Random, repeats: bool = True, is_bare: bool = False
) -> Array:
    """A zoomed part, perhaps repeated as in a larger scene, or set in a bare frame."""
    sides = np.array(pixels.shape[:2])
    kept = np.ceil(sides * rng.uniform(0.55, 1.3, 2).clip(max=min(1, 1500 / zoom / sides.max())))
    top, left = rng.integers(sides - kept + 1)
    pixels = pixels[top : top + int(kept[0]), left : left + int(kept[1])]
    if zoom != 1:
        spread = float(pixels[::4, ::4].std())
        pixels = zoomed(pixels, tuple(np.ceil(kept[::-1] * zoom).astype(int).tolist()))
        pixels += rng.standard_normal((*pixels.shape[:2], 1), "f") * (spread * rng.uniform(0, 0.06))
    margins = [(0, int(log_uniform(0.3, 4, rng) * min(side, 500))) for side in pixels.shape[:2]]
    if repeats and rng.random() < 0.35:
        return np.pad(pixels, [*margins, (0, 0)], "symmetric")
    if rng.random() < (0.15 if is_bare else 0.05) and repeats:
        margins = [rng.permutation(pair) // 2 + 20 for pair in margins]
        ground = np.median(pixels[::4, ::4]) * rng.integers(2)
        return np.pad(pixels, [*margins, (0, 0)], constant_values=ground)
    return pixels


def _jittered(pixels: Tensor, rng: Random) -> Tensor:
    """One image's views, turned and recoloured. Most stay upright, as most photos are."""
    pixels = pixels.flip(3) if rng.random() < 0.5 else pixels
    pixels = pixels.rot90(int(rng.integers(4)), (2, 3)) if rng.random() < 0.3 else pixels
    grey, saturation = pixels.mean(1, keepdim=True), rng.uniform(0.5, 1.6) * (rng.random() < 0.88)
    hues = (pixels - grey) * saturation
    hues = hues[:, rng.permutation(3)] if rng.random() < 0.15 else hues
    pixels = (grey + hues) * np.exp(rng.normal(0, 0.2)) + rng.normal(0, 0.15)
    return pixels.roll(tuple(rng.integers(-3, 4, 2).tolist()), (2, 3))
