# The manual's commands and Python need the wheel, so test/python runs those.
manual = [find_program('python3'), files('manual.py')]
test('manual_links', manual[0], args: [manual[1], 'links'], suite: 'examples')

if not is_variable('yawbox_program') or meson.is_cross_build()
  subdir_done()
endif

# It is written anew in every build, and compiled only if that has changed it.
manual_source = custom_target(output: 'manual.cpp', command: [manual, 'source'], capture: true, build_always_stale: true)
manual_program = executable(
  'manual',
  manual_source,
  cpp_args: ['-Wno-unused-variable', '-Wno-unused-but-set-variable'],
  dependencies: yawbox_io_dep,
  override_options: test_options,
)
manual_environment = environment()
manual_environment.prepend('PATH', fs.parent(yawbox_program.full_path()))
test(
  'manual_cpp',
  manual[0],
  args: [manual[1], 'cpp', manual_program],
  env: manual_environment,
  depends: yawbox_program,
  suite: 'examples',
  timeout: 120,
)
