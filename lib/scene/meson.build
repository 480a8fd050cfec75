library_sources += files(
  'column.cpp',
  'instances.cpp',
  'members.cpp',
  'motion.cpp',
  'objects.cpp',
  'parts.cpp',
  'paste.cpp',
  'relabel.cpp',
  'scene.cpp',
)
