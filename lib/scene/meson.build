library_sources += files(
  'column.cpp',
  'instances.cpp',
  'members.cpp',
  'objects.cpp',
  'parts.cpp',
  'paste.cpp',
  'relabel.cpp',
  'scene.cpp',
)
