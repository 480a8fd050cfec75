catch2 = dependency('catch2', required: get_option('tests'), include_type: 'system')
if not catch2.found()
  subdir_done()
endif

# Tests build in half the time at -O1, and the code under test is in the libraries.
test_options = ['optimization=1']

test_support = declare_dependency(
  link_with: static_library(
    'test_support',
    files(
      'support/main.cpp',
    ),
    dependencies: [yawbox_dep, catch2],
    override_options: ['optimization=0'],
  ),
  include_directories: include_directories('.'),
  dependencies: [yawbox_dep, catch2],
  compile_args: '-DYAWBOX_SOURCE_DIR="@0@"'.format(meson.project_source_root()),
)
