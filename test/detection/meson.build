topic_tests += files('anchors_test.cpp', 'angles_test.cpp', 'codecs_test.cpp', 'heads_test.cpp', 'peer_heads_test.cpp')
topic_helpers += files('margin_nms.cpp', 'peer_cases.cpp')

if has_io
  heads_real_data = executable(
    'heads_real_data_test',
    'heads_real_data_test.cpp',
    dependencies: [test_support, yawbox_io_dep],
    override_options: test_options,
  )
  test('heads_real_data', heads_real_data, suite: 'real', timeout: 300)
endif
