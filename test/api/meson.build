topic_tests += files('adapters_test.cpp', 'eigen_test.cpp', 'hostile_test.cpp', 'names_test.cpp', 'pinned_test.cpp')

test(
  'refused_code',
  find_program('refused_code.sh'),
  args: [cpp.cmd_array()[-1], '-I' + meson.project_source_root() / 'include', '-I' + eigen_folder],
  suite: 'examples',
  timeout: 120,
)
