library_sources += files(
  'boxes.cpp',
  'clusters.cpp',
  'completion.cpp',
  'fit.cpp',
  'hull.cpp',
  'headings.cpp',
  'observation.cpp',
)
