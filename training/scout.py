"""The scout: a small classifier of which model an image needs."""

import logging
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from gcut.models.scout import views
from gcut.preprocess.sample import Sample
from gcut.preprocess.standardise import Standardiser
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

BACKBONE = "timm/resnet18.a1_in1k"
_N_IMAGES, _N_STEPS, _BATCH = 9000, 4000, 128
_WIDTHS = 64, 128, 256


class _Block(nn.Module):
    """A residual block, with its parts named as in the published weights."""

    def __init__(self, n_in: int, n_out: int) -> None:
        super().__init__()
        stride = n_out // n_in
        self.conv1, self.bn1, _ = convolution(n_in, n_out, stride)
        self.conv2, self.bn2, _ = convolution(n_out, n_out)
        shortcut = nn.Conv2d(n_in, n_out, 1, stride, bias=False), nn.BatchNorm2d(n_out)
        self.downsample = nn.Sequential(*shortcut) if stride > 1 else nn.Identity()

    def forward(self, hidden: Tensor) -> Tensor:
        residual = self.bn2(self.conv2(self.bn1(self.conv1(hidden)).relu()))
        return (residual + self.downsample(hidden)).relu()


class Scout(nn.Module):
    """The first three stages of a pretrained ResNet-18 on each view, and then a perceptron.

    Two hundred photos are too few to learn from scratch what a photo looks like.
    """

    def __init__(self) -> None:
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(3, 64, 7, 2, 3, bias=False), nn.BatchNorm2d(64)
        self.layer1, self.layer2, self.layer3 = (
            nn.Sequential(_Block(n_in, n_out), _Block(n_out, n_out))
            for n_in, n_out in zip((64, *_WIDTHS), _WIDTHS, strict=False)
        )
        published = load_file(hf_hub_download(BACKBONE, "model.safetensors"))
        self.load_state_dict({key: published[key] for key in self.state_dict()})
        n_features = 3 * sum(_WIDTHS[1:])
        self.head = nn.Sequential(
            nn.BatchNorm1d(n_features),
            nn.Dropout(0.3),
            nn.Linear(n_features, 128),
            nn.ReLU(),
            nn.Linear(128, len(SHIPPED)),
        )

    def features(self, pixels: Tensor) -> Tensor:
        hidden = functional.max_pool2d(self.bn1(self.conv1(pixels)).relu(), 3, 2, 1)
        middle = self.layer2(self.layer1(hidden))
        return torch.cat([each.mean(dim=(2, 3)) for each in (middle, self.layer3(middle))], dim=1)

    def forward(self, pixels: Tensor) -> Tensor:
        return self.head(self.features(pixels).reshape(1, -1))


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
    scout = Scout().eval()
    fit_head(scout.head, described(scout, seen), kinds, effort)
    return to_onnx(scout, [{"pixels": each.float()} for each in seen[:60]], in_floats=["/head/"])


def described(scout: Scout, seen: Tensor) -> Tensor:
    """(images, views, features)"""
    rng, parts = np.random.default_rng(0), []
    for batch in seen.split(8):
        pixels = torch.cat([_jittered(each.float(), rng) for each in batch])
        with torch.no_grad(), torch.autocast("cpu", torch.bfloat16):
            parts.append(scout.features(pixels.contiguous(memory_format=torch.channels_last)))
    return torch.cat(parts).float().unflatten(0, (-1, 3))


def fit_head(head: nn.Module, features: Tensor, kinds: Tensor, effort: float) -> None:
    """Close views are often swapped within a kind: a large photo is sharp, unlike a zoomed one."""
    optimiser = torch.optim.AdamW(head.train().parameters(), weight_decay=0.1, fused=True)
    n_steps, order, counts = some(_N_STEPS, effort), kinds.argsort(), kinds.bincount()
    starts = counts.cumsum(0) - counts
    for step in range(n_steps):
        rows = torch.randint(len(kinds), (_BATCH,))
        others = order[starts[kinds[rows]] + (torch.rand(_BATCH) * counts[kinds[rows]]).long()]
        is_swapped = torch.rand(_BATCH, 1, 1) < torch.tensor([0.4, 0.25, 0])[:, None]
        logits = head(torch.where(is_swapped, features[others], features[rows]).flatten(1))
        loss = functional.cross_entropy(logits, kinds[rows], label_smoothing=0.02)
        optimiser.zero_grad()
        loss.backward()
        optimiser.param_groups[0]["lr"] = 2e-3 * (1 - step / n_steps)
        optimiser.step()
    logging.info("the scout's loss is %.3f", loss.item())
    head.eval()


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
    return pixels
