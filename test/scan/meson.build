topic_tests += files('footprints_test.cpp', 'rooms_test.cpp', 'scan_test.cpp', 'scan_tracker_test.cpp')
topic_helpers += files('real_drives.cpp', 'real_scans.cpp')
