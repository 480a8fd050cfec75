library_sources += files(
  'anchors.cpp',
  'angles.cpp',
  'assign.cpp',
  'codecs.cpp',
  'heads.cpp',
  'projection.cpp',
)
