io_sources += files(
  'file.cpp',
  'formats.cpp',
  'output_files.cpp',
  'reader.cpp',
  'reading.cpp',
)
