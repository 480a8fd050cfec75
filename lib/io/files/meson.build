io_sources += files(
  'file.cpp',
  'output_files.cpp',
)
