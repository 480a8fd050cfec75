io_sources += files('pose_table.cpp', 'timeline.cpp')
