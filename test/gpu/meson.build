# The same tests run on a GPU, where they are skipped without one, and on an emulation of it.

gpu_tests = files('backends.cpp', 'functions_test.cpp', 'nms_test.cpp')

emulated_kernels = []
foreach source : gpu_kernel_sources
  emulated_kernels += configure_file(
    input: 'emulator/kernels.cpp.in',
    output: 'emulated_@0@.cpp'.format(fs.stem(source)),
    configuration: {'KERNEL_SOURCE': fs.name(source)},
  )
endforeach
emulator_headers = include_directories('emulator')
emulated_cuda = shared_library(
  'emulated-cuda',
  [emulated_kernels, gpu_host_sources, 'emulator/runtime.cpp'],
  # Shared memory starts as rubbish, and GCC cannot see that some thread always sets it.
  cpp_args: [
    '-DYAWBOX_SCALAR',
    cpp.get_supported_arguments('-ftrivial-auto-var-init=pattern', '-Wno-maybe-uninitialized'),
  ],
  include_directories: [emulator_headers, gpu_headers],
  link_whole: checks_lib,
  gnu_symbol_visibility: 'inlineshidden',
  override_options: ['optimization=1'],
)
emulated_dep = declare_dependency(link_with: emulated_cuda, include_directories: emulator_headers)

emulated_test = executable(
  'emulated_gpu_test',
  gpu_tests,
  dependencies: [test_support, emulated_dep],
  override_options: ['optimization=0'],
)
test('emulated_gpu', emulated_test, env: ['YAWBOX_SMALL_CASES=1'], suite: 'emulated', timeout: 600)

graph_example = files('../../docs/examples/cuda_graph.cpp', '../../docs/examples/cuda_graph.txt')
emulated_graph = executable('emulated_cuda_graph', graph_example[0], dependencies: [yawbox_dep, emulated_dep])
test('emulated_cuda_graph', check_example, args: [emulated_graph, graph_example[1]], suite: 'emulated')

if not has_cuda
  subdir_done()
endif

with_cuda = [yawbox_cuda_dep, cuda_runtime]
gpu_test = executable('gpu_test', gpu_tests, dependencies: [test_support, with_cuda], override_options: ['optimization=0'])
test('gpu', gpu_test, suite: 'gpu', timeout: 600)

cuda_graph = executable('cuda_graph', graph_example[0], dependencies: with_cuda)
test('cuda_graph', check_example, args: [cuda_graph, graph_example[1]], suite: 'gpu')

own_kernel = executable(
  'own_kernel',
  nvcc_objects.process('../../docs/examples/own_kernel.cu', extra_args: equal_bits),
  dependencies: with_cuda,
  link_language: 'cpp',
)
test('own_kernel', check_example, args: [own_kernel, files('../../docs/examples/own_kernel.txt')], suite: 'gpu')

if is_variable('yawbox_program')
  compare_devices = find_program('program.sh')
  test('gpu_program', compare_devices, args: yawbox_program, suite: 'gpu')
  if get_option('default_library') == 'shared' and get_option('b_sanitize') == 'none'
    test('emulated_program', compare_devices, args: [yawbox_program, emulated_cuda], suite: 'emulated')
  endif
endif
