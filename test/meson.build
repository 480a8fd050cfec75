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
    override_options: joined,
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

# The headers cannot tell, since a machine may have both versions.
if get_option('headers') == '' and catch2.version().version_compare('>=3')
  catch2 = declare_dependency(dependencies: catch2, compile_args: '-DYAWBOX_CATCH2_3')
endif

# The code under test is in the libraries, and optimising the tests takes longer than it saves,
# unless they run under an emulator.
test_options = joined + [meson.is_cross_build() ? 'optimization=1' : 'optimization=0']

test_support = declare_dependency(
  link_with: static_library(
    'test_support',
    files(
      'support/main.cpp',  # first, as it sets Catch2 up
      'support/allocations.cpp',
      'support/exercises.cpp',
      'support/files.cpp',
      'support/golden.cpp',
    ),
    include_directories: test_headers,
    cpp_args: source_dir_flag,
    dependencies: [yawbox_dep, catch2],
    override_options: joined + ['optimization=0'],
  ),
  dependencies: [yawbox_dep, workloads_dep, catch2, dependency('threads')],
  compile_args: source_dir_flag,
)

eigen_folder = get_option('headers')
if eigen_folder == ''
  eigen_folder = eigen.get_variable(pkgconfig: 'prefix') / 'include/eigen3'
endif

# Each folder mirrors one of lib/, and is one program. Its NAME_test.cpp becomes the test NAME.
topic_programs = {}
foreach folder : ['api', 'core', 'kernels', 'boxes', 'detection', 'fitting', 'scan', 'tracking', 'scene', 'evaluation']
  topic_tests = []
  topic_helpers = []
  subdir(folder)
  program = executable(
    folder + '_test',
    topic_tests + topic_helpers,
    include_directories: private_headers,
    dependencies: [test_support, folder == 'core' ? openmp : []],
    override_options: test_options,
  )
  topic_programs += {folder: program}
  foreach source : topic_tests
    cases = ['--filenames-as-tags', '[#@0@]~[real]'.format(fs.stem(source))]
    test(fs.stem(source).split('_test')[0], program, args: cases, suite: 'core', timeout: 300)
  endforeach
endforeach
test('empty_filter', topic_programs['core'], args: 'no such case', should_fail: true, suite: 'core')
test('real_peer_heads', topic_programs['detection'], args: '[real]', suite: 'real', timeout: 300)
test('real_headings', topic_programs['fitting'], args: '[real]', suite: 'real', timeout: 300)
test('real_obstacles', topic_programs['scan'], args: '[real]', suite: 'real', timeout: 300)

check_example = find_program('example.sh')
foreach name : ['augment_scene', 'cluster_to_box', 'first_steps', 'scoring', 'tensors_to_boxes', 'track_objects']
  example = executable(
    name,
    '../docs/examples' / name + '.cpp',
    dependencies: yawbox_dep,
    override_options: test_options,
  )
  test(name, check_example, args: [example, files('../docs/examples' / name + '.txt')], suite: 'examples')
endforeach

subdir('gpu')
if has_io
  subdir('fuzz')
  subdir('io')
  subdir('cli')
  subdir('manual')
endif
