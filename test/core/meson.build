topic_tests += files('concurrency_test.cpp', 'groups_test.cpp', 'parallel_test.cpp', 'workspace_test.cpp')

# The shared library hides these symbols, so the test takes its own copy of them.
if get_option('default_library') != 'static'
  topic_helpers += files(
    '../../lib/core/groups.cpp',
    '../../lib/core/parallel.cpp',
    '../../lib/core/radix_sort.cpp',
    '../../lib/core/scratch.cpp',
  )
endif
