library_sources += files(
  'corners.cpp',
  'distance.cpp',
  'matching.cpp',
  'nms.cpp',
  'one_pair.cpp',
  'overlap.cpp',
  'points.cpp',
  'pose.cpp',
  'transform.cpp',
)
