lzf = dependency('liblzf', required: get_option('lzf'), include_type: 'system')
lzf_flags = lzf.found() ? ['-DYAWBOX_HAS_LZF'] : []
json = dependency('RapidJSON', required: get_option('json'), include_type: 'system')
json_flags = json.found() ? ['-DYAWBOX_HAS_JSON'] : []
if cpp.get_id() == 'clang' and get_option('b_sanitize').contains('undefined')
  json_flags += '-fsanitize-ignorelist=' + meson.current_source_dir() / 'rapidjson-ignorelist.txt'
endif
coverage_flags = get_option('fuzz') ? ['-fsanitize=fuzzer-no-link'] : []

io_sources = files('annotations.cpp', 'box_evaluation.cpp', 'evaluation.cpp', 'json.cpp', 'nuscenes.cpp', 'waymo.cpp')
foreach family : ['boxes', 'columns', 'files', 'kitti', 'points', 'poses', 'records', 'text']
  subdir(family)
endforeach

yawbox_io_lib = library(
  'yawbox-io',
  io_sources,
  cpp_args: [lzf_flags, json_flags, coverage_flags, cpp.get_supported_arguments('-fno-semantic-interposition')],
  dependencies: [lzf, json],
  include_directories: [public_headers, private_headers],
  link_with: yawbox_lib,
  kwargs: library_settings,
)

yawbox_io_dep = declare_dependency(link_with: yawbox_io_lib, dependencies: yawbox_dep)
meson.override_dependency('yawbox-io', yawbox_io_dep)
