topic_tests += files('corners_test.cpp', 'matching_test.cpp', 'nms_test.cpp', 'overlap_test.cpp', 'points_test.cpp', 'pose_test.cpp')
