topic_tests += files('footprints_test.cpp', 'scan_test.cpp')
