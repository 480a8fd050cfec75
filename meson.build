project(
  'yawbox',
  'cpp',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>=0.61',
  default_options: ['cpp_std=c++17', 'buildtype=release', 'warning_level=3'],
)

cpp = meson.get_compiler('cpp')

# Equal bits everywhere: a multiply and an add are fused only where the source says so.
add_project_arguments('-ffp-contract=off', '-Wshadow', language: 'cpp')

eigen = dependency('eigen3', version: '>=3.4', include_type: 'system')
openmp = dependency('openmp', required: get_option('openmp'))
public_headers = include_directories('include')

install_subdir('include/yawbox', install_dir: get_option('includedir'))

subdir('lib')
subdir('lib/io')
subdir('tools')
subdir('test')
subdir('bench')
