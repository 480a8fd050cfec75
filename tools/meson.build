cli11 = dependency('CLI11', required: get_option('program'), include_type: 'system')
if not cli11.found()
  subdir_done()
endif

# In the order of --help. commands/NAME.cpp defines `void add_NAME(Command& program)`.
commands = [
  'iou',
  'nms',
  'count',
  'fit',
  'view',
  'cut',
  'paste',
  'eval',
  'demo',
  'info',
]

command_sources = []
command_list = ''
foreach name : commands
  command_sources += files('commands' / name + '.cpp')
  command_list += ' X(@0@)'.format(name)
endforeach
configure_file(output: 'command_list.hpp', configuration: {'YAWBOX_COMMANDS(X)': command_list})

# CLI11 compiles three times faster unoptimised, and runs once.
command_parser = static_library(
  'command_parser',
  'common/command.cpp',
  dependencies: [yawbox_io_dep, cli11],
  override_options: ['optimization=0'],
)

yawbox_program = executable(
  'yawbox',
  command_sources,
  has_cuda ? 'common/gpu.cpp' : 'common/no_gpu.cpp',
  files(
    'common/birds_eye.cpp',
    'common/box_layer.cpp',
    'common/clusters.cpp',
    'common/compute.cpp',
    'common/inputs.cpp',
    'common/object_table.cpp',
    'common/point_layer.cpp',
    'common/progress.cpp',
    'common/street.cpp',
    'common/svg.cpp',
    'eval/boxes.cpp',
    'eval/dataset.cpp',
    'eval/error_list.cpp',
    'eval/kitti.cpp',
    'eval/precision_plot.cpp',
    'eval/report.cpp',
    'eval/scores.cpp',
    'main.cpp',
  ),
  link_with: command_parser,
  dependencies: [yawbox_io_dep, has_cuda ? yawbox_cuda_dep : []],
  install: true,
  install_rpath: '$ORIGIN/..' / get_option('libdir'),
)
