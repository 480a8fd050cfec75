cli11 = dependency('CLI11', required: get_option('program'), include_type: 'system')
if not cli11.found()
  subdir_done()
endif

# CLI11 compiles three times faster unoptimised, and runs once.
command_parser = static_library(
  'command_parser',
  'cli/command.cpp',
  dependencies: [yawbox_io_dep, cli11],
  override_options: ['optimization=0'],
)

yawbox_program = executable(
  'yawbox',
  has_cuda ? 'cli/gpu.cpp' : 'cli/no_gpu.cpp',
  files(
    'cli/commands/count.cpp',
    'cli/commands/cut.cpp',
    'cli/commands/demo.cpp',
    'cli/commands/eval.cpp',
    'cli/commands/fit.cpp',
    'cli/commands/info.cpp',
    'cli/commands/iou.cpp',
    'cli/commands/nms.cpp',
    'cli/commands/paste.cpp',
    'cli/commands/street.cpp',
    'cli/commands/view.cpp',
    'cli/compute.cpp',
    'cli/drawing/birds_eye.cpp',
    'cli/drawing/box_layer.cpp',
    'cli/drawing/point_layer.cpp',
    'cli/drawing/precision_plot.cpp',
    'cli/drawing/svg.cpp',
    'cli/eval/boxes.cpp',
    'cli/eval/dataset.cpp',
    'cli/eval/error_list.cpp',
    'cli/eval/kitti.cpp',
    'cli/eval/report.cpp',
    'cli/eval/scores.cpp',
    'cli/input/clusters.cpp',
    'cli/input/inputs.cpp',
    'cli/input/object_table.cpp',
    'cli/main.cpp',
    'cli/progress.cpp',
  ),
  link_with: command_parser,
  dependencies: [yawbox_io_dep, has_cuda ? yawbox_cuda_dep : []],
  install: true,
  install_rpath: '$ORIGIN/..' / get_option('libdir'),
)
