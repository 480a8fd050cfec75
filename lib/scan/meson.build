library_sources += files(
  'clusters.cpp',
  'cuts.cpp',
  'detect.cpp',
  'doubts.cpp',
  'floor.cpp',
  'ground.cpp',
  'lidar.cpp',
  'objects.cpp',
  'stacks.cpp',
  'viewpoint.cpp',
)
