library_sources += files(
  'average_precision.cpp',
  'conventions.cpp',
  'kitti.cpp',
  'kitti_matching.cpp',
  'matches.cpp',
  'nuscenes.cpp',
  'pairs.cpp',
  'report.cpp',
  'waymo.cpp',
  'waymo_matching.cpp',
)
