topic_tests += files('box_filter_test.cpp', 'tracker_test.cpp')
