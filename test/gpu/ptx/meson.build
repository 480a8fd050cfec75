# The interpreter is only ever run where it was built, and needs the processor's fused multiply-add
# to be quick.
ptx_runtime = shared_library(
  'ptx-runtime',
  files(
    'collectives.cpp',
    'device.cpp',
    'floats.cpp',
    'integers.cpp',
    'machine.cpp',
    'memory.cpp',
    'parser.cpp',
    'races.cpp',
    'runtime.cpp',
    'transfers.cpp',
  ),
  cpp_args: cpp.get_supported_arguments(
    '-march=native',
    '-fno-math-errno',
    '-fno-trapping-math',
    '-fno-semantic-interposition',
  ),
  include_directories: public_headers,
  dependencies: cuda_runtime.partial_dependency(compile_args: true),
  override_options: joined + ['optimization=3'],
)
ptx_runtime_dep = declare_dependency(
  link_with: ptx_runtime,
  dependencies: cuda_runtime.partial_dependency(compile_args: true),
)
