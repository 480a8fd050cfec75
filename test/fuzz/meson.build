# Every build compiles the targets, and the io test runs them over their seeds.
fuzz_targets = static_library(
  'fuzz_targets',
  files('fuzzer.cpp', 'targets.cpp'),
  include_directories: [test_headers, private_headers],
  dependencies: yawbox_io_dep,
  override_options: joined + ['optimization=0'],
)

if get_option('fuzz')
  executable('fuzzer', link_whole: fuzz_targets, link_args: '-fsanitize=fuzzer', dependencies: yawbox_io_dep)
endif
