"""The widget's inputs: a layer and the roles of its axes, and what other forms are made of."""

from collections.abc import Iterable

from napari import Viewer
from napari.layers import Image as ImageLayer
from napari.layers import Layer
from napari.utils.events import disconnect_events
from qtpy.QtCore import QSignalBlocker, Qt, Signal
from qtpy.QtWidgets import QComboBox, QFormLayout, QLabel, QPushButton, QWidget

from gcut.napari_plugin.selection import Role, guess_roles


class Choice(QComboBox):
    """A list that a long entry does not widen."""

    def __init__(self, entries: Iterable[str] = ()) -> None:
        super().__init__()
        self.setSizeAdjustPolicy(self.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(14)
        self.addItems(list(entries))


class LayerChoice(Choice):
    """The viewer's layers of one kind, as they come, go and are renamed."""

    layer_changed = Signal()

    def __init__(self, viewer: Viewer, kind: type[Layer], offers_none: bool = False) -> None:
        super().__init__()
        self.layer: Layer | None = None
        self._viewer, self._kind, self._offers_none = viewer, kind, offers_none
        self._layers: list[Layer | None] = []
        self.currentIndexChanged.connect(self._on_index)
        events = viewer.layers.events
        for event in (events.inserted, events.removed, events.renamed):
            event.connect(self._list)
        self._list()

    def choose(self, layer: Layer | None) -> None:
        self.setCurrentIndex(self._layers.index(layer))

    def _list(self) -> None:
        layers = [layer for layer in self._viewer.layers if isinstance(layer, self._kind)]
        self._layers = [None, *layers] if self._offers_none or not layers else layers
        with QSignalBlocker(self):
            self.clear()
            self.addItems(["none" if layer is None else layer.name for layer in self._layers])
            self.choose(self.layer if self.layer in self._layers else self._layers[0])
        self._on_index(self.currentIndex())

    def _on_index(self, index: int) -> None:
        if self._layers[index] != self.layer:
            self.layer = self._layers[index]
            self.layer_changed.emit()


class Form(QWidget):
    """Labelled rows."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.rows = QFormLayout(self)
        self.rows.setContentsMargins(0, 0, 0, 0)
        self.rows.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)


class AxesForm(Form):
    """A role for each axis that a layer has before its last two."""

    def __init__(self) -> None:
        super().__init__()
        self.choices: list[Choice] = []
        self._layer: ImageLayer | None = None
        self._shape: tuple[int, ...] = ()

    def roles(self) -> list[Role]:
        return [Role(choice.currentText()) for choice in self.choices]

    def describe(self, layer: ImageLayer | None) -> None:
        if self._layer is not None:
            disconnect_events(self._layer.events, self)
        self._layer = layer
        if layer is not None:
            layer.events.axis_labels.connect(self._guess)
            layer.events.data.connect(self._on_data)
        self._guess()

    def _on_data(self) -> None:
        if self._layer is not None and _leading_shape(self._layer) != self._shape:
            self._guess()

    def _guess(self) -> None:
        while self.choices:
            self.rows.removeRow(self.choices.pop())
        if (layer := self._layer) is not None:
            self._shape = _leading_shape(layer)
            for axis, role in enumerate(guess_roles(layer)):
                choice = Choice(Role)
                choice.setCurrentText(role)
                self.rows.addRow(plain_label(f"Axis {layer.axis_labels[axis]}"), choice)
                self.rows.setRowVisible(choice, self._shape[axis] > 1)
                self.choices.append(choice)
        self.setVisible(bool(self.choices))


def plain_label(text: str = "") -> QLabel:
    """A label that never takes a layer's or an axis's name for markup."""
    return QLabel(text, textFormat=Qt.TextFormat.PlainText)


def _leading_shape(layer: ImageLayer) -> tuple[int, ...]:
    return tuple(layer.data.shape[: layer.ndim - 2])


def button(text: str, about: str, checkable: bool = False) -> QPushButton:
    made = QPushButton(text)
    made.setToolTip(about)
    made.setCheckable(checkable)
    return made
