library_sources += files(
  'anchors.cpp',
  'codecs.cpp',
  'heads.cpp',
  'presets.cpp',
)
