library_sources += files('corners.cpp', 'distance.cpp', 'nms.cpp', 'overlap.cpp', 'points.cpp')
