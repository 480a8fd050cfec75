topic_tests += files('scan_test.cpp')
