# The tests start the program through the shell, which a cross build's emulator does not follow.
if not is_variable('yawbox_program') or meson.is_cross_build()
  subdir_done()
endif

program_test = executable(
  'program_test',
  files(
    'benchmarks_test.cpp',
    'cut_paste_test.cpp',
    'detect_test.cpp',
    'eval_test.cpp',
    'fit_test.cpp',
    'guards_test.cpp',
    'inputs_test.cpp',
    'limits_test.cpp',
    'offline_test.cpp',
    'program_test.cpp',
    'real_data_test.cpp',
    'terminal.cpp',
    'track_test.cpp',
  ),
  cpp_args: [
    json_flags,
    '-DYAWBOX_PROGRAM="@0@"'.format(yawbox_program.full_path()),
    '-DYAWBOX_SANITIZED=@0@'.format((get_option('b_sanitize') != 'none').to_int()),
  ],
  dependencies: [test_support, yawbox_io_dep],
  override_options: joined + ['optimization=0'],
)
test('program', program_test, args: '~[real]', depends: yawbox_program, suite: 'tools', timeout: 300)
test('real_kitti', program_test, args: '[real]', depends: yawbox_program, suite: 'real', timeout: 300)
