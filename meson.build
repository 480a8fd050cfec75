project(
  'yawbox',
  'cpp',
  version: '0.2.0',
  license: 'Apache-2.0',
  meson_version: '>=0.61',
  default_options: ['cpp_std=c++17', 'buildtype=release', 'warning_level=3'],
)

fs = import('fs')
cpp = meson.get_compiler('cpp')

# Equal bits everywhere: a multiply and an add are fused only where the source says so.
add_project_arguments('-ffp-contract=off', '-Wshadow', language: 'cpp')

if get_option('headers') == ''
  eigen = dependency('eigen3', version: '>=3.4', include_type: 'system')
else
  eigen = declare_dependency(compile_args: '-isystem' + get_option('headers'))
endif
openmp = dependency('openmp', required: get_option('openmp'))
public_headers = include_directories('include')

# Before 1.0, each minor version may change the interface.
version_parts = meson.project_version().split('.')
abi_version = '@0@.@1@'.format(version_parts[0], version_parts[1])

exports = meson.current_source_dir() / 'packaging/exports.map'
library_settings = {
  'version': meson.project_version(),
  'soversion': abi_version,
  'gnu_symbol_visibility': 'inlineshidden',
  'link_args': '-Wl,--version-script=' + exports,
  'link_depends': exports,
  'install': true,
  'install_rpath': '$ORIGIN',
}

install_subdir('include/yawbox', install_dir: get_option('includedir'))

subdir('lib')
subdir('lib/io')
subdir('gpu')
subdir('packaging')
if not meson.is_subproject()
  subdir('tools')
  subdir('test')
  subdir('bench')
endif
