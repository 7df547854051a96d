"""The napari plugin. napari finds the widget through `napari.yaml`."""
