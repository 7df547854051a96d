"""The widget that tracks: it adds a labels layer over time, and a tracks layer."""

from dataclasses import replace
from functools import partial

import numpy as np
from napari import Viewer
from napari.layers import Image as ImageLayer
from napari.layers import Labels
from napari.utils.events import disconnect_events
from qtpy.QtCore import QEvent
from qtpy.QtWidgets import QFormLayout, QPushButton, QWidget

import gcut
from gcut.methods.default.settings import Gcut
from gcut.napari_plugin.forms import AxesForm, Choice, LayerChoice
from gcut.napari_plugin.runner import Runner
from gcut.napari_plugin.selection import Role, Selection, guess_roles
from gcut.napari_plugin.settings import ModelSetting, Setting
from gcut.napari_plugin.status import Status
from gcut.tracking.series import Series
from gcut.types.errors import GcutError, InputError

_CENTROID_NAMES = ("centroid_plane", "centroid_row", "centroid_column")
_MOST_TRACK_AXES = 4  # A tracks layer has time, and then two or three more.


class TrackWidget(QWidget):
    """Follows the objects of an image layer along its time axis."""

    def __init__(self, napari_viewer: Viewer) -> None:
        super().__init__()
        self._viewer, self.runner = napari_viewer, Runner()
        self.image = LayerChoice(napari_viewer, ImageLayer)
        self.time, self.axes = Choice(), AxesForm()
        self.model = ModelSetting()
        self.object_size = Setting(float, None, "The usual width of an object, in pixels.")
        self.track_button, self.status = QPushButton("Track"), Status(self.runner)

        rows = QFormLayout(self)
        rows.addRow("Image", self.image)
        rows.addRow("Time", self.time)
        rows.addRow(self.axes)
        rows.addRow("Model", self.model)
        rows.addRow("Object size", self.object_size.input)
        rows.addRow(self.track_button)
        rows.addRow(self.status)

        self.image.layer_changed.connect(self._on_image)
        self.time.currentIndexChanged.connect(self._on_time)
        self.track_button.clicked.connect(self._track)
        self.runner.busy_changed.connect(self.track_button.setDisabled)
        self.model.failed.connect(self.status.complain)
        if isinstance(active := napari_viewer.layers.selection.active, ImageLayer):
            self.image.choose(active)
        self._on_image()

    def event(self, event: QEvent) -> bool:
        # napari closes a dock by taking its widget out, and sends no close event.
        if event.type() == QEvent.Type.ParentChange and self.parent() is None:
            disconnect_events(self._viewer.layers.events, self.image)
            self.axes.describe(None)
            self.runner.cancel()
        return super().event(event)

    def _on_image(self) -> None:
        """Time is the first long axis that looks like neither depth nor channels, if one does."""
        layer = self.image.layer
        self.axes.describe(layer)
        self.time.clear()
        if layer is not None and (roles := guess_roles(layer)):
            self.time.addItems([f"axis {name}" for name in layer.axis_labels[:-2]])
            ranks = [(layer.data.shape[at] == 1, r is not Role.STEP) for at, r in enumerate(roles)]
            self.time.setCurrentIndex(ranks.index(min(ranks)))

    def _on_time(self, time: int) -> None:
        for axis, choice in enumerate(self.axes.choices):
            self.axes.rows.setRowVisible(choice, axis != time)

    def _track(self) -> None:
        layer, time, roles = self.image.layer, self.time.currentIndex(), self.axes.roles()
        try:
            if layer is None or time not in range(len(roles)):
                raise InputError("choose an image that has a time axis")
            roles[time] = Role.STEP
            selection = Selection.of(layer, roles, self._viewer.dims)
            method = Gcut(model=self.model.value(), object_size=self.object_size.value())
        except GcutError as error:
            self.status.complain(error)
        else:
            self.status.say("")
            work = partial(_tracked, selection, time, method)
            self.runner.submit(work, partial(self._show, selection, time))

    def _show(self, selection: Selection, time: int, series: Series) -> None:
        data = selection.into_layer(np.moveaxis(series.labels, 0, -1)).swapaxes(time, -1)[..., 0]
        name, placement = selection.layer.name, selection.placement
        labels = self._viewer.add_labels(data, name=f"{name} objects", **placement)
        labels.translate -= np.eye(data.ndim)[time] * labels.scale * selection.key[time]
        self.status.say(f"{series.n_tracks:,} tracks in {series.n_frames:,} frames")
        if min(selection.space) < time or data.ndim - time > _MOST_TRACK_AXES:
            self.status.warn("A tracks layer needs time first, and at most three axes after it.")
        elif series.n_tracks:
            self._add_tracks(series, labels, time, selection.space, f"{name} tracks")

    def _add_tracks(
        self, series: Series, labels: Labels, time: int, space: tuple[int, ...], name: str
    ) -> None:
        """They lie along the labels' axes from `time` on."""
        table, n_axes = series.table(), labels.ndim
        places = np.zeros((n_axes, len(table["time"])))
        places[[time, *space]] = [table[key] for key in ("time", *_CENTROID_NAMES[-len(space) :])]
        origin, *ends = map(labels.data_to_world, np.eye(n_axes + 1, n_axes, -1))
        affine = np.eye(n_axes + 1)
        affine[:-1] = np.column_stack([*np.subtract(ends, origin), origin])
        pairs = zip(table["label"].tolist(), table["parent"].tolist(), strict=True)
        self._viewer.add_tracks(
            np.column_stack([table["label"], *places[time:]]),
            graph={label: [parent] for label, parent in pairs if parent},
            features=table,
            affine=affine[time:, time:],
            units=labels.units[time:],
            axis_labels=labels.axis_labels[time:],
            name=name,
        )


def _tracked(selection: Selection, time: int, method: Gcut) -> Series:
    key, count = selection.key, selection.pixels.shape[time]
    steps = (replace(selection, key=(*key[:time], at, *key[time + 1 :])) for at in range(count))
    return gcut.track(map(Selection.image, steps), method)
