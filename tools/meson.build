program_option = get_option('program').require(has_io, error_message: 'it needs the option io')
cli11 = dependency('CLI11', required: program_option, include_type: 'system')
if not cli11.found()
  subdir_done()
endif

# The program uses no Eigen, whose folder would keep ccache from serving the wheel's build.
program_headers = [public_headers, include_directories('.')]

# CLI11 compiles three times faster unoptimised, and runs once.
command_parser = static_library(
  'command_parser',
  'cli/command.cpp',
  include_directories: program_headers,
  dependencies: cli11,
  override_options: ['optimization=0'],
)

program_sources = files('cli/inputs.cpp', 'cli/main.cpp', 'cli/progress.cpp', 'cli/scans.cpp')
foreach folder : ['commands', 'drawing', 'eval']
  subdir('cli' / folder)
endforeach

# The commands' time is spent in the libraries, and they compile twice as fast at -O1.
commands = static_library(
  'commands',
  program_sources,
  include_directories: program_headers,
  override_options: joined + (get_option('optimization') == '0' ? [] : ['optimization=1']),
)

# Only this last step depends on CUDA, so ccache serves the rest to builds with and without it.
# compute.cpp looks at every number of the input, so it is fully optimised.
yawbox_program = executable(
  'yawbox',
  'cli/compute.cpp',
  has_cuda ? 'cli/gpu.cpp' : 'cli/no_gpu.cpp',
  link_whole: commands,
  link_with: [command_parser, drawing],
  dependencies: [yawbox_io_dep, has_cuda ? yawbox_cuda_dep : []],
  install: true,
  install_rpath: '$ORIGIN/..' / get_option('libdir'),
)
