library_sources += files(
  'box_filter.cpp',
  'detections.cpp',
  'fits.cpp',
  'motion.cpp',
  'reliability.cpp',
  'tracker.cpp',
)
