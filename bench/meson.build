harness = static_library('harness', 'harness.cpp', cpp_args: source_dir_flag, build_by_default: false)

if has_cuda
  executable(
    'yawbox-gpu-bench',
    nvcc_objects.process('gpu.cu', extra_args: '-I' + meson.project_source_root() / 'test'),
    link_with: harness,
    dependencies: [yawbox_cuda_dep, cuda_runtime, workloads_dep],
    link_language: 'cpp',
    build_by_default: false,
  )
endif

opencv = dependency('opencv4', required: get_option('bench'), include_type: 'system')
if not opencv.found() or not is_variable('yawbox_program')
  subdir_done()
endif

# The textbook loops get all that a user's compiler could give them.
textbook = static_library(
  'textbook',
  files(
    'textbook.cpp',
  ),
  cpp_args: ['-march=native', '-ffp-contract=fast', '-fno-math-errno'],
  dependencies: [yawbox_dep, workloads_dep],
)

# Linking all of OpenCV would load a hundred libraries at each start.
opencv_modules = [opencv.partial_dependency(compile_args: true, includes: true)]
foreach module : ['core', 'imgproc', 'dnn']
  opencv_modules += cpp.find_library('opencv_' + module, dirs: opencv.get_variable('libdir'))
endforeach

benchmark_files = static_library(
  'benchmark_files',
  files('nuscenes_files.cpp', 'waymo_files.cpp'),
  dependencies: [yawbox_io_dep, workloads_dep],
)

executable(
  'yawbox-nuscenes-files',
  'nuscenes_files_main.cpp',
  link_with: benchmark_files,
  dependencies: [yawbox_io_dep, workloads_dep],
)

executable(
  'yawbox-bench',
  files(
    'detectors.cpp',
    'evaluation.cpp',
    'files.cpp',
    'fitting.cpp',
    'main.cpp',
    'nms.cpp',
    'opencv.cpp',
    'overlap.cpp',
    'planning.cpp',
    'points.cpp',
    'processes.cpp',
    'scans.cpp',
    'scenes.cpp',
    'shapes.cpp',
    'tracking.cpp',
  ),
  link_with: [harness, textbook, benchmark_files],
  # Some of the benchmarks start the program.
  cpp_args: '-DYAWBOX_PROGRAM="@0@"'.format(yawbox_program.full_path()),
  dependencies: [yawbox_io_dep, workloads_dep, opencv_modules, dependency('threads')],
  override_options: joined,
)

executable(
  'yawbox-fit-report',
  files('fit_plot.cpp', 'fit_report.cpp', '../tools/cli/drawing/svg.cpp'),
  include_directories: include_directories('../tools'),
  dependencies: [yawbox_io_dep, workloads_dep],
)

executable(
  'yawbox-accuracy',
  'accuracy.cpp',
  cpp_args: '-march=native',
  dependencies: [yawbox_dep, workloads_dep],
)
