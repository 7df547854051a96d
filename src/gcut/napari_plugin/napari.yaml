name: gcut
display_name: gcut
categories: [Segmentation]
contributions:
  commands:
    - id: gcut.widget
      title: Segment
      python_name: gcut.napari_plugin.widget:SegmentWidget
    - id: gcut.track
      title: Track
      python_name: gcut.napari_plugin.tracking:TrackWidget
  widgets:
    - command: gcut.widget
      display_name: Segment
    - command: gcut.track
      display_name: Track
  menus:
    napari/layers/segment:
      - command: gcut.widget
