topic_tests += files('benchmark_rules_test.cpp', 'evaluation_test.cpp')
