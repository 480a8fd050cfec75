io_sources += files(
  'groups.cpp',
  'named_table.cpp',
  'names.cpp',
  'pooling.cpp',
)
