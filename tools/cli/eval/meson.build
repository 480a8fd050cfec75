program_sources += files(
  'boxes.cpp',
  'dataset.cpp',
  'error_list.cpp',
  'kitti.cpp',
  'report.cpp',
  'scores.cpp',
)
