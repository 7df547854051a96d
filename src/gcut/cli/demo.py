"""`gcut demo`."""

import inspect
from pathlib import Path

from gcut.cli.options import Out, configured
from gcut.cli.terminal import say

# These are in scikit-image's wheel. It downloads most of its other images.
PHOTOS = ("astronaut.png", "camera.png", "chelsea.png", "coffee.png", "coins.png", "rocket.jpg")


def demo(*, out: Out = Path("gcut-demo"), method: str = "gcut") -> int:
    """Segment the sample photos that come with scikit-image.

    Parameters
    ----------
    method
        One that `gcut methods` lists.
    """
    from skimage import data

    from gcut.batch.recipes import Segmenting
    from gcut.cli.batches import run_batch

    # They lie beside their loaders, in a folder that differs between versions.
    photos = [Path(inspect.getfile(data.astronaut)).with_name(name) for name in PHOTOS]
    status = run_batch(photos, out, Segmenting(configured(method)), ["overlay", "report"])
    if not status:
        say(f"Look at the overlays, such as {out.resolve() / 'coffee.overlay.png'}")
        say(f"To explore the scales, open a report such as {out.resolve() / 'coffee.html'}")
    return status
