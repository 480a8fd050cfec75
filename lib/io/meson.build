lzf = dependency('liblzf', required: get_option('lzf'), include_type: 'system')
lzf_flags = lzf.found() ? ['-DYAWBOX_HAS_LZF'] : []
coverage_flags = get_option('fuzz') ? ['-fsanitize=fuzzer-no-link'] : []

yawbox_io_lib = library(
  'yawbox-io',
  files(
    'boxes/box_file.cpp',
    'boxes/box_table.cpp',
    'files/file.cpp',
    'files/output_files.cpp',
    'kitti/boxes.cpp',
    'kitti/calibration.cpp',
    'kitti/evaluation.cpp',
    'kitti/folder.cpp',
    'kitti/frame.cpp',
    'kitti/labels.cpp',
    'points/pcd.cpp',
    'points/pcd_header.cpp',
    'points/point_table.cpp',
    'points/scene_scan.cpp',
    'records/match_file.cpp',
    'records/object_file.cpp',
    'text/fields.cpp',
    'text/lines.cpp',
    'text/table.cpp',
    'text/table_reader.cpp',
    'text/text.cpp',
  ),
  cpp_args: [lzf_flags, coverage_flags, cpp.get_supported_arguments('-fno-semantic-interposition')],
  dependencies: lzf,
  include_directories: [public_headers, private_headers],
  link_with: yawbox_lib,
  kwargs: library_settings,
)

yawbox_io_dep = declare_dependency(link_with: yawbox_io_lib, dependencies: yawbox_dep)
meson.override_dependency('yawbox-io', yawbox_io_dep)
