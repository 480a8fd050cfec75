topic_tests += files('fitting_test.cpp', 'hull_test.cpp', 'observation_test.cpp')
