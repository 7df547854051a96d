"""The layer that shows a result, for as long as the user has not changed it."""

from typing import TYPE_CHECKING, Any, NamedTuple, Self, cast

import numpy as np
import pandas as pd
from napari import Viewer
from napari.layers import Labels
from napari.utils.colormaps import CyclicLabelColormap
from napari.utils.events import disconnect_events

from gcut.napari_plugin.colours import Colours
from gcut.napari_plugin.corrections import background_labels, trusted_foreground
from gcut.napari_plugin.placement import Placement
from gcut.napari_plugin.selection import Selection, full_size
from gcut.tiling.grid import compute
from gcut.types.arrays import Array, Float32, is_lazy

if TYPE_CHECKING:
    from gcut.segmentation import Segmentation

_OPACITY = 0.35
_OVERVIEW_SIDE = 2048


class Picture(NamedTuple):
    """Labels on the axes of a layer, and the layer's own copy of them, perhaps as a pyramid.

    `background` has the labels that a model took for it, which are drawn clear.
    """

    labels: Array
    levels: list[Array]
    n_regions: int
    background: Array

    @classmethod
    def of(cls, selection: Selection, result: "Segmentation") -> Self:
        """A large lazy image gets a pyramid, whose top is computed here: napari reads it all."""
        labels = selection.into_layer(result.labels)
        levels = [labels.copy()]
        while selection.is_lazy and max(levels[-1].shape[-2:]) > _OVERVIEW_SIDE:
            stride = 2 ** len(levels)
            levels.append(levels[0][..., ::stride, ::stride])
        if len(levels) > 1 and is_lazy(labels):
            levels[-1:] = compute(levels[-1:], "drawing an overview", None)
        background = np.empty(0, int)
        if (foreground := trusted_foreground(result)) is not None and not is_lazy(labels):
            background = background_labels(result.labels, result.image, foreground)
        return cls(labels, levels, result.n_regions, background)


def as_features(table: dict[str, Array]) -> pd.DataFrame:
    """The table under a blank row for the label 0, since napari's tables take row n for label n."""
    blanks: dict[str, Any] = {"f": np.nan, "O": None}
    return pd.DataFrame(
        {
            name: np.insert(column, 0, blanks.get(column.dtype.kind, 0))
            for name, column in table.items()
        }
    )


class RegionsLayer:
    """Keeps one labels layer up to date, and starts another once the user has made it theirs."""

    def __init__(self, viewer: Viewer) -> None:
        self.layer: Labels | None = None
        self._viewer = viewer
        self._colours = Colours()
        self._was_edited = self._is_kept = False
        # What the layer was last given, to tell the user's changes by.
        self._name, self._free_label = "", 0
        self._placement: Placement = {}
        self._labels: Any = None
        self._colormap: CyclicLabelColormap | None = None
        self._features: pd.DataFrame | None = None

    @property
    def is_kept(self) -> bool:
        """Whether the layer is to outlast a new run, as one does that the user has renamed."""
        return self.layer is not None and (self._is_kept or self.layer.name != self._name)

    def keep(self) -> None:
        self._is_kept = True

    def show(self, selection: Selection, picture: Picture) -> Labels:
        layer, levels = self._untouched_layer(), picture.levels
        colours = self._colours.of(levels[-1], picture.n_regions, picture.background)
        data = levels if len(levels) > 1 else levels[0]
        if layer is None or layer.multiscale != (len(levels) > 1):
            layer = self._add(selection, data, colours)
            self._free_label = layer.selected_label
        else:
            self._update(layer, data, colours)
            self._move(layer, selection.placement)
        if layer.selected_label == self._free_label:  # So the brush paints a new object.
            layer.selected_label = self._free_label = picture.n_regions + 1
        self._labels, self._placement, self._features = picture.labels, selection.placement, None
        return layer

    def announce(self) -> None:
        """Tell the layer's listeners of its new data, which a step is in too much haste to do."""
        if self.layer is not None:
            with self.layer.events.data.blocker(self._on_edit):
                self.layer.events.data(value=self.layer.data)

    def show_features(self, features: pd.DataFrame) -> None:
        """Attach the table of the labels that were last shown."""
        if (layer := self._untouched_layer()) is not None:
            layer.features = features
            self._features = layer.features.copy()

    def let_go(self) -> None:
        """Leave the layer as it is from now on."""
        if self.layer is not None:
            disconnect_events(self.layer.events, self)
        self.layer = None

    def _untouched_layer(self) -> Labels | None:
        """The layer, unless it is deleted or holds anything of the user's."""
        layer = self.layer
        if layer is None or layer not in self._viewer.layers or self._was_edited:
            return None
        # No event tells of a stroke that is under way, or of a write to the array or the table.
        data, ours = full_size(layer), self._features
        if is_lazy(data):
            has_our_labels = cast(Any, data).name == self._labels.name
        else:
            has_our_labels = np.array_equal(data, self._labels)
        has_our_table = layer.features.empty if ours is None else layer.features.equals(ours)
        return layer if has_our_labels and has_our_table else None

    def _add(self, selection: Selection, data: Any, colours: Float32) -> Labels:
        self.let_go()
        name = f"{selection.name} regions"
        layer = Labels(data, name=name, opacity=_OPACITY, **selection.placement)
        self._set_colormap(layer, colours)
        layer.events.paint.connect(self._on_edit)
        layer.events.data.connect(self._on_edit)
        layers = self._viewer.layers
        active = layers.selection.active
        if isinstance(active, Labels) and active.mode != "pan_zoom":  # The brush stays in hand.
            layers.insert(layers.index(active), layer)
            layers.selection.active = active
        else:
            layers.append(layer)
        self.layer, self._name = layer, layer.name
        self._was_edited = self._is_kept = False
        return layer

    def _update(self, layer: Labels, data: Any, colours: Float32) -> None:
        if self._features is not None:
            layer.features = None  # Its rows are those of the old labels.
        if layer.colormap is self._colormap:
            self._recolour(layer, colours)
        with layer.events.data.blocker():  # It has the viewer measure all its layers again.
            layer.data = data

    def _move(self, layer: Labels, placement: Placement) -> None:
        """Follow an image whose transforms have changed since the last run."""
        for name, value in placement.items():
            old = self._placement[name]
            if value is not old and not np.array_equal(value, old):
                setattr(layer, name, value)

    def _recolour(self, layer: Labels, colours: Float32) -> None:
        if colours.shape != layer.colormap.colors.shape:
            self._set_colormap(layer, colours)
        elif not np.array_equal(colours, layer.colormap.colors):
            layer.colormap.colors[:] = colours  # A new colormap would draw the old labels again.
            layer.events.colormap()

    def _set_colormap(self, layer: Labels, colours: Float32) -> None:
        """A layer does not tell a new colormap that only one label is to show."""
        layer.colormap = self._colormap = CyclicLabelColormap(
            colors=colours, use_selection=layer.show_selected_label, selection=layer.selected_label
        )

    def _on_edit(self) -> None:
        self._was_edited = True
