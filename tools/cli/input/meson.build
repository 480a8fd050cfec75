program_sources += files(
  'clusters.cpp',
  'inputs.cpp',
  'object_table.cpp',
)
