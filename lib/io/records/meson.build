io_sources += files(
  'match_file.cpp',
  'object_file.cpp',
)
