library_sources += files(
  'column.cpp',
  'instances.cpp',
  'motion.cpp',
  'objects.cpp',
  'relabel.cpp',
  'scene.cpp',
)
