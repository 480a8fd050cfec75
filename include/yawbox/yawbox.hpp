#pragma once

// The whole CPU library. Each topic's header, such as yawbox/nms.hpp, declares and describes the
// forms that write into the caller's memory, and needs no Eigen. The headers in yawbox/eigen/ add
// the forms that return arrays.

#include "yawbox/average_precision.hpp"
#include "yawbox/box_filter.hpp"
#include "yawbox/diagnosis.hpp"
#include "yawbox/eigen/boxes.hpp"
#include "yawbox/eigen/collision.hpp"
#include "yawbox/eigen/detection.hpp"
#include "yawbox/eigen/fitting.hpp"
#include "yawbox/eigen/matching.hpp"
#include "yawbox/eigen/scan.hpp"
#include "yawbox/error.hpp"
#include "yawbox/kitti.hpp"
#include "yawbox/names.hpp"
#include "yawbox/nuscenes_tracking.hpp"
#include "yawbox/offline_tracker.hpp"
#include "yawbox/scan_tracker.hpp"
#include "yawbox/scene_pairs.hpp"
#include "yawbox/track_metrics.hpp"
#include "yawbox/tracker.hpp"
#include "yawbox/transforms.hpp"
#include "yawbox/waymo.hpp"
