library_sources += files(
  '../kernels/dispatch.cpp',
  'error.cpp',
  'fill.cpp',
  'groups.cpp',
  'parallel.cpp',
  'radix_sort.cpp',
  'scratch.cpp',
  'spatial_sort.cpp',
  'workspace.cpp',
)
