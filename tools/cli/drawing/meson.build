program_sources += files(
  'birds_eye.cpp',
  'box_layer.cpp',
  'point_layer.cpp',
  'precision_plot.cpp',
  'svg.cpp',
)
