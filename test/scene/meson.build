topic_tests += files('objects_test.cpp', 'scene_test.cpp')
