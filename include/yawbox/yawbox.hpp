#pragma once

// The whole CPU library. Each topic's header, such as yawbox/nms.hpp, declares and describes the
// forms that write into the caller's memory, and needs no Eigen. Its twin under yawbox/eigen/ adds
// the forms that return arrays.

#include "yawbox/average_precision.hpp"
#include "yawbox/box_filter.hpp"
#include "yawbox/eigen/anchors.hpp"
#include "yawbox/eigen/angles.hpp"
#include "yawbox/eigen/codecs.hpp"
#include "yawbox/eigen/corners.hpp"
#include "yawbox/eigen/distance.hpp"
#include "yawbox/eigen/fitting.hpp"
#include "yawbox/eigen/heads.hpp"
#include "yawbox/eigen/lidar.hpp"
#include "yawbox/eigen/matching.hpp"
#include "yawbox/eigen/nms.hpp"
#include "yawbox/eigen/observation.hpp"
#include "yawbox/eigen/overlap.hpp"
#include "yawbox/eigen/points.hpp"
#include "yawbox/eigen/pose.hpp"
#include "yawbox/eigen/projection.hpp"
#include "yawbox/eigen/scan.hpp"
#include "yawbox/eigen/scene.hpp"
#include "yawbox/error.hpp"
#include "yawbox/kitti.hpp"
#include "yawbox/mistakes.hpp"
#include "yawbox/nuscenes.hpp"
#include "yawbox/scene_pairs.hpp"
#include "yawbox/tracker.hpp"
#include "yawbox/waymo.hpp"
