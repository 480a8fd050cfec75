io_sources += files(
  'fields.cpp',
  'lines.cpp',
  'table.cpp',
  'table_header.cpp',
  'table_reader.cpp',
  'text.cpp',
)
