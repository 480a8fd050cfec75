io_sources += files(
  'box_file.cpp',
  'box_table.cpp',
)
