lzf = dependency('liblzf', required: get_option('lzf'), include_type: 'system')
lzf_flags = lzf.found() ? ['-DYAWBOX_HAS_LZF'] : []
coverage_flags = get_option('fuzz') ? ['-fsanitize=fuzzer-no-link'] : []

yawbox_io_lib = library(
  'yawbox-io',
  files(
    'box_file.cpp',
    'box_table.cpp',
    'fields.cpp',
    'file.cpp',
    'kitti_boxes.cpp',
    'kitti_calibration.cpp',
    'kitti_evaluation.cpp',
    'kitti_evaluator.cpp',
    'kitti_folder.cpp',
    'kitti_frame.cpp',
    'kitti_labels.cpp',
    'kitti_matching.cpp',
    'lines.cpp',
    'match_file.cpp',
    'object_file.cpp',
    'output_files.cpp',
    'pcd.cpp',
    'pcd_header.cpp',
    'point_table.cpp',
    'scene_scan.cpp',
    'table.cpp',
    'table_reader.cpp',
    'text.cpp',
  ),
  cpp_args: [lzf_flags, coverage_flags, cpp.get_supported_arguments('-fno-semantic-interposition')],
  dependencies: lzf,
  include_directories: [public_headers, private_headers],
  link_with: yawbox_lib,
  kwargs: library_settings,
)

yawbox_io_dep = declare_dependency(link_with: yawbox_io_lib, dependencies: yawbox_dep)
meson.override_dependency('yawbox-io', yawbox_io_dep)
