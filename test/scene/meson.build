scene_test = executable(
  'scene_test',
  files('objects_test.cpp', 'scene_test.cpp'),
  dependencies: test_support,
  override_options: ['optimization=0'],
)
test('scene', scene_test, suite: 'core', timeout: 300)
