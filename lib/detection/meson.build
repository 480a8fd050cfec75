library_sources += files(
  'anchors.cpp',
  'angles.cpp',
  'assign.cpp',
  'codecs.cpp',
  'heads.cpp',
  'models.cpp',
  'presets.cpp',
  'projection.cpp',
)
