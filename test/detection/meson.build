topic_tests += files('anchors_test.cpp', 'angles_test.cpp', 'codecs_test.cpp', 'heads_test.cpp')

heads_real_data = executable(
  'heads_real_data_test',
  'heads_real_data_test.cpp',
  dependencies: [test_support, yawbox_io_dep],
  override_options: ['optimization=0'],
)
test('heads_real_data', heads_real_data, suite: 'real', timeout: 300)

peer_heads = executable(
  'peer_heads_test',
  files('margin_nms.cpp', 'peer_cases.cpp', 'peer_heads_test.cpp'),
  dependencies: test_support,
  override_options: ['optimization=0'],
)
test('peer_heads', peer_heads, args: '[data]', suite: 'real', timeout: 300)
test('head_presets', peer_heads, args: '~[data]', suite: 'core', timeout: 300)
