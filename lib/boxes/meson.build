library_sources += files(
  'collision.cpp',
  'corners.cpp',
  'distance.cpp',
  'fusion.cpp',
  'matching.cpp',
  'nms.cpp',
  'overlap.cpp',
  'points.cpp',
  'pose.cpp',
)
