io_sources += files(
  'boxes.cpp',
  'calibration.cpp',
  'conventions.cpp',
  'data_set.cpp',
  'folder.cpp',
  'frame.cpp',
  'label_table.cpp',
  'labels.cpp',
)
