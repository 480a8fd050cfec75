private_headers = include_directories('.')

yawbox_lib = library(
  'yawbox',
  files(
    'arguments.cpp',
  ),
  cpp_args: '-DYAWBOX_VERSION="@0@"'.format(meson.project_version()),
  include_directories: [public_headers, private_headers],
  dependencies: openmp,
  gnu_symbol_visibility: 'inlineshidden',
  version: meson.project_version(),
  install: true,
)

yawbox_dep = declare_dependency(
  link_with: yawbox_lib,
  include_directories: public_headers,
  dependencies: eigen,
)
meson.override_dependency('yawbox', yawbox_dep)

import('pkgconfig').generate(
  yawbox_lib,
  description: 'Upright 3D box geometry for robots',
  requires: 'eigen3',
)
