io_test = executable(
  'io_test',
  files('file_test.cpp', 'frames_test.cpp', 'json_files_test.cpp', 'kitti_evaluation_test.cpp', 'kitti_test.cpp', 'pcd_test.cpp', 'point_files_test.cpp', 'scene_files_test.cpp', 'table_test.cpp'),
  '../fuzz/seeds_test.cpp',
  link_with: fuzz_targets,
  cpp_args: [lzf_flags, json_flags],
  include_directories: private_headers,
  dependencies: [test_support, yawbox_io_dep],
  override_options: joined + ['optimization=0'],
)
test('io', io_test, args: '~[nameless]', suite: 'io', timeout: 300)
test('nameless_files', io_test, args: '[nameless]', suite: 'io')
