library_sources += files('box_filter.cpp', 'estimates.cpp')
