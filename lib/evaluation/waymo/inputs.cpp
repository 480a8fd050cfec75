#include "evaluation/waymo/inputs.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "core/arguments.hpp"
#include "yawbox/error.hpp"

namespace yawbox::evaluation::waymo {
namespace {

using std::int32_t;

void check_objects(const WaymoObjects& side, const std::string& name) {
  const detail::Arguments check("evaluate_waymo");
  check.count("the number of objects", static_cast<std::int64_t>(side.objects.size()));
  for (const WaymoObject& object : side.objects) {
    if (static_cast<std::size_t>(object.frame) < side.frames.size() &&
        object.type < waymo_types.size() && object.level <= 2 &&
        object.most_visible_camera < waymo_cameras.size()) {
      continue;
    }
    check.fail(name + ".objects[" + std::to_string(&object - side.objects.data()) +
               "] has a frame, type, level or camera that is not in its list");
  }
}

template <class Holds>
bool any(const WaymoObjects& side, const Holds& holds) {
  return std::any_of(side.objects.begin(), side.objects.end(), holds);
}

bool has_points(const WaymoObject& object) { return object.points > 0; }
bool has_type(const WaymoObject& object) { return object.type != 0; }

bool counts(const WaymoObject& label, WaymoMode mode) {
  return has_points(label) && (mode != WaymoMode::let || label.most_visible_camera != 0);
}

bool has_varied_scores(const WaymoObjects& side) {
  return any(side, [&](const WaymoObject& own) { return own.score != side.objects.front().score; });
}

void refuse_slips(const WaymoObjects& truth, const WaymoObjects& predictions, WaymoMode mode) {
  if (truth.objects.empty()) throw Error("the truth has no objects");
  const bool truth_has_points = any(truth, has_points);
  // Labels may well serve as predictions, but not against a truth that a detector has scored.
  if (any(predictions, has_points) && !has_varied_scores(predictions) && has_varied_scores(truth)) {
    throw Error("the truth has scores, and the predictions have none; are the two swapped?");
  }
  if (!truth_has_points) {
    throw Error(
        std::string("no label counts, since none has ") +
        (mode == WaymoMode::let ? "num_top_lidar_points_in_box" : "num_lidar_points_in_box") +
        " above 0" +
        (any(predictions, has_points) ? "; the predictions have points, so are the two swapped?"
                                      : ""));
  }
  if (!any(truth, [&](const WaymoObject& label) { return counts(label, mode); })) {
    throw Error("no label counts, since none with points has a most_visible_camera_name");
  }
  if (!any(truth,
           [&](const WaymoObject& label) { return counts(label, mode) && label.box.dx > 0; })) {
    throw Error(mode == WaymoMode::let ? "no label has a camera_synced_box" : "no label has a box");
  }
  if (!any(truth, has_type)) throw Error("no label has a type");
  if (predictions.objects.empty()) return;
  if (!any(predictions, has_type)) throw Error("no prediction has a type");
  if (!any(predictions, [](const WaymoObject& own) { return own.score >= 0; })) {
    throw Error("no prediction has a score of 0 or more; scores run from 0 to 1");
  }
}

/// How many objects each side has in a frame.
struct Usage {
  int32_t number = 0;
  int32_t truths = 0;
  int32_t predictions = 0;
};

}  // namespace

Frames number_frames(const WaymoObjects& truth, const WaymoObjects& predictions, WaymoMode mode) {
  check_objects(truth, "truth");
  check_objects(predictions, "predictions");
  refuse_slips(truth, predictions, mode);

  std::map<std::pair<std::string, std::int64_t>, Usage> all;
  const auto usages_of = [&](const WaymoObjects& side) {
    std::vector<Usage*> usages;
    for (const auto& [context, timestamp, camera] : side.frames) {
      usages.push_back(&all[{context + '_' + std::to_string(camera), timestamp}]);
    }
    return usages;
  };
  const std::vector<Usage*> of_truth = usages_of(truth);
  const std::vector<Usage*> of_predictions = usages_of(predictions);
  int32_t number = 0;
  for (auto& [key, usage] : all) usage.number = number++;

  Frames frames;
  frames.of_truth.reserve(truth.objects.size());
  for (const WaymoObject& label : truth.objects) {
    Usage& usage = *of_truth[label.frame];
    usage.truths += counts(label, mode);
    frames.of_truth.push_back(counts(label, mode) ? usage.number : Frames::none);
  }
  frames.of_predictions.reserve(predictions.objects.size());
  for (const WaymoObject& object : predictions.objects) {
    Usage& usage = *of_predictions[object.frame];
    ++usage.predictions;
    frames.of_predictions.push_back(usage.number);
  }

  std::int64_t without_truth = 0;
  std::int64_t without_predictions = 0;
  for (const auto& [key, usage] : all) {
    if (std::max(usage.truths, usage.predictions) > max_waymo_frame_boxes) {
      throw Error("the frame with the timestamp " + std::to_string(key.second) +
                  " has more than the limit of " + std::to_string(max_waymo_frame_boxes) +
                  " boxes");
    }
    if (usage.truths == 0 && usage.predictions == 0) continue;
    ++frames.count;
    without_truth += usage.truths == 0;
    without_predictions += usage.predictions == 0;
  }
  if (without_truth > 0 && without_truth + without_predictions == frames.count) {
    throw Error(
        "the truth and the predictions share no frame; context_name, frame_timestamp_micros and "
        "camera_name must agree");
  }
  const auto note_frames = [&](std::int64_t count, const char* text) {
    if (count == 0) return;
    frames.notes.push_back(std::to_string(count) + " of the " + std::to_string(frames.count) +
                           " frames " + text);
  };
  note_frames(without_truth, "lack a label that counts; predictions there are false alarms");
  note_frames(without_predictions, "lack a prediction; the truth there is missed");
  return frames;
}

}  // namespace yawbox::evaluation::waymo
