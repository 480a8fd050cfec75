library_sources += files(
  'clusters.cpp',
  'detect.cpp',
  'ground.cpp',
  'lidar.cpp',
  'objects.cpp',
)
