"""A sheet of overlays, one for each method."""

import math
import textwrap
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import PIL.Image
from PIL import ImageDraw, ImageFont

from gcut.evaluation.comparison import Refusal, Trial
from gcut.render.display import display
from gcut.render.overlay import draw_outlines
from gcut.render.slices import nearest
from gcut.types.arrays import Array, UInt8
from gcut.types.image import Image

_SIDE, _LEAST_WIDTH, _GAP, _LINE = 480, 320, 20, 22
_PAPER, _INK, _FAINT_INK = (250, 250, 248), (24, 24, 27), (92, 92, 102)
_LETTERS_PER_LINE = 44


class _Panel(NamedTuple):
    picture: UInt8
    title: str
    lines: list[str]


def draw_sheet(
    image: Image, trials: Iterable[Trial | Refusal], truths: Sequence[Array] | None = None
) -> UInt8:
    """The image, the first person's truth if there is one, and each trial with its figures.

    A volume is shown by its middle plane.
    """
    shown = image.shape[0] // 2 if image.is_volume else slice(None)
    height, width = image.shape[-2:]
    zoom = _SIDE / max(height, width)
    size = max(round(width * zoom), 1), max(round(height * zoom), 1)
    method = PIL.Image.Resampling.LANCZOS if zoom < 2 else PIL.Image.Resampling.NEAREST
    picture = np.asarray(PIL.Image.fromarray(display(image)[shown]).resize(size, method))

    def outlined(labels: Array) -> UInt8:
        return draw_outlines(nearest(labels[shown], *size[::-1]), 1, Image(picture, is_rgb=True))

    title = f"plane {shown}" if image.is_volume else "image"
    panels = [_Panel(picture, title, [" x ".join(map(str, image.shape[::-1])) + " pixels"])]
    if truths:
        whose = [f"the first of {len(truths)} people"] if len(truths) > 1 else []
        count = _regions(len(np.unique(truths[0])))
        panels.append(_Panel(outlined(truths[0]), "ground truth", [count, *whose]))
    for trial in trials:
        if isinstance(trial, Refusal):
            reason = textwrap.wrap(trial.reason, _LETTERS_PER_LINE, max_lines=3)
            panels.append(_Panel(picture // 4 + 180, trial.method, reason))
        else:
            panels.append(_Panel(outlined(trial.result.labels), trial.method, _figures(trial)))
    return _lay_out(panels)


def _regions(count: int) -> str:
    return "1 region" if count == 1 else f"{count:,} regions"


def _figures(trial: Trial) -> list[str]:
    took = f"{trial.seconds:.1f} s" if trial.seconds >= 1 else f"{1000 * trial.seconds:.0f} ms"
    lines = [f"{_regions(trial.result.n_regions)}    SM {trial.sm:.4g}    {took}"]
    if trial.regions:
        covering, pri, vi, _ = trial.regions
        f = "" if trial.boundary_f is None else f"    F {trial.boundary_f:.2f}"
        lines.append(f"covering {covering:.2f}    PRI {pri:.2f}    VI {vi:.2f}{f}")
    return lines


def _lay_out(panels: list[_Panel]) -> UInt8:
    height, width, _ = panels[0].picture.shape
    across = max(width, _LEAST_WIDTH) + _GAP
    down = height + 12 + _LINE * (1 + max(len(panel.lines) for panel in panels)) + _GAP
    n_rows = max(round(math.sqrt(len(panels) * across / down / 1.6)), 1)  # A screen's shape
    n_columns = -(-len(panels) // n_rows)
    n_rows = -(-len(panels) // n_columns)
    sheet = PIL.Image.new("RGB", (n_columns * across + _GAP, n_rows * down + _GAP), _PAPER)
    pen, large, small = ImageDraw.Draw(sheet), *map(ImageFont.load_default, (20, 15))
    for place, panel in enumerate(panels):
        left, top = _GAP + place % n_columns * across, _GAP + place // n_columns * down
        sheet.paste(PIL.Image.fromarray(panel.picture), (left, top))
        pen.text((left, top + height + 6), panel.title, _INK, large)
        for number, line in enumerate(panel.lines, 1):
            pen.text((left, top + height + 12 + _LINE * number), line, _FAINT_INK, small)
    return np.array(sheet)
