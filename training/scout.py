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
from training.drawing.diagrams import (
    as_jpeg,
    draw_dense_diagram,
    draw_diagram,
    draw_field,
    draw_strip,
)
from training.drawing.fields import Random, log_uniform
from training.drawing.layouts import lattice
from training.drawing.micrographs import draw_micrograph, draw_well
from training.drawing.parcels import draw_parcels
from training.open_sets import read_set, some, zoomed
from training.photo.samples import read_photos, recoloured

BACKBONE = "timm/resnet18.a1_in1k"
_N_IMAGES, _N_STEPS, _BATCH = 12_200, 4000, 128
_WIDTHS = 64, 128, 256

Source = tuple[str, float, Callable[[], Array]]  # A kind, its share, and a maker of images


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
    rng = np.random.default_rng(0)
    return viewed(_sources(bsds, labelled, effort, rng), some(_N_IMAGES, effort), rng)


def viewed(sources: list[Source], n_images: int, rng: Random) -> tuple[Tensor, Tensor]:
    shares = np.array([share for _, share, _ in sources])
    seen, kinds = [], []
    for source in rng.choice(len(sources), n_images, p=shares / shares.sum()):
        kind, _, make = sources[source]
        pixels = make()
        image, ranges = (
            Image.from_array(pixels, -1),
            [(np.nanmin(pixels) * 1.0, np.nanmax(pixels) * 1.0)],
        )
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


def _sources(bsds: Path, labelled: Path, effort: float, rng: Random) -> list[Source]:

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
        ("objects", 8, lambda: _through_optics(pick(scenes), rng)),
        ("objects", 7, lambda: _framed(draw_field(shape(18, 300), rng), 1, rng)),
        *(("overhead", n / 4, real(name, 0.25, 1.5)) for name, n in overhead.SHARES.items()),
        ("overhead", 7, lambda: _framed(pick(parcels), log_uniform(1, 2.5, rng), rng)),
        ("overhead", 2.5, lambda: _dense(rng)),
        *_plain_sources(lambda: pick(photos), rng),
    ]


def _plain_sources(photo: Callable[[], Array], rng: Random) -> list[Source]:
    """Images with little in a close view, of any size, and perhaps masked."""

    def shape(least: int = 24) -> tuple[int, int]:
        return tuple(
            (log_uniform(least, 1100, rng) * rng.uniform(0.75, 1.3, 2)).astype(int).tolist()
        )

    def blocks(size: tuple[int, int], n_bands: int) -> Array:
        rows, columns = (np.arange(n) > n * rng.choice([0.5, rng.uniform(0.2, 0.8)]) for n in size)
        colours = rng.permuted(np.linspace(40, 220, 4)[:, None].repeat(n_bands, 1), axis=0)
        colours[:, rng.permutation(n_bands)[rng.integers(1, n_bands + 1) :]] = 100
        return colours.astype("f")[2 * rng.integers(2) * rows[:, None] + columns]

    def masked(pixels: Array) -> Array:
        pixels, (height, width) = pixels.astype("f"), pixels.shape[:2]
        if rng.random() < 0.3:
            pixels[: rng.integers(height // 2), : rng.integers(width)] = np.nan
            pixels[rng.integers(height)] = np.nan
        return np.rot90(pixels, rng.integers(4))

    def few_regions() -> Array:
        n_bands = rng.choice([1, 1, 3, 3, 2, 5, 12])
        size = shape() if n_bands < 4 else tuple(side // 3 + 24 for side in shape())
        return masked(_noisy(blocks(size, n_bands), rng))

    def with_small_objects() -> Array:
        pixels = blocks(size := shape(500), 1)
        box = tuple(slice(at := rng.integers(n // 2), at + rng.integers(n // 6, n)) for n in size)
        pixels[box][lattice(pixels[box].shape[:2], rng.uniform(2, 5), rng) > 0] = rng.choice(
            [0, 255]
        )
        return _noisy(pixels, rng)

    def blank() -> Array:
        size, n_bands = shape(100), rng.choice([1, 3])
        ramp = np.linspace(0, rng.choice([0, 0, rng.uniform(5, 200)]), size[1], dtype="f")[:, None]
        noise = rng.standard_normal((*size, n_bands), "f") * log_uniform(0.7, 6, rng)
        pixels = np.rint(30 + ramp + noise).clip(0, 255).astype(np.uint8)
        return np.rot90(as_jpeg(pixels, rng, 45) if rng.random() < 0.6 else pixels, rng.integers(4))

    def enlarged_photo() -> Array:
        zoom = rng.integers(1, 5)
        return masked(photo().repeat(zoom, 0).repeat(zoom, 1)[:: rng.choice([1, -1], p=[0.9, 0.1])])

    return [
        ("photo", 13, few_regions),
        ("photo", 3, enlarged_photo),
        ("objects", 5, blank),
        ("overhead", 3, with_small_objects),
    ]


def _through_optics(scene: Array, rng: Random) -> Array:
    """A magnified grey scene with a sensor's grain, perhaps in a well on a dark plate."""
    side = int(len(scene) * rng.uniform(1.3, 2.6))
    light = zoomed(scene.mean(axis=-1, keepdims=True), (side, side))
    light = (light - np.median(light)) / (np.ptp(light) + 1e-6)
    light = 1 + light * rng.uniform(0.4, 1.2) * (
        np.sign(-light.mean()) if rng.random() < 0.7 else 1
    )
    if rng.random() < 0.65:
        inside, outwards = draw_well((side, side), rng)
        light *= (inside * np.exp(-rng.uniform(0.3, 2) * outwards ** rng.uniform(2, 6)))[..., None]
        light = np.pad(light, [*rng.integers(0, side // 3, (2, 2)), (0, 0)], "minimum")
    return light + rng.standard_normal(light.shape, "f") * log_uniform(0.002, 0.04, rng)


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
    return (grey + hues) * np.exp(rng.normal(0, 0.2)) + rng.normal(0, 0.15)
