"""The tools that act on the canvas: merge, split, select and scribble."""

import math
from collections.abc import Iterator
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from napari import Viewer
from napari.layers import Labels
from napari.utils.events import disconnect_events
from qtpy.QtCore import QObject, QTimer, Signal

from gcut.io.limits import MAX_PIXELS
from gcut.napari_plugin.placement import in_viewer_units, nearest_pixel
from gcut.napari_plugin.selecting import Selecting
from gcut.napari_plugin.selection import Selection
from gcut.napari_plugin.session import Session
from gcut.types.errors import InputError

_MOST_CLICK_TRAVEL = 4  # Screen pixels. A press that moves further pans the view.
_BRUSHES_A_SIDE = 80
# The brush as it moves, a finished edit, new data, and the two ways of redrawing after an undo
_CHANGES = ("labels_update", "paint", "data", "set_data", "reload")

HINTS = {
    "Merge": "Click a region, and then a neighbour.",
    "Split": "Click a region to cut it in two.",
    "Select": "Click on a thing to select it, and Shift-click what is not part of it.",
}


class Clicks(QObject):
    """Turns clicks on the canvas into merges, splits or a selected thing."""

    hinted = Signal(str)
    failed = Signal(Exception)

    def __init__(self, viewer: Viewer, session: Session) -> None:
        super().__init__()
        self._viewer, self._session = viewer, session
        self.selecting = Selecting(viewer, session)
        self._tool: str | None = None
        self._picked: list[tuple[int, ...]] = []

    def use(self, tool: str | None) -> None:
        """Take up one of `HINTS`, or none."""
        self._tool, self._picked = tool, []
        self.selecting.finish()
        if tool == "Select":
            self.selecting.update()
        callbacks = self._viewer.mouse_drag_callbacks
        if self._on_press in callbacks:
            callbacks.remove(self._on_press)
        if tool:
            callbacks.append(self._on_press)
            if (active := self._viewer.layers.selection.active) is not None:
                active.mode = "pan_zoom"
            self.hinted.emit(HINTS[tool])

    def _on_press(self, viewer: Viewer, event: Any) -> Iterator[None]:
        active = viewer.layers.selection.active
        if event.button != 1 or (active is not None and active.mode != "pan_zoom"):
            return
        start, position, travel = tuple(event.pos), event.position, 0.0
        yield
        while event.type == "mouse_move":
            travel = max(travel, math.dist(start, event.pos))
            yield
        if travel <= _MOST_CLICK_TRAVEL:
            try:
                self.click(position, "Shift" in event.modifiers)
            except InputError as error:
                self.failed.emit(error)

    def click(self, position: tuple[float, ...], has_shift: bool = False) -> None:
        """Use the tool at a position in the viewer's world."""
        state, layer = self._session.state, self._session.regions.layer
        if state is None or layer is None:
            return
        if self._viewer.dims.ndisplay == 3:
            raise InputError("a click in the 3-D view has no depth: switch to the 2-D view")
        pixel = state.selection.pixel_at(nearest_pixel(layer, position, self._viewer.dims))
        if self._tool == "Split":
            self._session.split(pixel)
        elif self._tool == "Select":
            self.selecting.click(pixel, not has_shift)
        elif self._picked:
            self._session.merge([self._picked.pop(), pixel])
        else:
            self._picked.append(pixel)
            self.hinted.emit("Now click the region to join it to.")


class Scribbles(QObject):
    """Passes each change in a labels layer on to the session, as markers."""

    def __init__(self, viewer: Viewer, session: Session) -> None:
        super().__init__()
        self._viewer, self._session = viewer, session
        self._layer: Labels | None = None
        # One dab sends several events, and the first before it paints.
        self._soon = QTimer(self, singleShot=True)
        self._soon.timeout.connect(self._pass_on)
        self._made_for: WeakKeyDictionary[Labels, Selection] = WeakKeyDictionary()

    def new_layer(self, selection: Selection) -> Labels:
        """An empty layer over the selection, with a brush of a size to suit."""
        shape, name = selection.layer_shape, f"{selection.name} scribbles"
        if math.prod(shape) > MAX_PIXELS:
            raise InputError(f"scribbles can cover {MAX_PIXELS:,} pixels at most")
        placement = in_viewer_units(selection.placement, self._viewer.dims)
        layer = Labels(np.zeros(shape, np.uint16), name=name, opacity=1, **placement)
        layer.brush_size = max(max(shape[-2:]) // _BRUSHES_A_SIDE, 1)
        self._made_for[layer] = selection
        return layer

    def are_for_another(self, selection: Selection) -> bool:
        """Whether the followed layer was made for another image, or another step of it."""
        made_for = None if self._layer is None else self._made_for.get(self._layer)
        return made_for is not None and not made_for.is_same_part(selection)

    def follow(self, layer: Labels | None) -> None:
        if self._layer is not None:
            disconnect_events(self._layer.events, self)
        self._layer = layer
        if layer is not None:
            for name in _CHANGES:
                layer.events[name].connect(self._on_change)

    def _on_change(self) -> None:
        self._soon.start()

    def _pass_on(self) -> None:
        if self._layer is not None:
            self._session.mark(self._layer)
