"""Selecting one thing by clicks, into a labels layer of its own."""

import numpy as np
from napari import Viewer
from napari.layers import Labels

from gcut.napari_plugin.session import Session, State
from gcut.types.arrays import Array


class Selecting:
    """The clicks so far, and the layer that shows their thing until the user changes it."""

    def __init__(self, viewer: Viewer, session: Session) -> None:
        self._viewer, self._session = viewer, session
        self.clicks: list[tuple[tuple[int, ...], bool]] = []  # A pixel, and whether it is inside
        self.layer: Labels | None = None
        self._shown: Array = np.empty(0)

    def finish(self) -> None:
        """Leave the layer to the user. The next click starts another thing."""
        self.clicks, self.layer, self._shown = [], None, np.empty(0)

    def click(self, pixel: tuple[int, ...], is_inside: bool) -> None:
        self.clicks.append((pixel, is_inside))
        self.update()

    def undo(self) -> None:
        self.clicks.pop()
        self.update()

    def update(self) -> None:
        if (state := self._session.state) is None:
            return
        clicks = self.clicks
        sides = dict(clicks)

        def work() -> Array:
            outside, inside = marked = np.zeros((2, *state.result.labels.shape), bool)
            for pixel, is_inside in sides.items():
                marked[int(is_inside), *pixel] = True
            return state.selection.into_layer(state.result.select(inside, outside).view(np.uint8))

        def then(mask: Array) -> None:
            if clicks is self.clicks:  # Or the tool has been put down meanwhile
                self._show(state, mask)

        self._session.steps.submit(work, then, "select")

    def _show(self, state: State, mask: Array) -> None:
        layer, selection = self.layer, state.selection
        if layer and layer in self._viewer.layers and np.array_equal(layer.data, self._shown):
            layer.data = mask.copy()
        else:
            self.layer = Labels(
                mask.copy(), name=f"{selection.name} selected", **selection.placement
            )
            self._viewer.add_layer(self.layer)
        self._shown = mask
