topic_tests += files(
  'collision_test.cpp',
  'corners_test.cpp',
  'fusion_test.cpp',
  'gradients_test.cpp',
  'matching_test.cpp',
  'nms_test.cpp',
  'overlap_test.cpp',
  'points_test.cpp',
  'pose_test.cpp',
)
