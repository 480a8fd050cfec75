library_sources += files(
  'average_precision.cpp',
  'curves.cpp',
  'kitti/evaluator.cpp',
  'kitti/matching.cpp',
  'matches.cpp',
  'nuscenes/data_set.cpp',
  'pairs.cpp',
  'range_bands.cpp',
)
