private_headers = include_directories('.')

subdir('kernels')

# The shared and the static library are made of the same parts, so ccache serves one from the other.
part_settings = {
  'include_directories': [public_headers, private_headers],
  'gnu_symbol_visibility': 'inlineshidden',
  'pic': true,
}

# The checks of arguments, which the CUDA back end shares.
checks_lib = static_library('checks', files('core/arguments.cpp', 'jobs/heads.cpp'), kwargs: part_settings)

topic_flags = ['-DYAWBOX_VERSION="@0@"'.format(meson.project_version())]
if get_option('b_sanitize').contains('thread')
  topic_flags += '-DYAWBOX_ALWAYS_THREADS'
endif

topic_libs = []
foreach folder : ['evaluation', 'scene', 'fitting', 'boxes', 'detection', 'tracking', 'scan', 'core']
  library_sources = []
  subdir(folder)
  topic_libs += static_library(
    folder,
    library_sources,
    cpp_args: topic_flags,
    dependencies: openmp,
    override_options: joined,
    kwargs: part_settings,
  )
endforeach

yawbox_lib = library(
  'yawbox',
  'reserve.cpp',
  include_directories: [public_headers, private_headers],
  link_whole: [checks_lib, tier_libs, topic_libs],
  dependencies: openmp,
  kwargs: library_settings,
)

yawbox_dep = declare_dependency(
  link_with: yawbox_lib,
  include_directories: public_headers,
  dependencies: eigen,
)
meson.override_dependency('yawbox', yawbox_dep)
