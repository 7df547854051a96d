"""The Learn button: teaching a model the user's corrections, and saving it."""

import time
from collections.abc import Hashable
from pathlib import Path

import platformdirs
from qtpy.QtWidgets import QFileDialog, QHBoxLayout, QVBoxLayout, QWidget

import gcut
from gcut.napari_plugin.corrections import Example
from gcut.napari_plugin.forms import button
from gcut.napari_plugin.session import Session
from gcut.napari_plugin.settings import MODEL_FILES, MethodForm
from gcut.napari_plugin.status import Status
from gcut.runtime import progress
from gcut.training.report import TaughtModel
from gcut.types.errors import GcutError, InputError
from gcut.types.extras import require_extra
from gcut.types.model import Model

_SUFFIX = ".gcut-model"


class Learning(QWidget):
    """Each round starts afresh on all the examples so far, so its score is on unseen labels."""

    def __init__(self, session: Session, form: MethodForm) -> None:
        super().__init__()
        self._session, self._form = session, form
        self._examples: dict[Hashable, Example] = {}  # They outlast their layers.
        self._start: str | Model = "auto"
        self._model: Model | None = None
        self._path: Path | None = None

        self.learn_button = button("Learn", "Teach a model the images that you have corrected.")
        self.save_button = button("Save as…", "Save a copy of the taught model.")
        self.forget_button = button("Forget", "Learn no more from images that you have closed.")
        self.status = Status(session.training)
        row, column = QHBoxLayout(), QVBoxLayout(self)
        for each, slot in (
            (self.learn_button, self._learn),
            (self.save_button, self._save_as),
            (self.forget_button, self.forget),
        ):
            row.addWidget(each)
            each.clicked.connect(slot)
        column.setContentsMargins(0, 0, 0, 0)
        column.addLayout(row)
        column.addWidget(self.status)
        session.training.busy_changed.connect(self._show_state)
        self._show_state()

    def forget(self) -> None:
        """The next model gets a file of its own."""
        self._examples, self._start, self._path = {}, "auto", None
        self.status.say("")
        self._show_state()

    def _learn(self) -> None:
        try:
            require_extra("train", "Learn")
            if not (corrected := self._session.corrections.examples()) and not self._examples:
                raise InputError("correct some regions first: paint, erase, merge or split them")
        except GcutError as error:
            self.status.complain(error)
            return
        if not isinstance(chosen := self._form.model.value(), TaughtModel):
            is_own = isinstance(chosen, Model) and chosen.kind != "photo"
            self._start = chosen if is_own else "auto"
        earlier, start = self._examples, self._start

        def work() -> tuple[TaughtModel, dict[Hashable, Example]]:
            progress.report("starting")
            examples = earlier | {part: make() for part, make in corrected.items()}
            _, images, labels = zip(*examples.values(), strict=True)
            return gcut.train(images, labels, start=start), examples

        self.status.say("")
        self._session.regions.keep()
        self._session.training.submit(work, lambda outcome: self._adopt(*outcome))

    def _adopt(self, model: TaughtModel, examples: dict[Hashable, Example]) -> None:
        self._examples = examples
        names = ", ".join(example.name for example in examples.values())
        if not model.report.is_kept:
            self.status.warn(f"{model.report} Correct more objects, or another image.")
            return
        self._model, self._path = model, self._path or _new_path()
        self._form.use_model(self._path, model)
        model.save(self._path)
        self.status.say(
            f"Learned from {names}. {model.report}\n"
            f"Segment now uses this model, which is saved as {self._path}"
        )

    def _save_as(self) -> None:
        name = QFileDialog.getSaveFileName(self, "Save the model", f"mine{_SUFFIX}", MODEL_FILES)[0]
        if name and self._model:
            try:
                self._model.save(name)
            except GcutError as error:
                self.status.complain(error)
            else:
                self.status.say(f"The model is saved as {name}")

    def _show_state(self) -> None:
        is_idle = not self._session.training.is_busy
        self.learn_button.setEnabled(is_idle)
        self.save_button.setEnabled(self._model is not None)
        self.forget_button.setEnabled(is_idle and bool(self._examples))


def _new_path() -> Path:
    folder = platformdirs.user_data_path("gcut", appauthor=False)
    return folder / time.strftime(f"taught-%Y%m%d-%H%M%S{_SUFFIX}")
