io_sources += files(
  'binary_fields.cpp',
  'npy.cpp',
  'pcd.cpp',
  'pcd_header.cpp',
  'ply.cpp',
  'point_file.cpp',
  'point_table.cpp',
  'scan_layout.cpp',
  'scene_scan.cpp',
)
