library_sources += files('average_precision.cpp', 'matches.cpp')
