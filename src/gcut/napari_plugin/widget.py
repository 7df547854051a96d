"""The dock widget: its controls, and how they are wired to the session."""

from bisect import bisect_left

from napari import Viewer
from napari.layers import Image as ImageLayer
from napari.layers import Labels
from napari.utils.events import disconnect_events
from qtpy.QtCore import QEvent, QSignalBlocker, Qt
from qtpy.QtWidgets import (
    QFormLayout,
    QHBoxLayout,
    QPushButton,
    QSlider,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from gcut.napari_plugin.forms import AxesForm, LayerChoice, button
from gcut.napari_plugin.learning import Learning
from gcut.napari_plugin.selection import Selection
from gcut.napari_plugin.session import Session
from gcut.napari_plugin.settings import MethodForm
from gcut.napari_plugin.status import Status
from gcut.napari_plugin.tools import HINTS, Clicks, Scribbles
from gcut.types.errors import GcutError, InputError
from gcut.types.model_choice import ModelChoice


class SegmentWidget(QWidget):
    """Segments an image layer, steers the result, and learns from it."""

    def __init__(self, napari_viewer: Viewer) -> None:
        super().__init__()
        self._viewer = napari_viewer
        self.session = Session(napari_viewer)
        self.clicks = Clicks(napari_viewer, self.session)
        self._scribbles = Scribbles(napari_viewer, self.session)

        self.image = LayerChoice(napari_viewer, ImageLayer)
        self.markers = LayerChoice(napari_viewer, Labels, offers_none=True)
        self.markers.setToolTip("Scribbles with different labels end in different regions.")
        self.axes, self.method = AxesForm(), MethodForm()
        self.segment_button = QPushButton("Segment")
        self.detail, self.count = QSlider(Qt.Orientation.Horizontal), QSpinBox()
        self.detail.setToolTip("Fewer or more regions, with no new run.")
        self.detail.setPageStep(1)
        self.count.setToolTip("The exact number of regions.")
        self.count.setKeyboardTracking(False)
        self.tools = {name: button(name, hint, checkable=True) for name, hint in HINTS.items()}
        self.scribble_button = button("Scribble", "Paint markers, in a new layer if need be.")
        self.undo_button = button("Undo", "Go back to the result before.")
        self.status = Status(self.session.steps)
        self.learning = Learning(self.session, self.method)

        self._lay_out()
        self._connect()
        if isinstance(active := napari_viewer.layers.selection.active, ImageLayer):
            self.image.choose(active)
        self._on_image()

    def event(self, event: QEvent) -> bool:
        # napari closes a dock by taking its widget out, and sends no close event.
        if event.type() == QEvent.Type.ParentChange and self.parent() is None:
            self._shut_down()
        return super().event(event)

    def _lay_out(self) -> None:
        source, steering, buttons = QFormLayout(), QFormLayout(), QHBoxLayout()
        source.addRow("Image", self.image)
        source.addRow(self.axes)
        source.addRow("Method", self.method.choice)
        source.addRow(self.method.main)
        source.addRow(self.method)
        steering.addRow("Detail", self.detail)
        steering.addRow("Regions", self.count)
        steering.addRow("Markers", self.markers)
        for each in (*self.tools.values(), self.scribble_button, self.undo_button):
            buttons.addWidget(each)
        column = QVBoxLayout(self)
        column.addLayout(source)
        column.addWidget(self.segment_button)
        column.addSpacing(12)
        column.addLayout(steering)
        column.addLayout(buttons)
        column.addWidget(self.status)
        column.addSpacing(12)
        column.addWidget(self.learning)
        column.addStretch()

    def _connect(self) -> None:
        session = self.session
        self.image.layer_changed.connect(self._on_image)
        self.markers.layer_changed.connect(self._on_markers)
        self.markers.activated.connect(self._on_markers_chosen)
        self.segment_button.clicked.connect(self._segment)
        self.detail.valueChanged.connect(self._on_detail)
        self.count.valueChanged.connect(session.set_count)
        for tool in self.tools.values():
            tool.clicked.connect(self._on_tool)
        self.scribble_button.clicked.connect(self._scribble)
        self.undo_button.clicked.connect(self._undo)
        self.clicks.hinted.connect(self.status.say)
        for source in (session.tables, self.clicks, self.method.model):
            source.failed.connect(self.status.complain)
        session.changed.connect(self._on_result)
        session.steps.busy_changed.connect(self._show_state)
        self._viewer.layers.events.removed.connect(self.session.on_removal)
        self.destroyed.connect(session.stop)

    def _shut_down(self) -> None:
        for listener in (self.session, self.image, self.markers):
            disconnect_events(self._viewer.layers.events, listener)
        self.axes.describe(None)
        self._scribbles.follow(None)
        self.session.stop()
        self.session.forget()
        self.session.corrections.clear()
        self.learning.forget()

    def _selection(self) -> Selection:
        if self.image.layer is None:
            raise InputError("open an image first")
        return Selection.of(self.image.layer, self.axes.roles(), self._viewer.dims)

    def _segment(self) -> None:
        try:
            selection, method = self._selection(), self.method.method()
        except GcutError as error:
            self.status.complain(error)
        else:
            self._take_tool(None)
            self.status.say("")
            if self._scribbles.are_for_another(selection):
                self.markers.choose(None)
            self.session.segment(selection, method, self.method.option_values(), self.markers.layer)

    def _scribble(self) -> None:
        self._take_tool(None)
        if (layer := self.markers.layer) is None:
            state = self.session.state
            try:
                layer = self._scribbles.new_layer(state.selection if state else self._selection())
            except GcutError as error:
                self.status.complain(error)
                return
            self.markers.choose(self._viewer.add_layer(layer))
        self._viewer.layers.selection.active = layer
        layer.visible, layer.mode = True, "paint"  # A hidden layer refuses the brush.
        self.status.say("Paint each object with a label of its own. Press M for a new label.")

    def _undo(self) -> None:
        (self.clicks.selecting if self.clicks.selecting.clicks else self.session).undo()

    def _take_tool(self, tool: str | None) -> None:
        for name, each in self.tools.items():
            each.setChecked(name == tool)
        self.clicks.use(tool)
        self._show_state()

    def _on_tool(self, is_down: bool) -> None:
        pressed = next(name for name, each in self.tools.items() if each is self.sender())
        self._take_tool(pressed if is_down else None)

    def _on_image(self) -> None:
        self.axes.describe(self.image.layer)
        self._show_state()

    def _on_markers(self) -> None:
        layer = self.markers.layer
        self._scribbles.follow(layer)
        if layer is not None:  # Deleting the scribbles leaves the result that they gave.
            if layer == self.session.regions.layer:
                self.session.regions.let_go()
            self.session.mark(layer)

    def _on_markers_chosen(self) -> None:
        if self.markers.layer is None:
            self.session.mark(None)

    def _on_detail(self, position: int) -> None:
        if state := self.session.state:
            self.session.set_count(state.result.stops[position])

    def _on_result(self) -> None:
        if (state := self.session.state) is None:
            self._take_tool(None)
            self.status.say("")
        else:
            count = state.result.n_regions
            found = f"{count:,} region{'s' * (count != 1)} in {state.selection.name}"
            self.status.say(ModelChoice.of(state.result.derived).after(found))
        self._show_state()

    def _show_state(self) -> None:
        state = self.session.state
        for each in (self.segment_button, self.scribble_button):
            each.setEnabled(self.image.layer is not None)
        for control in (self.detail, self.count, *self.tools.values()):
            control.setEnabled(state is not None)
        self.undo_button.setEnabled(self.session.can_undo or bool(self.clicks.selecting.clicks))
        with QSignalBlocker(self.count), QSignalBlocker(self.detail):
            if state is None:
                self.count.setRange(0, 0)
                self.detail.setRange(0, 0)
                return
            result = state.result
            self.count.setRange(result.scales.counts[0], result.scales.counts[-1])
            self.detail.setRange(0, len(result.stops) - 1)
            if not self.session.steps.is_busy:  # Else the user may be further on than the result.
                self.count.setValue(result.n_regions)
                self.detail.setValue(bisect_left(result.stops, result.n_regions))
