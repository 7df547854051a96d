"""The inputs for a method and its settings, made from what it declares."""

import inspect
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from types import UnionType
from typing import Any, Literal, cast, get_args, get_origin

from qtpy.QtCore import Signal
from qtpy.QtWidgets import QFileDialog, QHBoxLayout, QLayout, QLineEdit, QWidget
from superqt import QCollapsible

from gcut.methods import METHODS
from gcut.methods.default.settings import Gcut
from gcut.napari_plugin.forms import Choice, Form, button
from gcut.types.errors import GcutError
from gcut.types.method import Method
from gcut.types.model import SHIPPED, Model

MODEL_FILES = "gcut's models (*.gcut-model);;All files (*)"


class Setting:
    """The input for one declared value: a list of its choices, or a line of text."""

    def __init__(self, kind: Any, default: Any, about: str) -> None:
        if isinstance(kind, UnionType):
            kind = get_args(kind)[0]
        self._kind, self._default = kind, default
        self._choices = get_args(kind) if get_origin(kind) is Literal else ()
        self.input: Choice | QLineEdit
        if kind is bool or self._choices:
            self._choices = tuple(dict.fromkeys([default, *(self._choices or (True, False))]))
            self.input = Choice(map(_as_text, self._choices))
        else:
            self.input = QLineEdit(placeholderText=_as_text(default))
        self.input.setToolTip(about)

    def value(self) -> Any:
        """The value, or text that is none, for the method's own check to explain."""
        if isinstance(self.input, Choice):
            return self._choices[self.input.currentIndex()]
        if not (text := self.input.text().strip()):
            return self._default
        with suppress(ValueError):
            return self._kind(text)
        return text


class ModelSetting(QWidget):
    """The shipped models, and those that were opened or taught."""

    failed = Signal(Exception)

    def __init__(self) -> None:
        super().__init__()
        self.input = Choice(("auto", *SHIPPED))
        self.input.setToolTip("With auto, one of the shipped models is chosen for each image.")
        self.open_button = button("Open…", "Use a model's file.")
        self.open_button.clicked.connect(self._open)
        self._added: dict[int, tuple[Path, Model]] = {}  # By place in the list
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.addWidget(self.input, stretch=1)
        row.addWidget(self.open_button)

    def value(self) -> str | Model:
        added = self._added.get(self.input.currentIndex())
        return added[1] if added else self.input.currentText()

    def use(self, path: Path, model: Model) -> None:
        """Choose this model. It takes the place of an earlier one from the same file."""
        places = {known: place for place, (known, _) in self._added.items()}
        place = places.get(path, self.input.count())
        if path not in places:
            self.input.addItem(path.name)
        self._added[place] = path, model
        self.input.setCurrentIndex(place)

    def _open(self) -> None:
        if name := QFileDialog.getOpenFileName(self, "Open a model", filter=MODEL_FILES)[0]:
            try:
                self.use(Path(name), Model.load(name))
            except GcutError as error:
                self.failed.emit(error)


class MethodForm(QCollapsible):
    """The settings of the method in `choice`, and the options that all methods share.

    The default method's model and object size are in `main`, which is never folded away.
    """

    def __init__(self) -> None:
        super().__init__("Settings")
        self.choice, self._form = Choice(METHODS), Form()
        self.settings: dict[str, Setting | ModelSetting] = {}
        self.main, self.model = Form(self), ModelSetting()  # With no parent, it would be a window.
        self.object_size = Setting(
            float, None, "The usual width of a region: pixels, or a length such as 8um."
        )
        self.main.rows.addRow("Model", self.model)
        self.main.rows.addRow("Object size", self.object_size.input)
        self.options = {
            "n_regions": Setting(int, None, "The number of regions. By default the method's."),
            "min_size": Setting(int, None, "Regions of fewer pixels join a neighbour."),
        }
        for name, option in self.options.items():
            self._form.rows.addRow(name, option.input)
        self.addWidget(self._form)
        for part in (self, self.content()):
            cast(QLayout, part.layout()).setContentsMargins(0, 0, 0, 0)
        self.choice.currentTextChanged.connect(self._describe)
        self._describe(self.choice.currentText())

    def method(self) -> Method:
        values = {name: setting.value() for name, setting in self.settings.items()}
        return METHODS[self.choice.currentText()](**values)

    def use_model(self, path: Path, model: Model) -> None:
        """Turn to a taught model, which knows the size of its objects."""
        self.choice.setCurrentText(Gcut.name)
        self.model.use(path, model)
        self.object_size.input.clear()

    def option_values(self) -> dict[str, Any]:
        return {name: option.value() for name, option in self.options.items()}

    def _describe(self, name: str) -> None:
        self.choice.setToolTip((inspect.getdoc(METHODS[name]) or "").partition("\n")[0])
        while self._form.rows.rowCount() > len(self.options):
            self._form.rows.removeRow(0)
        self.main.setVisible(is_default := name == Gcut.name)
        self.settings = {"model": self.model, "object_size": self.object_size} if is_default else {}
        declared = [f for f in fields(METHODS[name]) if f.metadata and f.name not in self.settings]
        for row, field in enumerate(declared):
            self.settings[field.name] = Setting(field.type, field.default, field.metadata["about"])
            self._form.rows.insertRow(row, field.name, self.settings[field.name].input)


def _as_text(value: Any) -> str:
    return "auto" if value is None else str(value)
