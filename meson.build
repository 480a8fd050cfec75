project(
  'yawbox',
  'cpp',
  version: '0.3.0',
  license: 'Apache-2.0',
  meson_version: '>=0.61',
  default_options: ['cpp_std=c++17', 'buildtype=release', 'warning_level=3'],
)

fs = import('fs')
cpp = meson.get_compiler('cpp')

# Equal bits everywhere: a multiply and an add are fused only where the source says so.
add_project_arguments('-ffp-contract=off', '-Wshadow', language: 'cpp')

eigen_headers = get_option('headers')
if get_option('python')
  python = import('python').find_installation()
  # pip brings Eigen, so that the system needs none.
  find_eigen = 'import importlib.metadata as m; print(m.distribution("cmeel-eigen").locate_file(""))'
  found_eigen = run_command(python, '-c', find_eigen, check: false)
  if eigen_headers == '' and found_eigen.returncode() == 0
    eigen_headers = found_eigen.stdout().strip() / 'cmeel.prefix/include/eigen3'
  endif
endif
if eigen_headers == ''
  eigen = dependency('eigen3', version: '>=3.4', include_type: 'system')
else
  eigen = declare_dependency(compile_args: '-isystem' + eigen_headers)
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

# Reading the standard library, Eigen and Catch2 takes longer than most sources do, so those of one
# target share a unit. Their private names must therefore differ.
joined = get_option('joined') ? ['unity=on', 'unity_size=100'] : ['unity=off']
if cpp.get_id() == 'gcc'
  add_project_arguments('-Wno-subobject-linkage', language: 'cpp')  # it takes those sources for headers
endif

has_io = get_option('io').allowed()
install_subdir('include/yawbox', exclude_directories: has_io ? [] : ['io'], install_dir: get_option('includedir'))

subdir('lib')
if has_io
  subdir('lib/io')
endif
subdir('gpu')
subdir('packaging')
if not meson.is_subproject()
  subdir('tools')
  if get_option('python')
    assert(has_io, 'the Python module needs the option io')
    subdir('lib/python')
  else
    subdir('test')
    subdir('bench')
  endif
endif
