library_sources += files(
  'corners.cpp',
  'distance.cpp',
  'nms.cpp',
  'one_pair.cpp',
  'overlap.cpp',
  'points.cpp',
  'pose.cpp',
  'transform.cpp',
)
