"""The foot of the widget: a message, and a progress bar while work goes on."""

from napari.utils.notifications import notification_manager
from qtpy.QtCore import Qt, QTimer
from qtpy.QtWidgets import QHBoxLayout, QProgressBar, QPushButton, QVBoxLayout, QWidget

from gcut.napari_plugin.forms import plain_label
from gcut.napari_plugin.runner import Runner
from gcut.types.errors import GcutError

_QUIET_MS = 200  # Quicker work shows no bar, which would only flicker.
_WARNING_STYLE = "color: #e8590c"  # Legible in the dark theme and the light one.


class Status(QWidget):
    """Says what a runner is doing, and offers to cancel it."""

    def __init__(self, runner: Runner) -> None:
        super().__init__()
        self._runner = runner
        self.message, self.stage = plain_label(), plain_label()
        self.message.setWordWrap(True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.message.setMinimumWidth(1)  # A long path would otherwise widen the dock.
        self.bar, self.cancel_button = QProgressBar(textVisible=False), QPushButton("Cancel")

        self._activity = QWidget()
        self._activity.hide()
        row, activity, column = QHBoxLayout(), QVBoxLayout(self._activity), QVBoxLayout(self)
        row.addWidget(self.bar)
        row.addWidget(self.cancel_button)
        activity.addLayout(row)
        activity.addWidget(self.stage)
        column.addWidget(self.message)
        column.addWidget(self._activity)
        for layout in (activity, column):
            layout.setContentsMargins(0, 4, 0, 0)

        self._delay = QTimer(self, singleShot=True, interval=_QUIET_MS)
        self._delay.timeout.connect(self._activity.show)
        runner.busy_changed.connect(self._on_busy)
        runner.progressed.connect(self._on_progress)
        runner.failed.connect(self.complain)
        self.cancel_button.clicked.connect(self._cancel)

    def say(self, text: str, style: str = "") -> None:
        self.message.setText(text)
        if style != self.message.styleSheet():
            self.message.setStyleSheet(style)

    def warn(self, text: str) -> None:
        self.say(text, _WARNING_STYLE)

    def complain(self, error: Exception) -> None:
        if isinstance(error, GcutError):
            self.warn(str(error))
        else:
            self.warn(f"{type(error).__name__}: {error}")
            notification_manager.receive_error(type(error), error, error.__traceback__)

    def _on_busy(self, is_busy: bool) -> None:
        if is_busy:
            self._on_progress("working", None)
            self._delay.start()
        else:
            self._delay.stop()
            self._activity.hide()

    def _on_progress(self, stage: str, done: float | None) -> None:
        self.stage.setText(f"{stage}…")
        self.bar.setRange(0, 0 if done is None else 100)
        self.bar.setValue(round(100 * (done or 0)))

    def _cancel(self) -> None:
        self._runner.cancel()
        self._on_progress("stopping", None)
        self.say("Cancelled.")
