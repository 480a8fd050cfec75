library_sources += files(
  'clusters.cpp',
  'cutting.cpp',
  'detect.cpp',
  'ground.cpp',
  'lidar.cpp',
  'near_plane.cpp',
  'stacks.cpp',
)
