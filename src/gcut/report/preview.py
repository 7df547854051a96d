"""What a batch's index shows of one image. It is taken from a sample, so it costs little."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import PIL.Image

from gcut.render.display import display
from gcut.report.document import data_url
from gcut.types.image import Image

if TYPE_CHECKING:
    from gcut.segmentation import Segmentation

_SIDE = 192
_LINE_COLOUR = (255, 226, 64)


class Preview(NamedTuple):
    """A thumbnail as a data URL, and measures by which an image may stand out from the others."""

    thumbnail: str
    measures: dict[str, float]


def preview(image: Image, result: "Segmentation | None") -> Preview:
    """Of every nth pixel. A volume is shown by its middle plane."""
    step = -(-max(image.shape[-2:]) // _SIDE)
    few: Any = (*(side // 2 for side in image.shape[:-2]), *[slice(None, None, step)] * 2)
    valid = None if image.valid is None else image.valid[few]
    small = replace(image, pixels=image.pixels[few], valid=valid).loaded()
    picture, measures = PIL.Image.fromarray(display(small)), _tones(small)
    if result:
        from gcut.render.overlay import thin_lines  # It loads Numba, which a rerun can do without.

        labels = np.asarray(result.labels[few])
        line = thin_lines(labels)
        opacity = np.uint8(255 * max(1 - 4 * line.mean(), 0.5))  # Dense lines would hide the image.
        picture.paste(_LINE_COLOUR, mask=PIL.Image.fromarray(line * opacity))
        if result.foreground is not None:
            objects = labels if result.holds_objects else np.asarray(result.foreground[few])
            measures["cover"] = float(np.count_nonzero(objects) / labels.size)
    return Preview(data_url(picture, "jpeg", quality=50), measures)


@np.errstate(all="ignore")  # Values near the type's end, and flat images
def _tones(image: Image) -> dict[str, float]:
    """The mean, and the steps between neighbours beside the deviation, which blur lessens."""
    values = image.pixels.astype(np.float32)
    steps = np.diff(values, axis=1)
    if (valid := image.valid) is not None:
        values, steps = values[valid], steps[valid[:, 1:] & valid[:, :-1]]
    if not steps.size:
        return {}
    tones = {"brightness": values.mean(), "detail": np.sqrt(np.mean(steps**2)) / values.std()}
    return {name: float(value) for name, value in tones.items() if np.isfinite(value)}
