name: gcut
display_name: gcut
categories: [Segmentation]
contributions:
  commands:
    - id: gcut.widget
      title: Segment
      python_name: gcut.napari_plugin.widget:SegmentWidget
  widgets:
    - command: gcut.widget
      display_name: Segment
  menus:
    napari/layers/segment:
      - command: gcut.widget
