gpu_kernel_sources = files(
  'assign.cu',
  'heads.cu',
  'nms.cu',
  'overlap.cu',
  'points.cu',
  'rivals.cu',
  'rowwise.cu',
  'shortlist.cu',
)
gpu_host_sources = files('layouts.cpp', 'runtime.cpp')
gpu_headers = [public_headers, include_directories('.'), private_headers]

cuda_option = get_option('cuda').require(
  not meson.is_cross_build(),
  error_message: 'build the CUDA back end on the machine that runs it',
)
nvcc = find_program('nvcc', required: cuda_option)
has_cuda = false
if not nvcc.found()
  subdir_done()
endif

# nvcc refuses compilers newer than itself, and before 11.6 it garbles GCC 11's <functional>. The
# kernels need only GCC 9, so they may take another compiler than the rest.
foreach compiler : [cpp.cmd_array()[-1], 'g++', 'g++-11', 'g++-10']
  nvcc_language = ['-ccbin=' + compiler, '-std=c++17', '--extended-lambda']
  empty_source = ['-x', 'cu', '-c', '/dev/null', '-o', meson.current_build_dir() / 'empty.o']
  has_cuda = run_command(nvcc, nvcc_language, empty_source, check: false).returncode() == 0
  if has_cuda
    break
  endif
endforeach
if not has_cuda
  problem = 'nvcc works with none of the C++ compilers here; install one that it supports'
  assert(not cuda_option.enabled(), problem)
  warning(problem + '. Building without CUDA.')
  subdir_done()
endif

toolkit = fs.parent(fs.parent(run_command('realpath', nvcc.full_path(), check: true).stdout().strip()))
cuda_runtime = declare_dependency(
  compile_args: toolkit == '/usr' ? [] : '-isystem' + toolkit / 'include',
  dependencies: [
    cpp.find_library('cudart_static', dirs: [toolkit / 'lib64', toolkit / 'lib']),
    cpp.find_library('dl'),
    cpp.find_library('rt'),
    dependency('threads'),
  ],
)

# Machine code for each listed architecture that this nvcc knows, and PTX of the last for newer cards.
known = run_command(nvcc, '--list-gpu-arch', check: true).stdout().split()
nvcc_flags = []
foreach architecture : get_option('gpu_architectures')
  if known.contains('compute_' + architecture)
    nvcc_flags += '-gencode=arch=compute_@0@,code=sm_@0@'.format(architecture)
    newest = architecture
  endif
endforeach
assert(nvcc_flags.length() > 0, 'nvcc knows none of gpu_architectures')

# --fmad=false keeps the CPU's bits. Diagnostic 177 is for the tiers' helpers that no kernel calls.
# The PTX is left uncompressed for the tests to read.
nvcc_flags += [
  '-gencode=arch=compute_@0@,code=compute_@0@'.format(newest),
  nvcc_language,
  '-O3',
  '-Xfatbin=-compress=false',
  '--diag-suppress=177',
  '-DYAWBOX_SCALAR',
  '-Xcompiler=-fPIC,-fvisibility=hidden',
  '-I' + meson.project_source_root() / 'include',
  '-I' + meson.project_source_root() / 'gpu',
  '-I' + meson.project_source_root() / 'lib',
  '-I' + meson.project_source_root() / 'test',
]
if get_option('werror')
  nvcc_flags += ['--Werror=all-warnings', '-Xptxas=--warn-on-spills']
endif

# Meson's own CUDA support would not rebuild a kernel when a header changes. A source can be given
# more flags through `extra_args`.
nvcc_files = ['-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@']
nvcc_objects = generator(
  nvcc,
  arguments: nvcc_flags + ['@EXTRA_ARGS@'] + nvcc_files,
  output: '@BASENAME@.cu.o',
  depfile: '@BASENAME@.cu.d',
)
equal_bits = ['--fmad=false', '-Xcompiler=-ffp-contract=off']

# The tests link these same objects to an interpreter of their PTX.
gpu_kernels = []
foreach source : gpu_kernel_sources
  gpu_kernels += custom_target(
    input: source,
    output: '@BASENAME@.cu.o',
    depfile: '@BASENAME@.cu.d',
    command: [nvcc, nvcc_flags, equal_bits, nvcc_files],
  )
endforeach

yawbox_cuda_lib = library(
  'yawbox-cuda',
  gpu_kernels,
  gpu_host_sources,
  include_directories: gpu_headers,
  link_whole: checks_lib,
  link_with: yawbox_lib,
  dependencies: cuda_runtime,
  kwargs: library_settings,
)

yawbox_cuda_dep = declare_dependency(link_with: yawbox_cuda_lib, dependencies: yawbox_dep)
meson.override_dependency('yawbox-cuda', yawbox_cuda_dep)
