library_sources += files('lidar.cpp')
