#pragma once

// Records of `box_matches` as files, so that separate processes can score as one.
//
// A file is CSV with the columns is_gt, label, score, iou, gt and ignore_iou. A row whose is_gt is
// 1 holds one of `gt_labels`, and then 0, -1, -1, -1. Any other holds a prediction's `pred_`
// members. Above the header may stand "# max_distance=2", "# measure=iou_bev" (by default iou3d),
// and a "# class_name=Car" for each label in turn.

#include <string>
#include <string_view>

#include "yawbox/io/file.hpp"
#include "yawbox/matches.hpp"

namespace yawbox::io {

/// Writes CSV that reads back exactly, but for `pred_index` and `gt_index`. For float and double.
template <class T>
YAWBOX_API void write_box_matches(const BoxMatches<T>& record, Output& output);

/// `T` should be the type that was written. `name` stands for the text in messages.
template <class T>
YAWBOX_API BoxMatches<T> parse_box_matches(std::string_view text, const std::string& name);

template <class T>
BoxMatches<T> read_box_matches(const std::string& path) {
  return parse_box_matches<T>(read_file(path), path);
}

}  // namespace yawbox::io
