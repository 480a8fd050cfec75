topic_tests += files('benchmark_rules_test.cpp', 'crowded_test.cpp', 'diagnosis_test.cpp', 'evaluation_test.cpp')
