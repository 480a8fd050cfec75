library_sources += files(
  'average_precision.cpp',
  'curves.cpp',
  'kitti/evaluator.cpp',
  'kitti/matching.cpp',
  'matches.cpp',
  'pairs.cpp',
  'range_bands.cpp',
)
