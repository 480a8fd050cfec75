# The same tests run on a GPU, where they are skipped without one, and on an interpreter of the
# kernels' PTX, which needs only nvcc.

if cuda_option.allowed()
  test('cuda_setup', find_program('setup.sh'), args: cpp.cmd_array()[-1], suite: 'interpreted', timeout: 300)
endif

if not has_cuda
  test('interpreted_gpu', find_program('sh'), args: ['-c', 'echo "skipped: no nvcc"; exit 77'], suite: 'interpreted')
  subdir_done()
endif

subdir('ptx')
interpreted_cuda = shared_library(
  'interpreted-cuda',
  [gpu_kernels, gpu_host_sources, 'pieces.cpp'],
  include_directories: gpu_headers,
  link_whole: checks_lib,
  link_with: yawbox_lib,
  dependencies: ptx_runtime_dep,
  gnu_symbol_visibility: 'inlineshidden',
)
on_interpreter = declare_dependency(link_with: interpreted_cuda, dependencies: [yawbox_dep, ptx_runtime_dep])
on_gpu = declare_dependency(dependencies: [yawbox_cuda_dep, cuda_runtime])
cuda_headers = cuda_runtime.partial_dependency(compile_args: true)

gpu_tests = static_library(
  'gpu_tests',
  files('backends.cpp', 'functions_test.cpp', 'nms_test.cpp'),
  dependencies: [test_support, cuda_headers],
  override_options: joined + ['optimization=0'],
)
gpu_test = executable('gpu_test', link_whole: gpu_tests, dependencies: [test_support, on_gpu])
test('gpu', gpu_test, suite: 'gpu', timeout: 600)

interpreted_test = executable(
  'interpreted_gpu_test',
  files('interpreter_test.cpp', 'work_test.cpp'),
  nvcc_objects.process('planted.cu'),
  include_directories: gpu_headers,
  link_whole: gpu_tests,
  dependencies: [test_support, on_interpreter],
  override_options: joined + ['optimization=0'],
)
foreach name, cases : {'interpreted_gpu': '~[large]', 'interpreted_gpu_large': '[large]'}
  test(name, interpreted_test, args: cases, env: ['YAWBOX_SMALL_CASES=1'], suite: 'interpreted', timeout: 600)
endforeach

examples = {
  'cuda_graph': files('../../docs/examples/cuda_graph.cpp'),
  'own_kernel': nvcc_objects.process('../../docs/examples/own_kernel.cu', extra_args: equal_bits),
}
foreach name, source : examples
  output = files('../../docs/examples' / name + '.txt')
  compiled = static_library(name, source, dependencies: [yawbox_dep, cuda_headers], link_language: 'cpp')
  example = executable(name, link_whole: compiled, dependencies: on_gpu, link_language: 'cpp')
  test(name, check_example, args: [example, output], suite: 'gpu')
  example = executable('interpreted_' + name, link_whole: compiled, dependencies: on_interpreter, link_language: 'cpp')
  test('interpreted_' + name, check_example, args: [example, output], suite: 'interpreted', timeout: 120)
endforeach

if is_variable('yawbox_program')
  compare_devices = find_program('program.sh')
  test('gpu_program', compare_devices, args: yawbox_program, suite: 'gpu')
  if get_option('default_library') == 'shared' and get_option('b_sanitize') == 'none'
    test('interpreted_program', compare_devices, args: [yawbox_program, interpreted_cuda], suite: 'interpreted', timeout: 120)
  endif
endif
