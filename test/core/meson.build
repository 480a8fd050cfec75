topic_tests += files('concurrency_test.cpp', 'workspace_test.cpp')
