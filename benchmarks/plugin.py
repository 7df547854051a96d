"""Steering through the napari widget, against a fresh run through it.

xvfb-run -a python -m benchmarks.plugin

Each time runs from the click, key or dab until the layer holds the new labels. The
window is hidden, since a machine without a graphics card would spend that time drawing it.
"""

from statistics import median

import cyclopts
import napari
import numpy as np
from skimage import data
from skimage.transform import resize

from benchmarks.timing import print_table, timed
from gcut.graph.rag import find_borders
from gcut.types.arrays import Int32
from tests.napari_plugin.user import User

SIDE = 1024
PICTURES = ("astronaut", "immunohistochemistry", "coins")


def main(quick: bool = False) -> None:
    """Time each step on 1-megapixel pictures. The target is a quarter of a fresh run.

    Parameters
    ----------
    quick
        Use one picture, and fewer rounds.
    """
    viewer = napari.Viewer(show=False)
    user, rows = User(viewer), []
    for name in PICTURES[:1] if quick else PICTURES:
        pixels = resize(getattr(data, name)(), (SIDE, SIDE), preserve_range=True).astype(np.uint8)
        viewer.layers.clear()
        viewer.add_image(pixels)
        play(user)  # Compiles, and makes the layers.
        rounds = [play(user) for _ in range(3 if quick else 11)]
        times = {step: median(seconds[step] for seconds in rounds) for step in rounds[0]}
        fresh = times.pop("Fresh run")
        steps = {step: f"{1000 * t:.1f} ms ({t / fresh:.2f})" for step, t in times.items()}
        rows.append({"Picture": name, "Fresh run": f"{1000 * fresh:.1f} ms", **steps})
    viewer.close()
    print_table(rows)


def play(user: User) -> dict[str, float]:
    """Take each step once, with the table of the step before in place, and check that it acted."""
    seconds: dict[str, float] = {}

    def take(step: str, action, *arguments) -> None:
        before = user.regions and user.regions.data
        seconds[step] = timed(action, *arguments).seconds
        assert user.regions.data is not before, f"{step}: {user.message}"
        assert np.array_equal(user.regions.data, user.result.labels)
        user.wait_for_table()

    take("Fresh run", user.segment)
    take("Slider", user.slide, 1)
    first, second = neighbours(user.result.labels)
    user.take("Merge")
    user.widget.clicks.click(first)
    take("Merge", click, user, second)
    user.take("Split")
    take("Split", click, user, first)

    user.press(user.widget.scribble_button)
    scribbles = user.widget.markers.layer
    scribbles.paint((40, 40), 1)
    scribbles.paint((500, 500), 2)
    user.wait()
    user.wait_for_table()
    take("Scribble", dab, user, (800, 300), 3)
    scribbles.data = np.zeros_like(scribbles.data)
    user.wait()
    return seconds


def neighbours(labels: Int32) -> list[tuple[int, ...]]:
    """Two pixels that face each other across a boundary."""
    cracks = find_borders(labels, int(labels.max()) + 1).cracks
    return [np.unravel_index(pixel, labels.shape) for pixel in cracks[len(cracks) // 2]]


def click(user: User, pixel: tuple[int, ...]) -> None:
    user.widget.clicks.click(pixel)
    user.wait()


def dab(user: User, pixel: tuple[int, int], label: int) -> None:
    user.widget.markers.layer.paint(pixel, label)
    user.wait()


if __name__ == "__main__":
    cyclopts.run(main)
