"""Fitting the selector's network to simulated clicks, strokes and boxes."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor
from torch.nn import functional

import gcut
from gcut.graph.labels import bounding_box
from gcut.methods import Gcut, GcutDeep
from gcut.selection.network import N_ROUNDS, logits, node_features, pooling
from gcut.selection.nodes import Nodes
from gcut.types.arrays import Array, Bool, Float32, Int64, UInt8
from gcut.types.cues import Cues
from gcut.types.hierarchy import Hierarchy
from gcut.types.method import Method
from training.open_sets import some
from training.photo import pictures
from training.photo.samples import Sample, read_photos, varied
from training.photo.subjects import subject_masks

_WIDTH, _MESSAGE = 32, 6
_N_OPEN, _N_EPISODES, _N_VISITS = 24, 6, 6  # Pictures in play, and each one's episodes and steps
_STAGES = {"photo": (Gcut(model="photo"), 3, 4000), "deep": (GcutDeep(), 1, 1000)}
_HARM = 2.0  # What it costs when a click lowers the IoU
_NOISE = 2.0  # In logits. The photo model is far surer of the photos that it was fitted on.


class _Picture(NamedTuple):
    """A segmented picture. `truths` has each person's segments, and last the subject or zeros."""

    hierarchy: Hierarchy
    normalised: UInt8
    cues: Cues
    truths: Array


def build(bsds: Path, effort: float) -> Iterator[tuple[str, bytes]]:
    """The selector's weights for the shipped photo model, and from those for the deep one."""
    photos = read_photos(bsds, "train", some(200, effort))
    masks = subject_masks(photos)
    weights: dict[str, Tensor] = {}
    for name, (method, n_copies, n_steps) in _STAGES.items():
        segmented = _pictures(photos, masks, method, n_copies)
        yield name, _fit(weights, segmented, some(n_steps, effort))


def _pictures(
    photos: list[Sample], masks: list[Float32 | None], method: Method, n_copies: int
) -> list[_Picture]:
    rng, samples = np.random.default_rng(2), []
    for photo, mask in zip(photos, masks, strict=True):
        subject = np.zeros(photo.truths.shape[1:], bool) if mask is None else mask > 0.5
        photo = photo._replace(truths=np.concatenate([photo.truths, subject[None]]))
        samples += [varied(photo, rng) for _ in range(n_copies if subject.any() else 1)]
    samples += map(_with_subject, pictures.scenes_of_any_size(len(samples) // 8, rng))
    with torch.autocast("cpu", torch.bfloat16):
        results = ((gcut.segment(s.normalised, method, channel_axis=-1), s) for s in samples)
        return [
            _Picture(result.scales, sample.normalised, result.cues, sample.truths)
            for result, sample in results
            if result.cues and result.scales.n_leaves > 1
        ]


def _with_subject(scene: Sample) -> Sample:
    """In a drawn scene it is all that keeps off the frame."""
    truth = scene.truths[0]
    subject = ~np.isin(truth, np.r_[truth[0], truth[-1], truth[:, 0], truth[:, -1]])
    return scene._replace(truths=np.stack([truth, subject]))


@dataclass
class _Episode:
    """One thing to select, and the hints so far."""

    nodes: Nodes
    wanted: Float32
    box: Int64 | None = None
    iou: float = 0  # Before the last click
    marked: Bool = field(init=False)  # Outside, and inside

    def __post_init__(self) -> None:
        self.marked = np.zeros((2, len(self.wanted)), bool)

    @classmethod
    def drawn(cls, picture: _Picture, nodes: Nodes, rng: np.random.Generator) -> Self:
        has_hint = not picture.truths[-1].any() or rng.random() < 0.75
        step = max(min(picture.truths.shape[1:]) // 80, 1)
        thing = _thing(picture.truths[:, ::step, ::step], has_hint, rng)
        wanted = nodes.shares(thing[*(nodes.pixels // step).T])
        episode = cls(_less_sure(nodes, rng), wanted)
        if has_hint and rng.random() < 0.15:
            ends = step * np.array([(span.start, span.stop) for span in bounding_box(thing)]).T
            margins = rng.uniform(0, rng.uniform(0, 0.25), (2, 2)) * (ends[1] - ends[0])
            episode.box = (
                (ends + margins * [[-1], [1]]).astype(int).clip(0, picture.truths.shape[1:])
            )
        elif has_hint:
            episode.correct(np.zeros(len(wanted), bool), rng)
        if has_hint and rng.random() < 0.3:  # Late clicks are on small nodes, near the thing's rim.
            near = nodes.affinities[2] @ (nodes.areas * wanted) + 1e-6
            chances = (near * nodes.areas**0.5).astype(float)
            strokes = rng.choice([0, 0.6])
            for node in rng.choice(len(wanted), rng.integers(1, 9), p=chances / chances.sum()):
                episode.mark(node, strokes, rng)
        return episode

    def correct(self, chosen: Bool, rng: np.random.Generator) -> None:
        """Click deep in the largest error, or now and then anywhere in one."""
        errors = (self.wanted > 0.5).astype(int) - chosen
        if len(wrong := np.flatnonzero(errors)):
            areas, nearness = self.nodes.areas, self.nodes.affinities[2, wrong]
            depths = (nearness**3 * (errors[wrong, None] == errors)) @ areas
            scores = np.log(areas[wrong]) * 0.3 + np.log(depths)
            scores += rng.gumbel(size=len(wrong)) * rng.choice([0.1, 1], p=[0.7, 0.3])
            self.mark(wrong[scores.argmax()], 0.1, rng)

    def mark(self, node: int, stroke_chance: float, rng: np.random.Generator) -> None:
        """A click, or a stroke from it that keeps to its side."""
        is_inside, centres = self.wanted > 0.5, self.nodes.centres
        side = self.marked[int(is_inside[node])]
        side[node] = True
        if rng.random() < stroke_chance:
            line = np.linspace(centres[node], rng.choice(centres), 16)[: rng.integers(4, 16)]
            crossed = np.square(line[:, None] - centres).sum(axis=-1).argmin(axis=1)
            side[crossed[is_inside[crossed] == is_inside[node]]] = True


def _thing(truths: Array, has_hint: bool, rng: np.random.Generator) -> Bool:
    """The subject, a connected piece of it, or one or a few of a person's segments."""
    subject, segments = truths[-1] > 0, truths[rng.integers(len(truths) - 1)]
    draw = rng.random()
    if subject.any() and (draw < 0.7 or not has_hint):
        return _any_of(ndimage.label(subject)[0], 1, rng) if has_hint else subject
    within = subject if subject.any() and draw < 0.85 else np.ones_like(subject)
    thing = _any_of((segments + 1) * within, 0.7, rng)
    for _ in range(rng.choice([0, 0, 1, 2, 4])):
        beside = segments[ndimage.binary_dilation(thing) & within & (subject == subject[thing][0])]
        thing = thing | ((segments == rng.choice(beside)) & within)
    return thing


def _any_of(labels: Array, power: float, rng: np.random.Generator) -> Bool:
    chances = np.bincount(labels.ravel())[1:] ** power
    return np.asarray(labels == 1 + rng.choice(len(chances), p=chances / chances.sum()))


def _less_sure(nodes: Nodes, rng: np.random.Generator) -> Nodes:
    """Spoil the subject's logit, alike for nodes that are alike."""
    own, kernel = nodes.own.copy(), nodes.affinities[rng.choice([2, 3, 4, -1], 2)].sum(axis=0)
    noise = kernel @ rng.standard_normal(len(own), np.float32) / np.linalg.norm(kernel, axis=1)
    own[:, 0] = own[:, 0] * rng.uniform(0.4, 1.1) + _NOISE * rng.random() * (
        noise + rng.normal(0, 0.5)
    )
    return nodes._replace(own=own)


def _play(
    picture: _Picture, weights: dict[str, Tensor], rng: np.random.Generator
) -> Iterator[Tensor]:
    """The loss of a few episodes on one picture, after each further click."""
    nodes = Nodes.of(*picture[:3])
    pools, areas = torch.from_numpy(pooling(nodes)), torch.from_numpy(nodes.areas)
    episodes = [_Episode.drawn(picture, nodes, rng) for _ in range(_N_EPISODES)]
    for _ in range(_N_VISITS):
        features = np.stack([node_features(e.nodes, *e.marked[::-1], e.box) for e in episodes], 1)
        if not weights:
            weights |= _first_weights(len(features), len(pools))
        scores = logits(weights, torch.from_numpy(features), pools, areas).T
        wanted = torch.from_numpy(np.stack([episode.wanted for episode in episodes], 1))
        shares, size = scores.sigmoid(), areas @ wanted + 1e-3
        union = areas @ (shares + wanted - shares * wanted) + 1e-3
        ious = (areas @ (shares * wanted) + 1e-3) / union
        entropy = functional.binary_cross_entropy_with_logits(scores, wanted, reduction="none")
        harm = (torch.tensor([float(episode.iou) for episode in episodes]) - ious).relu()
        yield (1 - ious + _HARM * harm + 0.5 * (areas @ entropy) / size.sqrt()).mean()
        for index, episode in enumerate(episodes):
            if ious[index] > 0.9 or rng.random() < (0.25 if episode.marked.any() else 0.8):
                episodes[index] = _Episode.drawn(picture, nodes, rng)
            else:
                chosen = (scores[:, index] > 0).numpy() & ~episode.marked[0] | episode.marked[1]
                episode.correct(chosen, rng)
                episode.iou = ious[index].item() * episode.marked[1].any()


def _first_weights(n_features: int, n_kinds: int) -> dict[str, Tensor]:
    shapes = {"input": (n_features, _WIDTH), "output": (_WIDTH, 1)}
    for step in range(N_ROUNDS):
        shapes |= {f"{name}{step}": (_WIDTH, _WIDTH) for name in ("own", "overall", "update")}
        shapes[f"send{step}"] = _WIDTH, n_kinds * _MESSAGE
        shapes[f"receive{step}"] = n_kinds * _MESSAGE, _WIDTH
    weights = {name: 0.6 * torch.randn(n, m) / m**0.5 for name, (m, n) in shapes.items()}
    biased = "input", "output", *(f"overall{step}" for step in range(N_ROUNDS))
    weights |= {f"{name}.bias": torch.zeros(shapes[name][1], 1) for name in biased}
    return {name: tensor.requires_grad_() for name, tensor in weights.items()}


def _fit(weights: dict[str, Tensor], pictures: list[_Picture], n_steps: int) -> bytes:
    """Fit the weights in place, from scratch if there are none yet, and return their file."""
    rng, losses, rate = np.random.default_rng(0), [], 2e-3 if weights else 4e-3

    def endless() -> Iterator[Tensor]:
        while True:
            yield from _play(pictures[rng.integers(len(pictures))], weights, rng)

    games = [endless() for _ in range(_N_OPEN)]
    next(games[0])  # Which tells the number of features
    optimiser = torch.optim.AdamW(weights.values(), weight_decay=0.03, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, rate, n_steps, pct_start=0.04, anneal_strategy="linear", cycle_momentum=False
    )
    for step in range(n_steps):
        loss = torch.stack([next(games[i]) for i in rng.choice(_N_OPEN, 2, replace=False)]).mean()
        optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(weights.values(), 1.0)
        optimiser.step()
        schedule.step()
        losses.append(loss.item())
        if step % 500 == 499:
            logging.info("step %d of %d: loss %.3f", step + 1, n_steps, np.mean(losses[-500:]))
    file = BytesIO()
    np.savez(file, allow_pickle=False, **{k: v.detach().half().numpy() for k, v in weights.items()})
    return file.getvalue()
