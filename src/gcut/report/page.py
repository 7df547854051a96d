"""The page itself. Users' text enters it only escaped, or as JSON that scripts set as text."""

import io
import json
import math
from base64 import b64encode
from html import escape
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

import numpy as np
import PIL.Image

from gcut import __version__
from gcut.render.display import display
from gcut.report.alpha_plot import alpha_section
from gcut.report.leaves import describe_leaves
from gcut.segmentation import Segmentation
from gcut.types.arrays import UInt8
from gcut.types.model_choice import ModelChoice

_SCRIPTS = ("regions.js", "viewer.js", "controls.js")
_LONGEST_SIDE = 2400
_MOST_LOSSLESS_PIXELS = 256 * 256


def write_report(result: Segmentation, path: Path) -> None:
    path.write_bytes(report_page(result))


def report_page(result: Segmentation) -> bytes:
    """The report, as UTF-8."""
    image = result.image
    reduction = min(_LONGEST_SIDE / max(image.shape), 1)
    height, width = (max(round(side * reduction), 1) for side in image.shape)
    leaves = describe_leaves(result, height, width)
    stops = {result.n_regions, leaves["count"], *result.stops}
    data = {
        "leaves": leaves,
        "saved": result.n_regions,
        "stops": sorted(stop for stop in stops if stop <= leaves["count"]),
        "pixels": int(np.count_nonzero(result.labels)),
        "pixelArea": image.spacing and math.prod(image.spacing),
        "areaUnit": f"{image.unit}²" if image.unit else "",
    }
    page = Template(_asset("page.html")).substitute(
        name=escape(image.name or "Image"),
        about=escape(_about(result)),
        photo=_photo(display(image), height, width),
        why=alpha_section(result.scales, is_pooled="model" in result.derived),
        choice=escape(str(ModelChoice.of(result.derived))),
        settings="".join(_setting(*item) for item in result.settings.items()),
        version=__version__,
        data=json.dumps(data).replace("<", r"\u003c"),
        style=_asset("style.css"),
        script="\n".join(map(_asset, _SCRIPTS)),
    )
    return page.encode(errors="replace")


def _asset(name: str) -> str:
    return (files(__package__) / name).read_text(encoding="utf-8")


def _about(result: Segmentation) -> str:
    height, width, n_bands = result.image.pixels.shape
    bands = "RGB" if result.image.is_rgb else "grey" if n_bands == 1 else f"{n_bands} bands"
    return f"{width:,} × {height:,} pixels · {bands} · {result.image.pixels.dtype.name}"


def _setting(name: str, value: Any) -> str:
    return "" if value is None else f"<dt>{escape(name)}</dt><dd>{escape(str(value))}</dd>"


def _photo(pixels: UInt8, height: int, width: int) -> str:
    """The picture as a data URL, with none of the file's metadata."""
    picture = PIL.Image.fromarray(pixels).resize((width, height), reducing_gap=2)
    is_small = height * width <= _MOST_LOSSLESS_PIXELS
    picture.save(buffer := io.BytesIO(), "WEBP", lossless=is_small, quality=85, method=1)
    return f"data:image/webp;base64,{b64encode(buffer.getvalue()).decode()}"
