library_sources += files(
  'boxes.cpp',
  'clusters.cpp',
  'completion.cpp',
  'fit.cpp',
  'hiding.cpp',
  'hull.cpp',
  'l_shape.cpp',
  'min_area.cpp',
  'observation.cpp',
  'search.cpp',
)
