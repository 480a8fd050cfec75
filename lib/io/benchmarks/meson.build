io_sources += files(
  'json.cpp',
  'nuscenes_boxes.cpp',
  'nuscenes_results.cpp',
  'nuscenes_tables.cpp',
  'waymo.cpp',
  'window.cpp',
)
