private_headers = include_directories('.')

subdir('kernels')

# The checks of arguments, which the CUDA back end shares.
checks_lib = static_library(
  'checks',
  files('core/arguments.cpp', 'jobs/heads.cpp'),
  include_directories: [public_headers, private_headers],
  gnu_symbol_visibility: 'inlineshidden',
  pic: true,
)

library_sources = files('kernels/dispatch.cpp', 'reserve.cpp')
foreach folder : ['core', 'boxes', 'detection', 'fitting', 'scan', 'tracking', 'scene', 'evaluation']
  subdir(folder)
endforeach

yawbox_lib = library(
  'yawbox',
  library_sources,
  cpp_args: '-DYAWBOX_VERSION="@0@"'.format(meson.project_version()),
  include_directories: [public_headers, private_headers],
  link_whole: [checks_lib, tier_libs],
  dependencies: openmp,
  kwargs: library_settings,
)

yawbox_dep = declare_dependency(
  link_with: yawbox_lib,
  include_directories: public_headers,
  dependencies: eigen,
)
meson.override_dependency('yawbox', yawbox_dep)
