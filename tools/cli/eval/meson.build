program_sources += files('boxes.cpp', 'kitti.cpp', 'layout.cpp', 'nuscenes.cpp', 'report.cpp', 'tracks.cpp', 'waymo.cpp')
