topic_tests += files('box_filter_test.cpp', 'tracker_test.cpp')

example = executable(
  'track_objects',
  '../../docs/examples/track_objects.cpp',
  dependencies: yawbox_dep,
  override_options: test_options,
)
test(
  'track_objects',
  find_program('../example.sh'),
  args: [example, files('../../docs/examples/track_objects.txt')],
  suite: 'examples',
)
