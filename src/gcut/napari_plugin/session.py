"""What the widget's controls do: each step asks gcut for a new result, and shows it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from napari import Viewer
from napari.layers import Labels
from qtpy.QtCore import QObject, QTimer, Signal

import gcut
from gcut.napari_plugin.corrections import Corrections
from gcut.napari_plugin.regions import Picture, RegionsLayer, as_features
from gcut.napari_plugin.runner import Runner
from gcut.napari_plugin.selection import Selection, full_size
from gcut.runtime import progress
from gcut.types.arrays import Array
from gcut.types.errors import InputError
from gcut.types.method import Method

if TYPE_CHECKING:
    from gcut.segmentation import Segmentation

_PAUSE_MS = 250  # What a step can do without waits until the steps have paused for this long.
_MOST_UNDO_STEPS, _MOST_UNDO_PIXELS = 50, 1 << 27

_Kind = Literal["run", "edit", "detail", "markers", "undo"]
_SPELLS = ("detail", "markers")  # Of such steps in a row only the last counts, also for Undo.


@dataclass(frozen=True, eq=False)
class State:
    """A result, with what it was made from."""

    selection: Selection
    method: Method
    options: dict[str, Any]
    result: "Segmentation"

    def recipe(self) -> Callable[[], "State"]:
        """What makes this state again. It holds no labels, which are large and quick to paint."""
        kind, source = type(self.result), (self.selection, self.method, self.options)
        parts = {f.name: getattr(self.result, f.name) for f in fields(kind) if f.init}
        return lambda: State(*source, kind(**parts))


class Session(QObject):
    """The present result and the earlier ones. Each step starts from the result before it."""

    changed = Signal()

    def __init__(self, viewer: Viewer) -> None:
        super().__init__()
        self.state: State | None = None
        self._latest: Selection | None = None
        self._markers: Array | None = None  # The last that were tried, even if since undone
        self.regions, self.corrections = RegionsLayer(viewer), Corrections()
        # Apart, so that no step waits for a table or for a model.
        self.steps, self.tables, self.training = Runner(), Runner(), Runner()
        self._history: list[Callable[[], State]] = []
        self._last_kind: _Kind = "run"
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._settle)

    @property
    def can_undo(self) -> bool:
        return bool(self._history)

    def segment(
        self, selection: Selection, method: Method, options: dict[str, Any], layer: Labels | None
    ) -> None:
        """Start afresh, with the scribbles in `layer` as markers."""
        scribbles = None if layer is None else full_size(layer)

        def run() -> State:
            progress.report("starting")
            self._markers = _markers(selection, scribbles)
            return _segmented(selection, method, options, self._markers)

        self.steps.cancel()
        self._latest = selection
        self._submit(run, kind="run")

    def set_count(self, n_regions: int) -> None:
        self._edit(lambda state: state.result.at(n_regions), kind="detail")

    def merge(self, pixels: Sequence[tuple[int, ...]]) -> None:
        """Join the regions that hold these pixels. Their labels may change before its turn."""
        self._edit(lambda state: state.result.merge(*(_label_at(state, at) for at in pixels)))

    def split(self, pixel: tuple[int, ...]) -> None:
        self._edit(lambda state: state.result.split(_label_at(state, pixel)))

    def mark(self, layer: Labels | None) -> None:
        """Steer the result by the scribbles in `layer`, if they have changed."""
        scribbles = None if layer is None else full_size(layer)

        def marked() -> State | None:
            if (state := self.state) is None:
                return None
            markers = _markers(state.selection, scribbles)
            if np.array_equal(markers, self._markers):  # type: ignore[arg-type]
                return None
            self._markers = markers
            if state.method.markers == "needed" and markers is not None:
                return _segmented(state.selection, state.method, state.options, markers)
            return replace(state, result=state.result.with_markers(markers))

        if self.state or self.steps.is_busy:
            self._submit(marked, kind="markers")

    def undo(self) -> None:
        self._submit(lambda: self._history[-1]() if self._history else None, kind="undo")

    def stop(self) -> None:
        """Cancel all work."""
        self._stop_steps()
        self.training.cancel()

    def forget(self) -> None:
        """Drop the results, and leave their layer to the user."""
        self._stop_steps()
        self.regions.let_go()
        self.state, self._markers, self._history = None, None, []
        self.changed.emit()

    def on_removal(self, event: Any) -> None:
        """Stop work on an image that was deleted, and hold on to none of it."""
        self.corrections.drop(event.value)
        if self._latest and self._latest.layer == event.value:
            self._latest = None
            self.steps.cancel()
        if self.state and self.state.selection.layer == event.value:
            self.forget()

    def _stop_steps(self) -> None:
        self._pause.stop()
        self.steps.cancel()
        self.tables.cancel()

    def _edit(self, change: Callable[[State], "Segmentation"], kind: _Kind = "edit") -> None:
        self._submit(lambda: self.state and replace(self.state, result=change(self.state)), kind)

    def _submit(self, step: Callable[[], State | None], kind: _Kind) -> None:
        def work() -> tuple[State, Picture] | None:
            if (state := step()) is None:
                return None
            return state, Picture.of(state.selection, state.result)

        def then(outcome: tuple[State, Picture] | None) -> None:
            if outcome:
                self._remember(outcome[0], kind)
                self._show(*outcome)

        self.steps.submit(work, then, kind if kind in _SPELLS else None)

    def _remember(self, state: State, kind: _Kind) -> None:
        """Bring the history up to `state`."""
        if kind == "run" and self.regions.is_kept:
            self.regions.let_go()
        if self.state is None or not self.state.selection.is_same_part(state.selection):
            self.regions.let_go()
            self._history.clear()
        elif kind == "undo":
            self._history.pop()
        elif kind not in _SPELLS or kind != self._last_kind:
            self._history.append(self.state.recipe())
            room = np.clip(_MOST_UNDO_PIXELS // state.result.labels.size, 1, _MOST_UNDO_STEPS)
            del self._history[:-room]
        self._last_kind = kind

    def _show(self, state: State, picture: Picture) -> None:
        self.tables.cancel()
        self.state = state
        layer = self.regions.show(state.selection, picture)
        self.corrections.note(layer, state.selection, state.result)
        self._pause.start()
        self.changed.emit()

    def _settle(self) -> None:
        self.regions.announce()
        if state := self.state:
            self.tables.submit(
                lambda: as_features(state.result.table()), self.regions.show_features
            )


def _segmented(
    selection: Selection, method: Method, options: dict[str, Any], markers: Array | None
) -> State:
    if method.markers == "needed":
        result = gcut.segment(selection.image(), method, markers=markers, **options)
    else:  # Markers go on afterwards, so that erasing them brings this result back.
        result = gcut.segment(selection.image(), method, **options)
        result = result if markers is None else result.with_markers(markers)
    return State(selection, method, options, result)


def _label_at(state: State, pixel: tuple[int, ...]) -> int:
    if label := int(state.result.labels[pixel]):
        return label
    raise InputError("there is no region there: the pixel is transparent or has no value")


def _markers(selection: Selection, scribbles: Array | None) -> Array | None:
    """A copy of the scribbles that lie on the selection, or None if there are none."""
    markers = None if scribbles is None else selection.out_of_layer(scribbles)
    return markers if markers is not None and markers.any() else None
