drawing = static_library(
  'drawing',
  files('birds_eye.cpp', 'box_layer.cpp', 'point_layer.cpp', 'precision_plot.cpp', 'svg.cpp'),
  include_directories: program_headers,
  override_options: joined,
)
