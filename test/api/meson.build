topic_tests += files('adapters_test.cpp', 'eigen_test.cpp', 'hostile_test.cpp', 'pinned_test.cpp')
