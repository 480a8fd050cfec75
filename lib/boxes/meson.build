library_sources += files(
  'corners.cpp',
  'distance.cpp',
  'matching.cpp',
  'nms.cpp',
  'overlap.cpp',
  'points.cpp',
  'pose.cpp',
)
