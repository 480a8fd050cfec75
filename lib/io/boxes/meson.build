io_sources += files(
  'box_file.cpp',
  'box_rows.cpp',
  'box_table.cpp',
  'headings.cpp',
)
