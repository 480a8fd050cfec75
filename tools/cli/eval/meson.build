program_sources += files(
  'boxes.cpp',
  'comparison.cpp',
  'dataset.cpp',
  'error_list.cpp',
  'json_writer.cpp',
  'kitti.cpp',
  'nuscenes.cpp',
  'report.cpp',
  'scores.cpp',
  'sheet.cpp',
  'waymo.cpp',
)
