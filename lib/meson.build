private_headers = include_directories('.')

subdir('kernels')

# The checks of arguments, which the CUDA back end shares.
checks_lib = static_library(
  'checks',
  files('arguments.cpp', 'jobs/heads.cpp'),
  include_directories: [public_headers, private_headers],
  gnu_symbol_visibility: 'inlineshidden',
  pic: true,
)

yawbox_lib = library(
  'yawbox',
  files(
    'anchors.cpp',
    'angles.cpp',
    'assign.cpp',
    'codecs.cpp',
    'corners.cpp',
    'evaluation/average_precision.cpp',
    'evaluation/matches.cpp',
    'fill.cpp',
    'fitting/box_filter.cpp',
    'fitting/boxes.cpp',
    'fitting/clusters.cpp',
    'fitting/completion.cpp',
    'fitting/distance.cpp',
    'fitting/estimates.cpp',
    'fitting/fit.cpp',
    'fitting/hull.cpp',
    'fitting/l_shape.cpp',
    'fitting/lidar.cpp',
    'fitting/min_area.cpp',
    'fitting/observation.cpp',
    'fitting/search.cpp',
    'heads.cpp',
    'kernels/dispatch.cpp',
    'nms.cpp',
    'overlap.cpp',
    'parallel.cpp',
    'points.cpp',
    'projection.cpp',
    'radix_sort.cpp',
    'scene/column.cpp',
    'scene/instances.cpp',
    'scene/members.cpp',
    'scene/objects.cpp',
    'scene/parts.cpp',
    'scene/paste.cpp',
    'scene/relabel.cpp',
    'scene/scene.cpp',
    'scratch.cpp',
    'spatial_sort.cpp',
    'workspace.cpp',
  ),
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
