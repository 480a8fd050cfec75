source_dir_flag = '-DYAWBOX_SOURCE_DIR="@0@"'.format(meson.project_source_root())

# The seeded inputs serve the benchmarks too.
test_headers = include_directories('.')
workloads_dep = declare_dependency(
  link_with: static_library(
    'workloads',
    files(
      'support/clusters.cpp',
      'support/networks.cpp',
      'support/reference.cpp',
      'support/scenes.cpp',
      'support/traffic.cpp',
      'support/workloads.cpp',
    ),
    link_with: yawbox_lib,
    include_directories: [public_headers, private_headers, test_headers],
    cpp_args: source_dir_flag,
    build_by_default: false,
  ),
  include_directories: test_headers,
)

if get_option('headers') == ''
  catch2 = dependency('catch2', required: get_option('tests'), include_type: 'system')
else
  catch2 = eigen  # the same folder
endif
if not catch2.found() or get_option('tests').disabled()
  subdir_done()
endif

# Tests build in half the time at -O1, and the code under test is in the libraries.
test_options = get_option('optimization') == '0' ? [] : ['optimization=1']

test_support = declare_dependency(
  link_with: static_library(
    'test_support',
    files(
      'support/allocations.cpp',
      'support/exercises.cpp',
      'support/files.cpp',
      'support/golden.cpp',
      'support/main.cpp',
    ),
    include_directories: test_headers,
    cpp_args: source_dir_flag,
    dependencies: [yawbox_dep, catch2],
    override_options: ['optimization=0'],
  ),
  dependencies: [yawbox_dep, workloads_dep, catch2, dependency('threads')],
  compile_args: source_dir_flag,
)

eigen_folder = get_option('headers')
if eigen_folder == ''
  eigen_folder = eigen.get_variable(pkgconfig: 'prefix') / 'include/eigen3'
endif

# Each folder mirrors one of lib/, and lists its programs: NAME_test.cpp becomes the test NAME.
topic_tests = []
foreach folder : ['api', 'core', 'kernels', 'boxes', 'detection', 'fitting', 'scan', 'tracking', 'scene', 'evaluation']
  subdir(folder)
endforeach
foreach source : topic_tests
  program = executable(
    fs.stem(source),
    source,
    include_directories: private_headers,
    dependencies: test_support,
    override_options: test_options,
  )
  test(fs.stem(source).split('_test')[0], program, suite: 'core', timeout: 300)
endforeach

check_example = find_program('example.sh')
foreach name : ['augment_scene', 'cluster_to_box', 'first_steps', 'scoring', 'tensors_to_boxes']
  example = executable(
    name,
    '../docs/examples' / name + '.cpp',
    dependencies: yawbox_dep,
    override_options: test_options,
  )
  test(name, check_example, args: [example, files('../docs/examples' / name + '.txt')], suite: 'examples')
endforeach

test(
  'manual',
  find_program('python3'),
  args: [files('manual.py'), cpp.cmd_array()[-1]],
  suite: 'examples',
  timeout: 120,
)

subdir('gpu')
subdir('fuzz')
subdir('io')
subdir('cli')
