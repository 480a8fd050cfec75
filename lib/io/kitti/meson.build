io_sources += files(
  'boxes.cpp',
  'calibration.cpp',
  'evaluation.cpp',
  'folder.cpp',
  'frame.cpp',
  'labels.cpp',
)
