#pragma once

// The whole of the yawbox-io library.

#include "yawbox/error.hpp"
#include "yawbox/io/box_file.hpp"
#include "yawbox/io/box_table.hpp"
#include "yawbox/io/file.hpp"
#include "yawbox/io/kitti_boxes.hpp"
#include "yawbox/io/kitti_calibration.hpp"
#include "yawbox/io/kitti_evaluation.hpp"
#include "yawbox/io/kitti_folder.hpp"
#include "yawbox/io/kitti_frame.hpp"
#include "yawbox/io/kitti_labels.hpp"
#include "yawbox/io/match_file.hpp"
#include "yawbox/io/object_file.hpp"
#include "yawbox/io/output_files.hpp"
#include "yawbox/io/pcd.hpp"
#include "yawbox/io/point_table.hpp"
#include "yawbox/io/read_options.hpp"
#include "yawbox/io/scene_scan.hpp"
#include "yawbox/io/table.hpp"
#include "yawbox/io/text.hpp"
