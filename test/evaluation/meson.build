topic_tests += files('evaluation_test.cpp')
