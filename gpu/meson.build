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

# Diagnostic 177 is for the tiers' helpers that no kernel calls. The PTX is left uncompressed for the
# tests to read.
nvcc_flags = [
  '-std=c++17',
  '--extended-lambda',
  '-O3',
  '-Xfatbin=-compress=false',
  '--diag-suppress=177',
  '-DYAWBOX_SCALAR',
  '-Xcompiler=-fPIC,-fvisibility=hidden',
  '-I' + meson.project_source_root() / 'include',
  '-I' + meson.project_source_root() / 'lib',
]
# The user's macros can change the standard library's ABI, which both compilers must share.
previous = ''
foreach argument : get_option('cpp_args')
  if argument.startswith('-D') or previous == '-D'
    nvcc_flags += argument
  endif
  previous = argument
endforeach

# Under `auto`, a `problem` leaves the back end out. Through env, even an nvcc that cannot be started
# only fails. Meson would stop at translated messages that are not UTF-8.
attempt = ['env', 'LC_ALL=C']
try_nvcc = [attempt, nvcc.full_path()]
problem = 'cannot run, or knows none of gpu_architectures'

# Machine code for each listed architecture that this nvcc knows, and PTX of the last for newer cards.
known = run_command(try_nvcc, '--list-gpu-arch', check: false).stdout().split()
machine_code = []
foreach architecture : get_option('gpu_architectures')
  if known.contains('compute_' + architecture)
    machine_code += '-gencode=arch=compute_@0@,code=sm_@0@'.format(architecture)
    ptx_code = '-gencode=arch=compute_@0@,code=compute_@0@'.format(architecture)
  endif
endforeach

# nvcc refuses compilers newer than itself, and before 11.6 it garbles GCC 11's <functional>. The
# kernels need only GCC 9, so they may take another compiler than the rest.
probe_object = meson.current_build_dir() / 'probe.o'
probe_files = ['-c', files('probe.cu'), '-o', probe_object]
run_command('rm', '-f', probe_object, check: true)
foreach compiler : machine_code.length() > 0 ? [cpp.cmd_array()[-1], 'g++', 'g++-11', 'g++-10'] : []
  probe = run_command(try_nvcc, '-v', '-ccbin=' + compiler, nvcc_flags, machine_code[0], probe_files, check: false)
  has_cuda = probe.returncode() == 0
  if has_cuda
    nvcc_flags += ['-ccbin=' + compiler, machine_code, ptx_code]
    break
  endif
  problem = 'compiles a kernel with none of the C++ compilers here; meson-log.txt has its messages'
endforeach

if has_cuda
  # nvcc has printed where its own headers and libraries are, unless they are the system's.
  cuda_includes = []
  cuda_folders = []
  cuda_folder_flags = []
  foreach line : probe.stderr().split('\n')
    # Spaces end a word, except between quotes.
    words = ''
    is_quoted = false
    foreach part : line.replace('#$ INCLUDES=', '').replace('#$ LIBRARIES=', '').split('"')
      words += is_quoted ? part : part.replace(' ', '\n')
      is_quoted = not is_quoted
    endforeach
    foreach word : words.split('\n')
      if line.startswith('#$ INCLUDES=') and word.startswith('-I')
        cuda_includes += '-isystem' + word.substring(2)
      elif line.startswith('#$ LIBRARIES=') and word.startswith('-L') and not word.endswith('stubs')
        # NVIDIA's wheels have a lib where their nvcc names a lib64.
        folder = word.substring(2)
        folder = fs.is_dir(folder) ? folder : fs.parent(folder) / 'lib'
        cuda_folders += folder
        cuda_folder_flags += '-L' + folder
      endif
    endforeach
  endforeach
  cudart = cpp.find_library('cudart_static', dirs: cuda_folders, required: false)
  has_cuda = cudart.found()
  problem = 'comes without libcudart_static.a'
endif
if has_cuda
  # Not cpp.links, whose cached answer would outlive a change of toolkit.
  has_cuda = run_command(
    [attempt, cpp.cmd_array(), get_option('cpp_args'), files('probe_main.cpp'), probe_object],
    [get_option('cpp_link_args'), cuda_folder_flags, '-lcudart_static', '-ldl', '-lrt', '-pthread'],
    ['-o', meson.current_build_dir() / 'probe'],
    check: false,
  ).returncode() == 0
  problem = 'makes a kernel that does not link; meson-log.txt has the messages'
endif
if not has_cuda
  assert(not cuda_option.enabled(), nvcc.full_path() + ' ' + problem)
  warning('@0@ @1@. Building without CUDA.'.format(nvcc.full_path(), problem))
  subdir_done()
endif

cuda_runtime = declare_dependency(
  compile_args: cuda_includes,
  dependencies: [cudart, cpp.find_library('dl'), cpp.find_library('rt'), dependency('threads')],
)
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
# --fmad=false keeps the CPU's bits.
equal_bits = ['--fmad=false', '-Xcompiler=-ffp-contract=off']

# ccache must go by the headers that nvcc lists: its preprocessor shows only the device's side.
launcher = cpp.cmd_array()[0]
nvcc_cache = launcher.endswith('ccache') ? ['env', 'CCACHE_DEPEND=1', launcher] : []

# The tests link this same object to an interpreter of its PTX. Architectures compile side by side.
gpu_kernels = custom_target(
  input: 'kernels.cu',
  output: 'kernels.cu.o',
  depfile: 'kernels.cu.d',
  command: [nvcc_cache, nvcc, nvcc_flags, equal_bits, '--threads=0', nvcc_files],
)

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
