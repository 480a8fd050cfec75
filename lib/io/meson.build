lzf = dependency('liblzf', required: get_option('lzf'), include_type: 'system')
lzf_flags = lzf.found() ? ['-DYAWBOX_HAS_LZF'] : []
json = dependency('RapidJSON', required: get_option('json'), include_type: 'system')
json_flags = json.found() ? ['-DYAWBOX_HAS_JSON'] : []
if cpp.get_id() == 'clang' and get_option('b_sanitize').contains('undefined')
  json_flags += '-fsanitize-ignorelist=' + meson.current_source_dir() / 'rapidjson-ignorelist.txt'
endif
coverage_flags = get_option('fuzz') ? ['-fsanitize=fuzzer-no-link'] : []

io_sources = files(
  'annotations.cpp',
  'box_evaluation.cpp',
  'box_file.cpp',
  'box_fusion.cpp',
  'box_rows.cpp',
  'box_sets.cpp',
  'box_table.cpp',
  'clock.cpp',
  'column_groups.cpp',
  'column_names.cpp',
  'data_set.cpp',
  'evaluation.cpp',
  'file.cpp',
  'footprint.cpp',
  'frame_drives.cpp',
  'frame_order.cpp',
  'frame_poses.cpp',
  'frames.cpp',
  'kitti_calibration.cpp',
  'kitti_labels.cpp',
  'kitti_table.cpp',
  'match_file.cpp',
  'npy.cpp',
  'nuscenes_output.cpp',
  'nuscenes_results.cpp',
  'nuscenes_tables.cpp',
  'object_file.cpp',
  'pcd.cpp',
  'ply.cpp',
  'point_file.cpp',
  'point_table.cpp',
  'poses.cpp',
  'reader.cpp',
  'scan_layout.cpp',
  'scorable.cpp',
  'slices.cpp',
  'table.cpp',
  'table_header.cpp',
  'table_reader.cpp',
  'text.cpp',
  'timeline.cpp',
  'track_evaluation.cpp',
  'track_table.cpp',
  'waymo.cpp',
)

# The joined unit would use up GCC's budget for inlining, and slow the parsers.
inlining_flags = cpp.get_id() == 'gcc' ? ['-fno-semantic-interposition', '--param=inline-unit-growth=200'] : []
io_settings = part_settings + {
  'cpp_args': [lzf_flags, json_flags, coverage_flags, inlining_flags],
  'dependencies': [lzf, json],
}

# json.cpp stays apart, as the only source that the wheel's NDEBUG changes.
yawbox_io_lib = library(
  'yawbox-io',
  'json.cpp',
  link_whole: static_library('io', io_sources, override_options: joined, kwargs: io_settings),
  link_with: yawbox_lib,
  kwargs: io_settings + library_settings,
)

yawbox_io_dep = declare_dependency(link_with: yawbox_io_lib, dependencies: yawbox_dep)
meson.override_dependency('yawbox-io', yawbox_io_dep)
