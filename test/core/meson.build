topic_tests += files('concurrency_test.cpp', 'workspace_test.cpp')

# The library hides these symbols, so the test takes its own copy of them.
groups_test = executable(
  'groups_test',
  'groups_test.cpp',
  files('../../lib/core/groups.cpp', '../../lib/core/radix_sort.cpp', '../../lib/core/scratch.cpp'),
  include_directories: private_headers,
  dependencies: test_support,
  override_options: test_options,
)
test('groups', groups_test, suite: 'core')
