topic_tests += files('box_filter_test.cpp', 'offline_tracker_test.cpp', 'tracker_test.cpp')
