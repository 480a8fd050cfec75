io_sources += files(
  'pcd.cpp',
  'pcd_header.cpp',
  'point_table.cpp',
  'scene_scan.cpp',
)
